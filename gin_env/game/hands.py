"""A hand as it was played: its deal, its moves and its result."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gin_env.engine.state import DRAWN, ENDINGS, FORFEIT, KNOCK, NONE, PASS, STOCK, UNDERCUT, UPCARD_AT, Record
from gin_env.game.cards import CARDS, MOVES, from_bits
from gin_env.game.rules import Rules, unpack_rules
from gin_env.game.showdown import Showdown, describe_showdown

if TYPE_CHECKING:
    from gin_env.game.match import Game


@dataclass(frozen=True)
class HandResult:
    kind: str  # "gin", "knock", "undercut", "draw" or "forfeit"
    winner: int | None
    points: int
    showdown: Showdown | None = None


@dataclass(frozen=True)
class HandRecord:
    """A hand's deal and moves: enough to play it again. Pairs are by seat."""

    rules: Rules
    scores: tuple[int, int]  # before the hand
    dealer: int
    hands: tuple[tuple[str, ...], tuple[str, ...]]
    upcard: str
    stock: tuple[str, ...]
    moves: tuple[str, ...]
    result: HandResult | None  # None if the hand was left unfinished
    players: tuple[str, str] = ("seat 0", "seat 1")

    def start(self) -> "Game":
        """A game at this hand's first move."""
        from gin_env.game.match import Game  # late, as a game keeps records

        return Game.from_deal(self.hands, self.upcard, self.stock, self.dealer, self.rules, scores=self.scores)


def record_hand(table: Record, players: tuple[str, str] = ("seat 0", "seat 1")) -> HandRecord:
    """The hand on a table, finished or not."""
    view, deck = table["views"][0], [CARDS[card] for card in dealt_deck(table)]
    result, scores = hand_result(table) if table["hand_over"] else None, table["scores"].tolist()
    if result and result.winner is not None:
        scores[result.winner] -= result.points
    return HandRecord(
        rules=unpack_rules(table["rules"].item()),
        scores=(scores[0], scores[1]),
        dealer=0 if view["dealer"] else 1,
        hands=(tuple(deck[:10]), tuple(deck[10:UPCARD_AT])),
        upcard=deck[UPCARD_AT],
        stock=tuple(deck[UPCARD_AT + 1 :]),
        moves=tuple(MOVES[action] for action in view["moves"][: view["move_count"]].tolist()),
        result=result,
        players=players,
    )


def hand_result(table: Record) -> HandResult:
    ending, winner, points = (int(table[name]) for name in ("ending", "hand_winner", "points"))
    if ending in (DRAWN, FORFEIT):
        return HandResult(ENDINGS[ending], None if winner == NONE else winner, points)
    knocker, hands = 1 - winner if ending == UNDERCUT else winner, table["views"]["hand"].tolist()
    return HandResult(
        ENDINGS[ending], winner, points, describe_showdown(hands[knocker], hands[1 - knocker], ending, points)
    )


def seated_moves(table: Record) -> list[tuple[int, int]]:
    """(seat, action) of each move so far."""
    view, moves = table["views"][0], []
    seat = int(view["dealer"])
    for action in view["moves"][: view["move_count"]].tolist():
        moves.append((seat, action))
        seat ^= action < STOCK or action == PASS
    return moves


def dealt_deck(table: Record) -> list[int]:
    """The deck as it was dealt. After a redeal, it is one that would have led to the same moves and hands."""
    deck: list[int] = table["deck"].tolist()
    if not table["redealt"].any():
        return deck
    deck[UPCARD_AT] = int(table["views"][0]["upcard"])
    places, shown, drawn = [[*range(10)], [*range(10, UPCARD_AT)]], {deck[UPCARD_AT]: NONE}, UPCARD_AT
    for seat, action in seated_moves(table):
        if action == STOCK:
            places[seat].append(drawn := drawn + 1)
        elif action < STOCK:
            shown.setdefault(action % KNOCK, seat)
    for seat in table["redealt"].nonzero()[0]:
        # The cards that it showed first were dealt first, so each was in its hand in time.
        cards = [card for card, shower in shown.items() if shower == seat]
        cards += [card for card in from_bits(table["views"][seat]["hand"]) if card not in shown]
        for place, card in zip(places[seat], cards, strict=True):
            deck[place] = card
    return deck
