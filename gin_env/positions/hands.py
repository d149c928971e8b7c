"""Record a hand as it was played: its deal, its moves and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gin_env.engine.state import (
    ENDINGS,
    FORFEIT,
    KNOCK,
    NONE,
    PASS,
    STOCK,
    STOCK_SIZE,
    UPCARD_AT,
    Record,
)
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError, brief
from gin_env.positions.cards import CARDS, MOVES, Cards, from_bits, parse_card, parse_cards
from gin_env.positions.rules import Rules, as_rules, parse_score, unpack_rules
from gin_env.positions.showdown import Showdown, Spread, describe_showdown

if TYPE_CHECKING:
    from gin_env.game.match import Game


@dataclass(frozen=True)
class HandResult:
    """A result says how a hand ended. A knock that ties, where `tie` is `"nobody"`, is a draw that has a showdown."""

    kind: str  # "gin", "knock", "undercut", "draw" or "forfeit"
    winner: int | None
    points: int
    showdown: Showdown | None = None


@dataclass(frozen=True)
class HandRecord:
    """A record has a hand's deal and moves: enough to play it again. Pairs are by seat."""

    rules: Rules
    scores: tuple[int, int]  # before the hand
    dealer: int
    hands: tuple[tuple[str, ...], tuple[str, ...]]
    upcard: str
    stock: tuple[str, ...]
    moves: tuple[str, ...]
    result: HandResult | None  # None if the hand was left unfinished
    players: tuple[str, str] = ("seat 0", "seat 1")

    @property
    def last_mover(self) -> int:
        """Return the seat that made the last move, and so the knocker if there was a knock."""
        return (1 - self.dealer + sum(move == "pass" or " " in move for move in self.moves[:-1])) % 2

    def start(self) -> "Game":
        """Return a game at this hand's first move."""
        from gin_env.game.match import Game  # late, as a game keeps records

        return Game.from_deal(self.hands, self.upcard, self.stock, self.dealer, self.rules, scores=self.scores)

    def __str__(self) -> str:
        from gin_env.render.display import record_text  # late, as drawing needs records

        return record_text(self)

    def _repr_html_(self) -> str:
        from gin_env.render.display import record_html

        return record_html(self)


def record_hand(table: Record, players: tuple[str, str] = ("seat 0", "seat 1")) -> HandRecord:
    """Record the hand on a table, finished or not."""
    view = table["views"][0]
    deck = [CARDS[card] for card in dealt_deck(table)]
    result = hand_result(table) if table["hand_over"] else None
    scores = table["scores"].tolist()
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
    view = table["views"][0]
    knocker = int(table["to_move"])
    hands = table["views"]["hand"].tolist()
    knocked = ending != FORFEIT and KNOCK <= view["moves"][view["move_count"] - 1] < STOCK
    showdown = describe_showdown(hands[knocker], hands[1 - knocker], ending, points) if knocked else None
    return HandResult(ENDINGS[ending], None if winner == NONE else winner, points, showdown)


def seated_moves(table: Record) -> list[tuple[int, int]]:
    """Return (seat, action) of each move so far."""
    view = table["views"][0]
    moves = []
    seat = int(view["dealer"])
    for action in view["moves"][: view["move_count"]].tolist():
        moves.append((seat, action))
        seat ^= action < STOCK or action == PASS
    return moves


def dealt_deck(table: Record) -> list[int]:
    """Return the deck as it was dealt. After a redeal, it is one that would have led to the same moves and hands."""
    deck: list[int] = table["deck"].tolist()
    if not table["redealt"].any():
        return deck
    places = [[*range(10)], [*range(10, UPCARD_AT)]]
    upcard = int(table["views"][0]["upcard"])
    drawn = UPCARD_AT
    shown = {upcard: NONE}
    if upcard == NONE:  # it is the non-dealer's eleventh card
        places[table["views"][0]["dealer"]].append(UPCARD_AT)
    else:
        deck[UPCARD_AT] = upcard
    for seat, action in seated_moves(table):
        if action == STOCK:
            drawn += 1
            places[seat].append(drawn)
        elif action < STOCK:
            shown.setdefault(action % KNOCK, seat)
    for seat in table["redealt"].nonzero()[0]:
        # The cards that it showed first were dealt first, so each was in its hand in time.
        cards = [card for card, shower in shown.items() if shower == seat]
        cards += [card for card in from_bits(table["views"][seat]["hand"]) if card not in shown]
        for place, card in zip(places[seat], cards, strict=True):
            deck[place] = card
    return deck


def net_points(hand: HandRecord) -> int:
    """Return seat 0's points, less seat 1's."""
    return hand.result.points * (1 - 2 * (hand.result.winner or 0)) if hand.result else 0


def spreads_by_seat(hand: HandRecord) -> tuple[Spread, Spread] | None:
    """Return the two hands as they were laid down, if there was a knock."""
    if not (showdown := hand.result and hand.result.showdown):
        return None
    return (showdown.defender, showdown.knocker) if hand.last_mover else (showdown.knocker, showdown.defender)


def checked_deal(hand: HandRecord) -> tuple[list[int], int, tuple[int, int]]:
    """Return (deck, dealer, scores). A record can be made by hand, so none of them is taken on trust."""
    if not isinstance(hand, HandRecord):
        raise InputError(f"records must be hands, as read_records and Game.records give them, not {brief(hand)}")
    deck = parse_deal(hand.hands, hand.upcard, hand.stock)
    return deck, whole_number("dealer", hand.dealer, 0, 1), parse_score(hand.scores, as_rules(hand.rules))


def parse_deal(hands: Sequence[Cards], upcard: str, stock: Cards) -> list[int]:
    if not isinstance(hands, list | tuple) or len(hands) != 2:
        raise InputError(f"hands must be a list of two hands, not {brief(hands)}")
    deck = [card for seat in (0, 1) for card in parse_cards(hands[seat], f"seat {seat}'s hand", (10,))]
    return parse_cards([*deck, parse_card(upcard), *parse_cards(stock, "the stock", (STOCK_SIZE,))], "the deal")
