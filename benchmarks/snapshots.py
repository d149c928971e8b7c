"""Measure what the champion loses when it sees snapshots, against itself with the history: python -m
benchmarks.snapshots
"""

from collections.abc import Sequence
from typing import Any

import gin_agents
from gin_agents.estimates import show

MATCHES = 2000


class FromSnapshots:
    """It is told the hand, the pile, the upcard, the score, the card that it just took and any offer, and `more`."""

    def __init__(self, *more: str) -> None:
        self.champion = gin_agents.load_player("champion")
        self.keys = ("hand", "discard_pile", "upcard", "score", "just_took", *more)

    def moves(self, positions: Sequence[Any]) -> list[str]:
        return self.champion.moves(
            [{key: getattr(position, key) for key in (*self.keys, "phase")} for position in positions]
        )


if __name__ == "__main__":
    for more in ((), ("opponent_cards",)):
        (pairing,) = gin_agents.evaluate([FromSnapshots(*more), "champion"], matches=MATCHES, seed=1).pairings
        print(f"Also told {more}: {show(pairing.match_win_rate, '.1%')} of {MATCHES:,} matches")
