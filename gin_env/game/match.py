"""Play a match move by move."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gin_env.engine.state import NONE, Record
from gin_env.game.simulator import Simulator
from gin_env.io.errors import InputError
from gin_env.positions.cards import Cards, parse_move
from gin_env.positions.hands import HandRecord, HandResult, checked_deal
from gin_env.positions.position import Position
from gin_env.positions.rules import RulesLike, as_rules


class Game:
    """A game is a whole match between seats 0 and 1. The next hand is dealt as soon as one ends."""

    def __init__(self, rules: RulesLike = "oklahoma", seed: int | None = None) -> None:
        self.rules = as_rules(rules)
        self.results: list[HandResult] = []
        self._finished_hands: list[HandRecord] = []
        self.table = Simulator(1, self.rules, seed=seed)  # for `Player.act`; it shows all the cards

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
        """Start a match whose first hand is this deal.

        `stock[0]` is drawn first, and later hands follow from `seed`.
        """
        game = cls(rules, seed)
        deal: Any = (game.rules, scores, dealer, hands, upcard, stock, (), None)
        game.table.set_deal(HandRecord(*deal))
        return game

    @classmethod
    def from_records(cls, records: Iterable[HandRecord], seed: int | None = None) -> "Game":
        """Return the match that these hands make up, to go on with. Later hands follow from `seed`."""
        hands = list(records)
        for hand in hands:
            checked_deal(hand)
        if not hands:
            raise InputError("there are no hands to go on from")
        game = cls(hands[0].rules, seed)
        for number, hand in enumerate(hands):
            if number and (
                game.over or (hand.rules, list(hand.scores), number) != (game.rules, game.scores, len(game.results))
            ):
                raise InputError(f"hand {number + 1} does not follow from the one before, so these are not one match")
            game.table.set_deal(hand)
            for move in hand.moves:
                game.play(move)
            if hand.result and hand.result.kind == "forfeit":
                game.forfeit()
        return game

    @property
    def _table(self) -> Record:
        return self.table.for_kernels[0]

    @property
    def to_move(self) -> int:
        """Return the seat to move, 0 or 1."""
        return int(self._table["to_move"])

    @property
    def dealer(self) -> int:
        """Return the seat that dealt this hand."""
        return int(self._table["dealer"])

    @property
    def scores(self) -> list[int]:
        """Return the match's score, by seat."""
        return list(self._table["scores"].tolist())

    @property
    def over(self) -> bool:
        """Tell whether the match is over."""
        return bool(self._table["match_over"])

    @property
    def winner(self) -> int | None:
        """Return the match's winner, or None."""
        return None if self._table["match_winner"] == NONE else int(self._table["match_winner"])

    def position(self) -> Position:
        """Return what the seat to move knows."""
        self._require_running()
        return self.table.positions()[0]

    def legal_moves(self) -> list[str]:
        """Return the legal moves of the seat to move, as text."""
        return [] if self.over else self.position().legal_moves()

    def play(self, move: str | int, *, on_hand_end: Callable[[], object] | None = None) -> None:
        """Make a move, given as text or as its action. An illegal one raises ValueError and changes nothing.

        If it ends the hand, `on_hand_end` is called before the next is dealt.
        """
        self._step(parse_move(move), on_hand_end)

    def forfeit(self, *, on_hand_end: Callable[[], object] | None = None) -> None:
        """The seat to move gives up the hand, for more points than any hand can lose."""
        self._step(NONE, on_hand_end)

    def records(self) -> list[HandRecord]:
        """Return every hand so far, the one in play included. These show all the cards: they are not for players."""
        return self._finished_hands + ([] if self.over else self.table.records())

    def _step(self, action: int, on_hand_end: Callable[[], object] | None) -> None:
        self._require_running()
        self.table.step([action], forfeit=action == NONE)
        if self._table["hand_over"]:
            if on_hand_end:
                on_hand_end()
            (hand,) = self.table.records()
            assert hand.result
            self.results.append(hand.result)
            self._finished_hands.append(hand)
            if not self.over:
                self.table.next_hand()

    def _require_running(self) -> None:
        if self.over:
            raise InputError("the match is over, so nobody is to move")

    def __copy__(self) -> "Game":
        """A shallow copy would share the table."""
        return copy.deepcopy(self)
