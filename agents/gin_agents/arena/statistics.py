"""Keep a pairing's running totals, and work out the intervals, verdicts and ratings that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from gin_agents.estimates import ALPHA, Estimate, anytime_quantile, ratio_of, side_of
from gin_env import ENDINGS
from gin_env.game.player import Fault
from gin_env.game.simulator import Outcomes

DRAWN, UNDERCUT, FORFEIT = map(ENDINGS.index, ("draw", "undercut", "forfeit"))
LIMITS = 11
LUCK_STEPS = 16  # to a point
STYLE = np.dtype(
    [
        ("won", "i8", (2, len(ENDINGS))),  # by player and ending; a draw counts for both
        ("knocks", "i8", (2,)),  # gins and undercut knocks included
        ("knock_turns", "i8", (2,)),  # the sum of the knocker's own turn numbers
        ("hands_by_limit", "i8", (LIMITS,)),
        ("points_by_limit", "i8", (LIMITS,)),  # the first player's, net
    ],
    align=True,
)
SEQUENTIAL_MIN_PAIRS = 100  # the test leans on a normal approximation


def moments_of(points: np.ndarray, hands: np.ndarray) -> np.ndarray:
    columns = np.stack([np.ones_like(points), points, hands]).astype(np.int64)
    return columns @ columns.T


@dataclass
class Tally:
    """A pair is one deal, or one match's deals, played from both seats. All is seen from the first player."""

    # Sums of products over pairs of (1, net points, hands played).
    moments: np.ndarray = field(default_factory=lambda: np.zeros((3, 3), np.int64))
    # Pairs by the half-wins scored in their two matches, 0 to 4. A match with no winner is a half-win.
    half_wins: np.ndarray = field(default_factory=lambda: np.zeros(5, np.int64))
    style: np.ndarray = field(default_factory=lambda: np.zeros(1, STYLE))
    # The same sums for (1, luck-adjusted points in LUCK_STEPS, hands) and (1, settled points, matches), if asked for.
    extras: dict[str, np.ndarray] = field(default_factory=dict)
    first_faults: list[Fault | None] = field(default_factory=lambda: [None, None])

    @property
    def pairs(self) -> int:
        return int(self.moments[0, 0])

    @property
    def hands(self) -> int:
        return int(self.moments[0, 2])

    def count_hands(self, hands: Outcomes, first_seats: np.ndarray) -> np.ndarray:
        """Add finished hands to the style totals. Returns the first player's net points in each."""
        style = self.style[0]
        winner = (hands.winner ^ first_seats) & 1
        net = hands.points * (1 - 2 * winner)
        kinds = winner * len(ENDINGS) + hands.ending
        won = np.bincount(kinds, minlength=2 * len(ENDINGS)).reshape(2, -1)
        turns = np.bincount(kinds, (hands.turns + 1) >> 1, won.size).astype(np.int64).reshape(2, -1)
        won[:, DRAWN] = won[:, DRAWN].sum()
        style["won"] += won
        for name, totals in (("knocks", won), ("knock_turns", turns)):  # an undercut's knocker is its loser
            style[name] += totals[:, DRAWN + 1 : UNDERCUT].sum(axis=1) + totals[::-1, UNDERCUT]
        style["hands_by_limit"] += np.bincount(hands.knock_limit, minlength=LIMITS)
        style["points_by_limit"] += np.bincount(hands.knock_limit, net, LIMITS).astype(np.int64)
        return net

    def add_pairs(self, points: np.ndarray, hands: np.ndarray, half_wins: np.ndarray | None = None) -> None:
        self.moments += moments_of(points, hands)
        if half_wins is not None:
            self.half_wins += np.bincount(half_wins, minlength=5)

    def add(self, other: "Tally") -> None:
        self.moments += other.moments
        self.half_wins += other.half_wins
        self.extras = {name: sums + self.extras.get(name, 0) for name, sums in other.extras.items()} or self.extras
        self.style.view(np.int64)[:] += other.style.view(np.int64)
        self.first_faults = [mine or theirs for mine, theirs in zip(self.first_faults, other.first_faults, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        style = {name: self.style[name][0].tolist() for name in STYLE.names or ()}
        return {"moments": self.moments.tolist(), "half_wins": self.half_wins.tolist(), **style} | {
            name: sums.tolist() for name, sums in self.extras.items()
        }

    @classmethod
    def from_dict(cls, totals: dict[str, Any]) -> "Tally":
        tally = cls(np.array(totals["moments"], np.int64), np.array(totals["half_wins"], np.int64))
        for name in STYLE.names or ():
            tally.style[name] = totals[name]
        tally.extras = {
            name: np.array(totals[name], np.int64) for name in ("luck_adjusted", "settled") if name in totals
        }
        return tally


def points_per_hand(tally: Tally, anytime: bool = False, alpha: float = ALPHA) -> Estimate:
    return ratio_of(tally.moments, anytime, alpha)


def match_win_rate(tally: Tally, anytime: bool = False, alpha: float = ALPHA) -> Estimate | None:
    """This is Agresti and Coull's interval, carried over to pairs: a few imagined wins and losses keep it open at 0 and
    1.
    """
    if not tally.half_wins.any():
        return None
    quantile = anytime_quantile(tally.pairs, alpha) if anytime else NormalDist().inv_cdf(1 - alpha / 2)
    scores = np.linspace(0, 1, 5)
    padded = tally.half_wins.astype(float)
    padded[[0, -1]] += quantile**2 / 2
    mean = float(np.average(scores, weights=tally.half_wins))
    centre = float(np.average(scores, weights=padded))
    margin = quantile * math.sqrt(np.average((scores - centre) ** 2, weights=padded) / padded.sum())
    return Estimate(mean, max(min(centre - margin, mean), 0.0), min(max(centre + margin, mean), 1.0))


def verdict(tally: Tally, comparisons: int = 1, anytime: bool = False) -> int:
    """Return +1 or -1 if the first player is known to be the better or the worse, else 0.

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
    """Return the ratings, averaging 0, whose differences best fit independently measured ones, by least squares.

    There are none for groups of players that never met each other.
    """
    design = np.zeros((len(differences), players))
    for row, (first, second, _) in enumerate(differences):
        design[row, first] = 1
        design[row, second] = -1
    if np.linalg.matrix_rank(design) < design.any(axis=0).sum() - 1:
        return []
    solution = np.linalg.pinv(design)
    means = solution @ [difference.mean for _, _, difference in differences]
    margins = np.sqrt(solution**2 @ [difference.margin**2 for _, _, difference in differences])
    return [Estimate.around(float(mean), float(margin)) for mean, margin in zip(means, margins, strict=True)]
