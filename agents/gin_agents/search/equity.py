"""Match equity is the chance of winning the match from a score, between equal players."""

import functools

import numpy as np

from gin_env.kernels import Record, as_int, kernel, subroutine
from gin_env.positions.rules import Rules, pack_rules

_GRID = 200  # longer matches are computed in coarser points
_STAKE = 25  # a point is priced by what a typical hand's stake would change
_MIN_SLOPE = 0.05
EQUITY = np.dtype(
    [
        ("target", "i8"),
        ("grain", "i8"),
        ("winnings", "f8", (_GRID + 1,)),  # the chance that a hand's winner scores so many grains
        ("table", "f8", (_GRID + 1, _GRID + 1)),  # by the grains that each side still needs
    ],
    align=True,
)


@kernel
def _grains(equity: Record, points: int) -> int:
    return (max(points, 0) + equity.grain - 1) // equity.grain


@kernel
def _add_ending(rules: Record, equity: Record, share: float, bonus: int, mean_margin: int) -> None:
    """Add a rough law for one kind of ending: its bonus, and a geometric margin."""
    doubled = 0.25 * rules.spades_double
    size = _grains(equity, equity.target)
    total = 0.0
    weight = 1.0
    for _ in range(98):
        weight *= 1 - 1 / mean_margin
        total += weight
    weight = share / total
    for margin in range(1, 99):
        weight *= 1 - 1 / mean_margin
        equity.winnings[min(_grains(equity, bonus + margin), size)] += weight * (1 - doubled)
        equity.winnings[min(_grains(equity, 2 * (bonus + margin)), size)] += weight * doubled


@subroutine
def fill_equity(rules: Record, equity: Record) -> None:
    equity.target = rules.winning_score
    equity.grain = (rules.winning_score + _GRID - 1) // _GRID
    size = _grains(equity, equity.target)
    table = equity.table
    for need in range(_GRID + 1):
        equity.winnings[need] = 0
        table[need, 0] = 0
        table[0, need] = 1
    for share, bonus, mean_margin in (
        (0.5, 0, 14),
        (0.35, as_int(rules.gin_bonus), 12),
        (0.15, as_int(rules.undercut_bonus), 4),
    ):
        _add_ending(rules, equity, share, bonus, mean_margin)
    for mine in range(1, size + 1):
        for theirs in range(1, size + 1):
            total = 0.0
            for won in range(1, size + 1):
                total += equity.winnings[won] * (table[max(mine - won, 0), theirs] + table[mine, max(theirs - won, 0)])
            table[mine, theirs] = total / 2


@kernel
def match_chance(equity: Record, mine: int, theirs: int) -> float:
    return equity.table[_grains(equity, equity.target - mine), _grains(equity, equity.target - theirs)]


@kernel
def point_price(equity: Record, mine: int, theirs: int) -> float:
    """Return what a point is worth as a hand begins. It has a floor, or lopsided scores would teach nothing."""
    slope = (match_chance(equity, mine + _STAKE, theirs) - match_chance(equity, mine, theirs + _STAKE)) / 2
    return max(slope, _MIN_SLOPE) / _STAKE


@kernel
def _look_up(equity: Record, scores: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(scores)):
        out[0, row] = match_chance(equity, scores[row, 0], scores[row, 1])
        out[1, row] = point_price(equity, scores[row, 0], scores[row, 1])


class MatchEquity:
    def __init__(self, rules: Rules) -> None:
        self.record = np.zeros(1, EQUITY)[0]
        fill_equity(pack_rules(rules)[0], self.record)

    def chance_and_price(self, scores: np.ndarray) -> np.ndarray:
        """Look both up for rows of (my score, their score)."""
        out = np.empty((2, len(scores)))
        _look_up(self.record, np.ascontiguousarray(np.maximum(scores, 0), np.int64), out)
        return out

    def reward(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Return the change in equity over a hand, in points at that hand's price.

        The price is fixed within a hand, so it leaves the best play unchanged.
        """
        chance, price = self.chance_and_price(before)
        return (self.chance_and_price(after)[0] - chance) / price


match_equity = functools.lru_cache(maxsize=64)(MatchEquity)
