"""95% intervals over pairs, a sequential test, and ratings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gin_agents.arena.tally import Tally

Z = 1.959964
ALPHA = 0.05
SEQUENTIAL_MIN_PAIRS = 100  # the test leans on a normal approximation
_SEQUENTIAL_TUNING = 100  # the boundary is tightest at some ten times this many pairs


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float

    @classmethod
    def around(cls, mean: float, margin: float) -> "Estimate":
        return cls(mean, mean - margin, mean + margin)

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def mirrored(self, total: float = 0.0) -> "Estimate":
        """The same figure for the other player."""
        return Estimate(total - self.mean, total - self.high, total - self.low)


def t_quantile(degrees: int) -> float:
    """Student's two-sided 95% point."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - ALPHA / 2))


def anytime_quantile(pairs: int) -> float:
    """Robbins' normal-mixture boundary: with 95% probability, the interval holds at every sample size at once."""
    growth = (pairs + _SEQUENTIAL_TUNING) / _SEQUENTIAL_TUNING
    return math.sqrt((1 + _SEQUENTIAL_TUNING / pairs) * math.log(growth / ALPHA**2))


def points_per_hand(tally: Tally, anytime: bool = False) -> Estimate:
    """Total points over total hands. Matches differ in length, so the variance is that of a ratio."""
    pairs, moments = tally.pairs, tally.moments.astype(float)
    mean = moments[0, 1] / moments[0, 2]
    squares = max(moments[1, 1] - 2 * mean * moments[1, 2] + mean**2 * moments[2, 2], 0.0)
    error = math.sqrt(squares * pairs / (pairs - 1)) / moments[0, 2]
    quantile = max(t_quantile(pairs - 1), anytime_quantile(pairs) if anytime else 0)
    return Estimate.around(float(mean), float(quantile * error))


def match_win_rate(tally: Tally, anytime: bool = False) -> Estimate | None:
    """Agresti and Coull's interval, carried over to pairs: a few imagined wins and losses keep it open at 0 and 1."""
    if not tally.half_wins.any():
        return None
    quantile = anytime_quantile(tally.pairs) if anytime else Z
    scores, padded = np.linspace(0, 1, 5), tally.half_wins.astype(float)
    padded[[0, -1]] += quantile**2 / 2
    mean, centre = float(np.average(scores, weights=tally.half_wins)), float(np.average(scores, weights=padded))
    margin = quantile * math.sqrt(np.average((scores - centre) ** 2, weights=padded) / padded.sum())
    return Estimate(mean, max(min(centre - margin, mean), 0.0), min(max(centre + margin, mean), 1.0))


def sequential_verdict(tally: Tally) -> int:
    """+1 or -1 once the first player is known to be the better or the worse, else 0. Safe to ask after every batch."""
    if tally.pairs < SEQUENTIAL_MIN_PAIRS:
        return 0
    wins = match_win_rate(tally, anytime=True)
    estimate, level = (wins, 0.5) if wins else (points_per_hand(tally, anytime=True), 0.0)
    return int(estimate.low > level) - int(estimate.high < level)


def mean_of(values: Sequence[float]) -> Estimate:
    """The mean of two or more independent values."""
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return Estimate.around(float(np.mean(values)), t_quantile(len(values) - 1) * error)


def elo_difference(wins: Estimate, pairs: int) -> Estimate:
    def elo(rate: float) -> float:
        rate = min(max(rate, 0.25 / pairs), 1 - 0.25 / pairs)  # a clean sweep is rated as half a match short of one
        return 400 * math.log10(rate / (1 - rate))

    return Estimate(elo(wins.mean), elo(wins.low), elo(wins.high))


def ratings(players: int, differences: Sequence[tuple[int, int, Estimate]]) -> list[Estimate]:
    """The ratings, averaging 0, whose differences best fit independently measured ones, by least squares."""
    design = np.zeros((len(differences), players))
    for row, (first, second, _) in enumerate(differences):
        design[row, first], design[row, second] = 1, -1
    solution = np.linalg.pinv(design)
    means = solution @ [difference.mean for _, _, difference in differences]
    margins = np.sqrt(solution**2 @ [difference.margin**2 for _, _, difference in differences])
    return [Estimate.around(float(mean), float(margin)) for mean, margin in zip(means, margins, strict=True)]
