"""95% intervals over pairs, a sequential test, and ratings."""

import math
from collections.abc import Sequence

import numpy as np

from gin_agents.analysis.estimates import Estimate, anytime_quantile, ratio_of
from gin_agents.arena.tally import Tally

Z = 1.959964
SEQUENTIAL_MIN_PAIRS = 100  # the test leans on a normal approximation


def points_per_hand(tally: Tally, anytime: bool = False) -> Estimate:
    return ratio_of(tally.moments, anytime)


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
