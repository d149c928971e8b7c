"""Running totals of a pairing. They are whole numbers, so the order in which batches are added cannot matter."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gin_agents.players.base import Fault
from gin_env.engine.jit import kernel
from gin_env.engine.state import DRAWN, ENDINGS, FORFEIT, NONE, UNDERCUT, Record

LIMITS = 11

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


@kernel
def count_hand(style: Record, table: Record, first_seat: int) -> int:
    """Add a finished hand to the style totals. Returns the first player's net points."""
    view = table.views[0]
    winner = table.hand_winner ^ first_seat
    net = 0 if table.hand_winner == NONE else table.points * (1 - 2 * winner)
    style.hands_by_limit[view.limit] += 1
    style.points_by_limit[view.limit] += net
    if table.ending == DRAWN:
        style.won[0, DRAWN] += 1
        style.won[1, DRAWN] += 1
        return net
    style.won[winner, table.ending] += 1
    if table.ending != FORFEIT:
        knocker = winner ^ (table.ending == UNDERCUT)
        style.knocks[knocker] += 1
        style.knock_turns[knocker] += (view.turns + 1) >> 1
    return net


@dataclass
class Tally:
    """A pair is one deal, or one match's deals, played from both seats. All is seen from the first player."""

    # Sums of products over pairs of (1, net points, hands played).
    moments: np.ndarray = field(default_factory=lambda: np.zeros((3, 3), np.int64))
    # Pairs by the half-wins scored in their two matches, 0 to 4. A match with no winner is a half-win.
    half_wins: np.ndarray = field(default_factory=lambda: np.zeros(5, np.int64))
    style: np.ndarray = field(default_factory=lambda: np.zeros(1, STYLE))
    first_faults: list[Fault | None] = field(default_factory=lambda: [None, None])

    @property
    def pairs(self) -> int:
        return int(self.moments[0, 0])

    @property
    def hands(self) -> int:
        return int(self.moments[0, 2])

    def add_pairs(self, points: np.ndarray, hands: np.ndarray, half_wins: np.ndarray | None = None) -> None:
        columns = np.stack([np.ones_like(points), points, hands]).astype(np.int64)
        self.moments += columns @ columns.T
        if half_wins is not None:
            self.half_wins += np.bincount(half_wins, minlength=5)

    def add(self, other: "Tally") -> None:
        self.moments += other.moments
        self.half_wins += other.half_wins
        self.style.view(np.int64)[:] += other.style.view(np.int64)
        self.first_faults = [mine or theirs for mine, theirs in zip(self.first_faults, other.first_faults, strict=True)]

    def to_dict(self) -> dict[str, Any]:
        style = {name: self.style[name][0].tolist() for name in STYLE.names or ()}
        return {"moments": self.moments.tolist(), "half_wins": self.half_wins.tolist(), **style}

    @classmethod
    def from_dict(cls, totals: dict[str, Any]) -> "Tally":
        tally = cls(np.array(totals["moments"], np.int64), np.array(totals["half_wins"], np.int64))
        for name in STYLE.names or ():
            tally.style[name] = totals[name]
        return tally
