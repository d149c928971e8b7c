"""Tell a player that remembers what its seat sees happen: see docs/players.md."""

import copy
import weakref
from dataclasses import dataclass
from typing import Any

from gin_env.engine.state import KNOCK, STOCK, TAKE, UPCARD_AT
from gin_env.game.simulator import Simulator
from gin_env.io.errors import InputError
from gin_env.positions.cards import CARDS, MOVES, names
from gin_env.positions.hands import dealt_deck, record_hand, seated_moves, spreads_by_seat
from gin_env.positions.showdown import Spread, arrange

Event = dict[str, Any]


def hand_events(tables: Simulator, row: int, seat: int, start: int = 0) -> list[Event]:
    """Return the events of the hand on a table, from the `start`-th on: `hand`, each `move`, and then `result`."""
    table = tables.for_kernels[row]
    events = []
    deck = dealt_deck(table)
    if start == 0:
        (position,) = tables.positions(seat, row)
        before = record_hand(table).scores
        hand = deck[10 * seat : 10 * seat + 10]
        if position.rules.opening == "eleven" and not position.dealer:
            hand.append(deck[UPCARD_AT])
        dealt = {"event": "hand", "hand": [CARDS[card] for card in sorted(hand)], "upcard": position.upcard}
        events.append(dealt | {"dealer": position.dealer, "score": [before[seat], before[1 - seat]]})
    top = deck[UPCARD_AT]
    drawn = UPCARD_AT
    moves = seated_moves(table)
    for number, (mover, action) in enumerate(moves, 1):
        card = top if action == TAKE else None
        if action < STOCK:
            card = top = action % KNOCK
        elif action == STOCK:
            drawn += 1
            card = deck[drawn] if mover == seat else None
        if number >= start:
            name = None if card is None else CARDS[card]
            events.append({"event": "move", "mine": mover == seat, "move": MOVES[action], "card": name})
    if table["hand_over"] and start <= len(moves) + 1:
        events.append(_result_event(table, seat))
    return events


def _result_event(table: Any, seat: int) -> Event:
    record = record_hand(table)
    hands = [names(hand) for hand in table["views"]["hand"]]
    result = record.result
    spreads = spreads_by_seat(record) or [arrange(hand) for hand in hands]
    assert result
    won = None if result.winner is None else result.winner == seat
    event = {"event": "result", "kind": result.kind, "won": won, "points": result.points}
    event["score"] = table["views"][seat]["score"].tolist()
    return event | _shown("", hands[seat], spreads[seat]) | _shown("opponent_", hands[1 - seat], spreads[1 - seat])


def _shown(prefix: str, hand: tuple[str, ...], spread: Spread) -> Event:
    shown = {"hand": list(hand), "melds": [list(meld) for meld in spread.melds], "layoffs": list(spread.layoffs)}
    return {prefix + key: value for key, value in shown.items()}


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
        self._tables: weakref.ref[Simulator] | None = None
        self._seats: dict[tuple[int, int], _Progress] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a player follows nothing yet."""
        return Listeners, (self._limit,)

    def catch_up(self, player: Any, tables: Simulator, row: int, seat: int) -> Any:
        """Return the instance that follows this seat, once it has been told what has happened since it was last
        asked.
        """
        if self._tables is None or self._tables() is not tables:
            self._tables = weakref.ref(tables)
            self._seats = {}
        if (row, seat) not in self._seats:
            self._seats[row, seat] = _Progress(self._instance(player, len(self._seats)))
        progress = self._seats[row, seat]
        (match, hand) = tables.hand_id(row)
        events = []
        if (match, hand) != (progress.match, progress.hand):
            # One that missed the end of a hand starts afresh, as in a new match.
            if match != progress.match or not progress.ended or hand - 1 != progress.hand:
                events.append({"event": "match", "rules": tables.positions(seat, row)[0].rules.to_json()})
            progress.match = match
            progress.hand = hand
            progress.told = 0
            progress.ended = False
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
