"""What a seat sees happen, in order, for players that remember: see docs/players.md."""

import copy
import weakref
from dataclasses import dataclass
from typing import Any

from gin_env.engine.state import KNOCK, STOCK, TAKE, UPCARD_AT, Record
from gin_env.game.cards import CARDS, MOVES, names
from gin_env.game.hands import dealt_deck, hand_result, seated_moves
from gin_env.game.rules import unpack_rules
from gin_env.game.showdown import Spread, arrange
from gin_env.simulator import Simulator

Event = dict[str, Any]


def hand_events(table: Record, seat: int, start: int = 0) -> list[Event]:
    """The events of the hand on a table, from the `start`-th on: `hand`, each `move`, and then `result`."""
    deck, view, events = dealt_deck(table), table["views"][seat], []
    if start == 0:
        score = view["score"].tolist()
        if table["hand_over"] and table["points"]:
            score[table["hand_winner"] ^ seat] -= int(table["points"])
        hand = [CARDS[card] for card in sorted(deck[10 * seat : 10 * seat + 10])]
        events.append(
            {
                "event": "hand",
                "hand": hand,
                "upcard": CARDS[view["upcard"]],
                "dealer": bool(view["dealer"]),
                "score": score,
            }
        )
    top, drawn, moves = deck[UPCARD_AT], UPCARD_AT, seated_moves(table)
    for number, (mover, action) in enumerate(moves, 1):
        card = top if action == TAKE else None
        if action < STOCK:
            card = top = action % KNOCK
        elif action == STOCK:
            drawn += 1
            card = deck[drawn] if mover == seat else None
        if number >= start:
            events.append(
                {
                    "event": "move",
                    "mine": mover == seat,
                    "move": MOVES[action],
                    "card": None if card is None else CARDS[card],
                }
            )
    if table["hand_over"] and start <= len(moves) + 1:
        events.append(_result_event(table, seat))
    return events


def _result_event(table: Record, seat: int) -> Event:
    result, hands = hand_result(table), [names(hand) for hand in table["views"]["hand"]]
    if result.showdown:  # the knocker made the last move
        spreads = [result.showdown.knocker, result.showdown.defender][:: 1 - 2 * int(table["to_move"])]
    else:
        spreads = [arrange(hand) for hand in hands]
    won = None if result.winner is None else result.winner == seat
    event = {"event": "result", "kind": result.kind, "won": won, "points": result.points}
    event["score"] = table["views"][seat]["score"].tolist()
    return event | _shown("", hands[seat], spreads[seat]) | _shown("opponent_", hands[1 - seat], spreads[1 - seat])


def _shown(prefix: str, hand: tuple[str, ...], spread: Spread) -> Event:
    shown = {"hand": list(hand), "melds": [list(meld) for meld in spread.melds], "layoffs": list(spread.layoffs)}
    return {prefix + key: value for key, value in shown.items()}


@dataclass
class _Progress:
    follower: Any
    match: tuple[int, ...] | None = None  # what tells one match at the table from another
    hand: int | None = None
    told: int = 0
    ended: bool = False


class Followers:
    """A player's instances, one for each seat that it is asked about, each told its own table's events.

    The first is the player itself. The others are copies, which are used again for the next simulator.
    """

    def __init__(self, limit: int | None = None) -> None:
        self.copies: list[Any] = []
        self._limit = limit
        self._simulator: weakref.ref[Simulator] | None = None
        self._seats: dict[tuple[int, int], _Progress] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a player follows nothing yet."""
        return Followers, (self._limit,)

    def catch_up(self, player: Any, simulator: Simulator, row: int, seat: int) -> Any:
        """The instance that follows this seat, once it has been told what has happened since it was last asked."""
        if self._simulator is None or self._simulator() is not simulator:
            self._simulator, self._seats = weakref.ref(simulator), {}
        if (row, seat) not in self._seats:
            self._seats[row, seat] = _Progress(self._instance(player, len(self._seats)))
        progress, table = self._seats[row, seat], simulator._tables[row]
        match, hand, events = (
            (int(table["key"]), int(simulator._seedings[row]), int(table["first_hand"])),
            int(table["hand_number"]),
            [],
        )
        if (match, hand) != (progress.match, progress.hand):
            # A follower that missed the end of a hand starts afresh, as in a new match.
            if match != progress.match or not progress.ended or hand - 1 != progress.hand:
                events.append({"event": "match", "rules": unpack_rules(table["rules"].item()).to_json()})
            progress.match, progress.hand, progress.told = match, hand, 0
        news = hand_events(table, seat, progress.told)
        progress.told, progress.ended = progress.told + len(news), bool(table["hand_over"])
        for event in events + news:
            progress.follower.observe(event)
        return progress.follower

    def _instance(self, player: Any, index: int) -> Any:
        if index == self._limit:
            raise ValueError(f"a program that remembers runs once for each table, so it can sit at {index} at most")
        if index > len(self.copies):
            self.copies.append(copy.deepcopy(player))
        return self.copies[index - 1] if index else player
