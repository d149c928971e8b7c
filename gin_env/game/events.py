"""What a seat sees happen, in order, for players that remember: see docs/players.md."""

from typing import Any

from gin_env.engine.state import KNOCK, STOCK, TAKE, UPCARD_AT
from gin_env.game.cards import CARDS, MOVES, names
from gin_env.game.hands import dealt_deck, record_hand, seated_moves, spreads_by_seat
from gin_env.game.showdown import Spread, arrange
from gin_env.game.tables import Tables

Event = dict[str, Any]


def hand_events(tables: Tables, row: int, seat: int, start: int = 0) -> list[Event]:
    """The events of the hand on a table, from the `start`-th on: `hand`, each `move`, and then `result`."""
    table, events = tables.for_kernels[row], []
    deck = dealt_deck(table)
    if start == 0:
        (position,), before = tables.positions(seat, row), record_hand(table).scores
        hand = deck[10 * seat : 10 * seat + 10]
        if position.rules.opening == "eleven" and not position.dealer:
            hand.append(deck[UPCARD_AT])
        dealt = {"event": "hand", "hand": [CARDS[card] for card in sorted(hand)], "upcard": position.upcard}
        events.append(dealt | {"dealer": position.dealer, "score": [before[seat], before[1 - seat]]})
    top, drawn, moves = deck[UPCARD_AT], UPCARD_AT, seated_moves(table)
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
    record, hands = record_hand(table), [names(hand) for hand in table["views"]["hand"]]
    result, spreads = record.result, spreads_by_seat(record) or [arrange(hand) for hand in hands]
    assert result
    won = None if result.winner is None else result.winner == seat
    event = {"event": "result", "kind": result.kind, "won": won, "points": result.points}
    event["score"] = table["views"][seat]["score"].tolist()
    return event | _shown("", hands[seat], spreads[seat]) | _shown("opponent_", hands[1 - seat], spreads[1 - seat])


def _shown(prefix: str, hand: tuple[str, ...], spread: Spread) -> Event:
    shown = {"hand": list(hand), "melds": [list(meld) for meld in spread.melds], "layoffs": list(spread.layoffs)}
    return {prefix + key: value for key, value in shown.items()}
