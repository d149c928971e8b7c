"""Match equity: the chance of winning the match from a score, between equal players."""

import functools
import math

import numpy as np

from gin_env.game.rules import Rules

_GRID = 200  # longer matches are computed in coarser points
_STAKE, _MIN_SLOPE = 25, 0.05  # a point is priced by what a typical hand's stake would change


def _winnings(rules: Rules, grain: int, size: int) -> np.ndarray:
    """A rough law for what a hand's winner scores: a knock, a gin or an undercut, each with a geometric margin."""
    margins, chances = np.arange(1, 99), np.zeros(size + 1)
    doubled = 0.25 * rules.spades_double
    for share, bonus, mean in ((0.5, 0, 14), (0.35, rules.gin_bonus, 12), (0.15, rules.undercut_bonus, 4)):
        law = (1 - 1 / mean) ** margins
        for factor, often in ((1, 1 - doubled), (2, doubled)):
            points = np.minimum(-(-(bonus + margins) * factor // grain), size)
            np.add.at(chances, points, share * often * law / law.sum())
    return chances[1:]


class MatchEquity:
    def __init__(self, rules: Rules) -> None:
        self._target, self._grain = rules.winning_score, math.ceil(rules.winning_score / _GRID)
        size = math.ceil(self._target / self._grain)
        chances, points = _winnings(rules, self._grain, size), np.arange(1, size + 1)
        # By the points that each side still needs, between equal players.
        table = self._table = np.zeros((size + 1, size + 1))
        table[0] = 1
        for mine in range(1, size + 1):
            after_winning = chances @ table[np.maximum(mine - points, 0)]
            for theirs in range(1, size + 1):
                table[mine, theirs] = (
                    after_winning[theirs] + chances @ table[mine, np.maximum(theirs - points, 0)]
                ) / 2

    def chance(self, mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        my_need, their_need = (-(-np.maximum(self._target - score, 0) // self._grain) for score in (mine, theirs))
        return self._table[my_need, their_need]

    def price(self, mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """What a point is worth as a hand begins. It has a floor, or lopsided scores would teach nothing."""
        slope = (self.chance(mine + _STAKE, theirs) - self.chance(mine, theirs + _STAKE)) / 2
        return np.maximum(slope, _MIN_SLOPE) / _STAKE

    def reward(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The change in equity over a hand, from (mine, theirs) rows of scores, in points at that hand's price.

        The price is fixed within a hand, so it leaves the best play unchanged.
        """
        return (self.chance(*after.T) - self.chance(*before.T)) / self.price(*before.T)


match_equity = functools.lru_cache(maxsize=256)(MatchEquity)
