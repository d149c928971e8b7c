"""Seating a player that remembers: it needs an instance for each seat, told of that seat's events alone."""

import copy
import weakref
from dataclasses import dataclass
from typing import Any

from gin_env.game.events import hand_events
from gin_env.game.tables import Tables
from gin_env.io.errors import InputError


@dataclass
class _Progress:
    listener: Any
    match: tuple[int, ...] | None = None
    hand: int | None = None
    told: int = 0
    ended: bool = False


class Listeners:
    """The first is the player itself. The others are copies, which are used again for the next simulator."""

    def __init__(self, limit: int | None = None) -> None:
        self.copies: list[Any] = []
        self._limit = limit
        self._tables: weakref.ref[Tables] | None = None
        self._seats: dict[tuple[int, int], _Progress] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a player follows nothing yet."""
        return Listeners, (self._limit,)

    def catch_up(self, player: Any, tables: Tables, row: int, seat: int) -> Any:
        """The instance that follows this seat, once it has been told what has happened since it was last asked."""
        if self._tables is None or self._tables() is not tables:
            self._tables, self._seats = weakref.ref(tables), {}
        if (row, seat) not in self._seats:
            self._seats[row, seat] = _Progress(self._instance(player, len(self._seats)))
        progress, (match, hand), events = self._seats[row, seat], tables.hand_id(row), []
        if (match, hand) != (progress.match, progress.hand):
            # One that missed the end of a hand starts afresh, as in a new match.
            if match != progress.match or not progress.ended or hand - 1 != progress.hand:
                events.append({"event": "match", "rules": tables.positions(seat, row)[0].rules.to_json()})
            progress.match, progress.hand, progress.told, progress.ended = match, hand, 0, False
        news = hand_events(tables, row, seat, progress.told)
        progress.told += len(news)
        progress.ended |= any(event["event"] == "result" for event in news)
        for event in events + news:
            progress.listener.observe(event)
        return progress.listener

    def _instance(self, player: Any, index: int) -> Any:
        if index == self._limit:
            raise InputError(f"a program that remembers runs once for each table, so it can sit at {index} at most")
        if index > len(self.copies):
            self.copies.append(copy.deepcopy(player))
        return self.copies[index - 1] if index else player
