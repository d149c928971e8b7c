"""Settle a finished match's final totals, as clubs count them.

No bonus here changes who wins, so they are not in `Rules`.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gin_env.io.arguments import choose, whole_number
from gin_env.io.errors import InputError, brief
from gin_env.positions.hands import HandResult

_MOST = 10_000


@dataclass(frozen=True)
class Bonuses:
    box_bonus: int = 25
    game_bonus: int = 100
    shutout: str | int | None = "bonus"

    def __post_init__(self) -> None:
        for name in ("box_bonus", "game_bonus"):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), 0, _MOST))
        shutout = "bonus" if self.shutout is True else self.shutout or 0
        named = isinstance(shutout, str)
        object.__setattr__(
            self,
            "shutout",
            choose("shutout", shutout, ("bonus", "total")) if named else whole_number("shutout", shutout, 0, _MOST),
        )

    def totals(self, points: np.ndarray, boxes: np.ndarray, won: np.ndarray) -> np.ndarray:
        """Add them up from each side's points, hands won and whether it won the match, all of shape (..., 2)."""
        totals = points + self.box_bonus * boxes + self.game_bonus * won
        extra = {"bonus": self.game_bonus, "total": totals}.get(str(self.shutout), self.shutout)
        return totals + extra * (won & (points[..., ::-1] == 0))


def settle(
    results: Iterable[HandResult], box_bonus: int = 25, game_bonus: int = 100, shutout: str | int | None = "bonus"
) -> tuple[int, int]:
    """Return each seat's final total, from a finished match's `Game.results`.

    A seat gets `box_bonus` for each hand that it won, and the match's winner `game_bonus`. If the loser never scored,
    `shutout` doubles the game `"bonus"`, doubles the winner's `"total"`, or adds that many points; None does nothing.
    """
    bonuses = Bonuses(box_bonus, game_bonus, shutout)
    (points, boxes) = np.zeros((2, 2), np.int64)
    last = None
    for last in results if isinstance(results, Iterable) else [results]:
        if not isinstance(last, HandResult):
            raise InputError(f"settle takes a finished game's results, not {brief(last)}")
        if last.winner is not None:
            points[last.winner] += last.points
            boxes[last.winner] += 1
    if last is None:
        raise InputError("there are no hands to settle")
    won = (np.arange(2) == last.winner) & (last.points > 0)  # a match that ends without points has no winner
    if (won & (points <= points[::-1])).any():
        raise InputError("the match is not finished: the winner of its last hand is not ahead")
    first, second = bonuses.totals(points, boxes, won).tolist()
    return first, second
