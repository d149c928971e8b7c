"""A match played move by move."""

import copy
from collections.abc import Callable, Iterable, Sequence

from gin_env.arguments import whole_number
from gin_env.engine.state import NONE, STOCK_SIZE, Record
from gin_env.errors import brief
from gin_env.game.cards import Cards, parse_card, parse_cards, parse_move
from gin_env.game.hands import HandRecord, HandResult
from gin_env.game.position import Position, parse_score
from gin_env.game.rules import RulesLike, as_rules
from gin_env.simulator import Simulator


class Game:
    """A whole match between seats 0 and 1. The next hand is dealt as soon as one ends."""

    def __init__(self, rules: RulesLike = "oklahoma", seed: int | None = None) -> None:
        self.rules = as_rules(rules)
        self.results: list[HandResult] = []
        self._finished_hands: list[HandRecord] = []
        self._simulator = Simulator(1, self.rules, seed=seed)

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
        game._simulator._hand_out(
            [parse_cards(deck, "the deal")], whole_number("dealer", dealer, 0, 1), parse_score(scores, game.rules)
        )
        return game

    @classmethod
    def from_records(cls, records: Iterable[HandRecord], seed: int | None = None) -> "Game":
        """The match that these hands make up, to go on with. Later hands follow from `seed`."""
        hands = list(records)
        if not hands:
            raise ValueError("there are no hands to go on from")
        game = cls(hands[0].rules, seed)
        for number, hand in enumerate(hands):
            if number and (
                game.over or (hand.rules, list(hand.scores), number) != (game.rules, game.scores, len(game.results))
            ):
                raise ValueError(f"hand {number + 1} does not follow from the one before, so these are not one match")
            deck = parse_cards([*hand.hands[0], *hand.hands[1], hand.upcard, *hand.stock], "the deal", (52,))
            game._simulator._hand_out([deck], hand.dealer, hand.scores)
            for move in hand.moves:
                game.play(move)
            if hand.result and hand.result.kind == "forfeit":
                game.forfeit()
        return game

    @property
    def _table(self) -> Record:
        return self._simulator._tables[0]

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
        return self._simulator.positions()[0]

    def legal_moves(self) -> list[str]:
        return [] if self.over else self.position().legal_moves()

    def play(self, move: str | int) -> None:
        """Make a move, given as text or as its action. An illegal one raises ValueError and changes nothing."""
        self._step(parse_move(move))

    def forfeit(self) -> None:
        """The seat to move gives up the hand, for more points than any hand can lose."""
        self._step(None)

    def records(self) -> list[HandRecord]:
        """Every hand so far, the one in play included. These show all the cards: they are not for players."""
        return self._finished_hands + ([] if self.over else self._simulator.records())

    def _step(self, move: str | int | None, on_hand_end: Callable[[Simulator], None] | None = None) -> None:
        self._require_running()
        self._simulator.step([NONE if move is None else parse_move(move)], forfeit=move is None)
        if self._table["hand_over"]:
            if on_hand_end:
                on_hand_end(self._simulator)
            (hand,) = self._simulator.records()
            assert hand.result
            self.results.append(hand.result)
            self._finished_hands.append(hand)
            if not self.over:
                self._simulator.next_hand()

    def _require_running(self) -> None:
        if self.over:
            raise ValueError("the match is over, so nobody is to move")

    def __copy__(self) -> "Game":
        """A shallow copy would share the table."""
        return copy.deepcopy(self)
