"""A match played move by move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gin_env.engine import table as kernels
from gin_env.engine.state import DRAWN, ENDINGS, FORFEIT, NONE, STOCK_SIZE, UNDERCUT, UPCARD_AT, Record
from gin_env.engine.view import is_legal
from gin_env.envs.opponents import movers
from gin_env.errors import brief, whole_number
from gin_env.game.cards import CARDS, MOVES, Cards, parse_card, parse_cards, parse_move
from gin_env.game.position import Position, parse_score, why_illegal
from gin_env.game.rules import Rules, RulesLike, as_rules, pack_rules, unpack_rules
from gin_env.game.showdown import Showdown, describe_showdown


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
        return Game.from_deal(self.hands, self.upcard, self.stock, self.dealer, self.rules, scores=self.scores)


def record_hand(table: Record, players: tuple[str, str] = ("seat 0", "seat 1")) -> HandRecord:
    """The hand on a table, finished or not."""
    view, deck = table["views"][0], [CARDS[card] for card in table["deck"].tolist()]
    result, scores = _result(table) if table["hand_over"] else None, table["scores"].tolist()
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


def _result(table: Record) -> HandResult:
    ending, winner, points = (int(table[name]) for name in ("ending", "hand_winner", "points"))
    if ending in (DRAWN, FORFEIT):
        return HandResult(ENDINGS[ending], None if winner == NONE else winner, points)
    knocker, hands = 1 - winner if ending == UNDERCUT else winner, table["views"]["hand"].tolist()
    return HandResult(
        ENDINGS[ending], winner, points, describe_showdown(hands[knocker], hands[1 - knocker], ending, points)
    )


class Game:
    """A whole match between seats 0 and 1. The next hand is dealt as soon as one ends."""

    def __init__(self, rules: RulesLike = "oklahoma", seed: int | None = None) -> None:
        self.rules = as_rules(rules)
        self.results: list[HandResult] = []
        self._finished_hands: list[HandRecord] = []
        self._tables = kernels.new_tables(pack_rules(self.rules), np.arange(1), seed)
        kernels.start_match(self._table, NONE)

    @classmethod
    def from_deal(
        cls,
        hands: Sequence[Cards],
        upcard: str,
        stock: Cards,
        dealer: int = 1,
        rules: RulesLike = "oklahoma",
        *,
        scores: tuple[int, int] = (0, 0),
        seed: int | None = 0,
    ) -> "Game":
        """A match whose first hand is this deal. `stock[0]` is drawn first, and later hands follow from `seed`."""
        game = cls(rules, seed)
        if not isinstance(hands, list | tuple) or len(hands) != 2:
            raise ValueError(f"hands must be a list of two hands, not {brief(hands)}")
        deck = [card for seat in (0, 1) for card in parse_cards(hands[seat], f"seat {seat}'s hand", (10,))]
        deck += [parse_card(upcard), *parse_cards(stock, "the stock", (STOCK_SIZE,))]
        game._tables["deck"] = parse_cards(deck, "the deal")
        game._tables["dealer"] = whole_number("dealer", dealer, 0, 1)
        game._tables["scores"] = parse_score(scores, game.rules)
        kernels.hand_out_deck(game._table)
        return game

    @property
    def _table(self) -> Record:
        return self._tables[0]

    @property
    def to_move(self) -> int:
        return int(self._table["to_move"])

    @property
    def dealer(self) -> int:
        return int(self._table["dealer"])

    @property
    def scores(self) -> list[int]:
        return list(self._table["scores"].tolist())

    @property
    def over(self) -> bool:
        return bool(self._table["match_over"])

    @property
    def winner(self) -> int | None:
        return None if self._table["match_winner"] == NONE else int(self._table["match_winner"])

    def position(self) -> Position:
        """What the seat to move knows."""
        self._require_running()
        return Position(movers(self._tables, np.arange(1))[0])

    def legal_moves(self) -> list[str]:
        return [] if self.over else self.position().legal_moves()

    def play(self, move: str | int) -> None:
        """Make a move, given as text or as its action. An illegal one raises ValueError and changes nothing."""
        action, view = parse_move(move), self._table["views"][self.to_move]
        self._require_running()
        if not is_legal(view, action):
            raise ValueError(why_illegal(view, action))
        self._apply(action)

    def forfeit(self) -> None:
        """The seat to move gives up the hand, for more points than any hand can lose."""
        self._require_running()
        self._apply(NONE)

    def records(self) -> list[HandRecord]:
        """Every hand so far, the one in play included. These show all the cards: they are not for players."""
        return self._finished_hands + ([] if self.over else [record_hand(self._table)])

    def _apply(self, action: int) -> None:
        kernels.apply_or_forfeit(self._table, action)
        if self._table["hand_over"]:
            self.results.append(_result(self._table))
            self._finished_hands.append(record_hand(self._table))
            if not self.over:
                kernels.deal_next_hand(self._table)

    def _require_running(self) -> None:
        if self.over:
            raise ValueError("the match is over, so nobody is to move")
