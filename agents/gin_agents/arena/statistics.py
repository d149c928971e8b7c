"""95% intervals over pairs, a sequential test, and ratings."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from gin_agents.analysis.estimates import ALPHA, Estimate, anytime_quantile, ratio_of, side_of
from gin_agents.arena.tally import Tally

SEQUENTIAL_MIN_PAIRS = 100  # the test leans on a normal approximation


def points_per_hand(tally: Tally, anytime: bool = False, alpha: float = ALPHA) -> Estimate:
    return ratio_of(tally.moments, anytime, alpha)


def match_win_rate(tally: Tally, anytime: bool = False, alpha: float = ALPHA) -> Estimate | None:
    """Agresti and Coull's interval, carried over to pairs: a few imagined wins and losses keep it open at 0 and 1."""
    if not tally.half_wins.any():
        return None
    quantile = anytime_quantile(tally.pairs, alpha) if anytime else NormalDist().inv_cdf(1 - alpha / 2)
    scores, padded = np.linspace(0, 1, 5), tally.half_wins.astype(float)
    padded[[0, -1]] += quantile**2 / 2
    mean, centre = float(np.average(scores, weights=tally.half_wins)), float(np.average(scores, weights=padded))
    margin = quantile * math.sqrt(np.average((scores - centre) ** 2, weights=padded) / padded.sum())
    return Estimate(mean, max(min(centre - margin, mean), 0.0), min(max(centre + margin, mean), 1.0))


def verdict(tally: Tally, comparisons: int = 1, anytime: bool = False) -> int:
    """+1 or -1 if the first player is known to be the better or the worse, else 0.

    Among all the `comparisons`, the chance of any wrong verdict is held to 5%, by Bonferroni's rule. With `anytime`,
    it is safe to ask after every batch.
    """
    if anytime and tally.pairs < SEQUENTIAL_MIN_PAIRS:
        return 0
    wins = match_win_rate(tally, anytime, ALPHA / comparisons)
    return side_of(wins, 0.5) if wins else side_of(points_per_hand(tally, anytime, ALPHA / comparisons))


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
