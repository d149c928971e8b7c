"""A position: all that one seat knows, as text that any program can read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from gin_env.engine import view as seat
from gin_env.engine.melds import least_deadwood
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    DRAW,
    FORCED_DRAW,
    HAND_OVER,
    KNOCK,
    MAX_MOVES,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    PASS,
    STOCK,
    TAKE,
    VIEW,
    Record,
)
from gin_env.errors import brief, known_keys, whole_number
from gin_env.game.cards import CARDS, MOVES, names, parse_card, parse_cards, parse_move, to_bits
from gin_env.game.rules import Rules, as_rules, pack_rules, unpack_rules

_KEYS = ("rules", "score", "dealer", "upcard", "moves", "hand")
_PHASES = {OFFER: "offer", FORCED_DRAW: "forced draw", DRAW: "draw", DISCARD: "discard"}
_DRAWS = {OFFER: (TAKE, PASS), FORCED_DRAW: (STOCK,), DRAW: (STOCK, TAKE)}


@dataclass(frozen=True, eq=False)
class Position(Mapping[str, Any]):
    """What the seat about to move knows. It also reads like its own `to_dict()`: `position["hand"]`.

    Get one from `Game.position()` or `Position.from_dict()`.
    """

    _view: np.ndarray = field(repr=False)  # one VIEW record, not shared with any table

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Position":
        """Read a position, or raise ValueError naming the card or move that makes it impossible."""
        if not isinstance(data, Mapping):
            raise ValueError(f"a position is an object with the keys {', '.join(_KEYS)}, not {brief(data)}")
        data = known_keys("position key", data, _KEYS)
        if missing := [key for key in _KEYS[2:] if key not in data]:
            raise ValueError(f"the position has no {missing[0]!r}")
        if not isinstance(data["dealer"], bool | np.bool_):
            raise ValueError(f"dealer must be true or false, not {brief(data['dealer'])}")
        rules = as_rules(data.get("rules", "oklahoma"))
        views = np.zeros(1, VIEW)
        views["rules"] = pack_rules(rules)
        views["score"] = parse_score(data.get("score", (0, 0)), rules)
        views["hand"] = to_bits(parse_cards(data["hand"]))
        seat.open_view(views[0], parse_card(data["upcard"]), bool(data["dealer"]))
        _replay(views[0], data["moves"])
        return cls(views)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rules": self.rules.to_json(),
            "score": list(self.score),
            "dealer": self.dealer,
            "upcard": self.upcard,
            "moves": list(self.moves),
            "hand": list(self.hand),
        }

    @property
    def rules(self) -> Rules:
        return unpack_rules(self._view["rules"][0].item())

    @property
    def score(self) -> tuple[int, int]:
        """This seat's, then the opponent's."""
        return tuple(self._view["score"][0].tolist())

    @property
    def dealer(self) -> bool:
        return bool(self._view["dealer"][0])

    @property
    def upcard(self) -> str:
        return CARDS[self._view["upcard"][0]]

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(MOVES[action] for action in self._view["moves"][0, : self._view["move_count"][0]].tolist())

    @property
    def hand(self) -> tuple[str, ...]:
        return names(self._view["hand"][0])

    @property
    def phase(self) -> str:
        """`offer`, `forced draw`, `draw` or `discard`."""
        return _PHASES[self._view["phase"][0]]

    @property
    def knock_limit(self) -> int:
        return int(self._view["limit"][0])

    @property
    def top_discard(self) -> str | None:
        """The last card discarded, or the upcard; None if it has just been taken."""
        top = self._view["top"][0]
        return None if top == NONE else CARDS[top]

    @property
    def discard_pile(self) -> tuple[str, ...]:
        """From the bottom up."""
        pile = [self.upcard]
        for move in self.moves:
            if move == "take":
                pile.pop()
            elif " " in move:
                pile.append(move[-2:])
        return tuple(pile)

    @property
    def stock_left(self) -> int:
        return int(self._view["stock_left"][0])

    @property
    def opponent_cards(self) -> tuple[str, ...]:
        """The cards that the opponent took from the pile and still holds."""
        return names(self._view["known"][0, OPPONENT])

    def legal_moves(self) -> list[str]:
        return [MOVES[action] for action in np.flatnonzero(legal_masks(self._view)[0])]

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_KEYS)

    def __len__(self) -> int:
        return len(_KEYS)

    def __repr__(self) -> str:
        return f"Position.from_dict({self.to_dict()})"


PositionLike: TypeAlias = Position | Mapping[str, Any]


def to_views(positions: Sequence[PositionLike]) -> np.ndarray:
    """The engine's views of these positions."""
    views = np.empty(len(positions), VIEW)
    for row, position in enumerate(positions):
        checked = position if isinstance(position, Position) else Position.from_dict(position)
        views[row] = checked._view[0]
    return views


def to_positions(views: np.ndarray) -> list[Position]:
    return [Position(views[row : row + 1].copy()) for row in range(len(views))]


def legal_masks(views: np.ndarray) -> np.ndarray:
    masks = np.empty((len(views), ACTIONS), np.int8)
    seat.write_masks(views, masks)
    return masks


def parse_score(score: Any, rules: Rules) -> tuple[int, int]:
    if not isinstance(score, list | tuple) or len(score) != 2:
        raise ValueError(f"score must be two numbers, not {brief(score)}")
    first, second = (whole_number("a score in a running match", s, 0, rules.winning_score - 1) for s in score)
    return first, second


def why_illegal(view: Record, action: int) -> str:
    """The message for a move that the seat may not make."""
    if not 0 <= action < ACTIONS:
        return f"illegal action {action}: actions are 0 to {ACTIONS - 1}"
    bit = to_bits([action % KNOCK])
    if not (reason := _breaks_turn_order(view, action)):
        if view["hand"] & bit:
            reason = f"it leaves deadwood {least_deadwood(view['hand'] ^ bit)}, over the limit of {view['limit']}"
        else:
            reason = f"{CARDS[action % KNOCK]} is not in the hand"
    return f"illegal move {MOVES[action]!r}: {reason}"


def _breaks_turn_order(view: Record, action: int) -> str | None:
    """Why a move is illegal, as far as both players can tell."""
    phase = view["phase"]
    if phase == HAND_OVER:
        return "the hand is over"
    if phase != DISCARD:
        allowed = _DRAWS[phase]
        return None if action in allowed else f"the move due is {' or '.join(repr(MOVES[a]) for a in allowed)}"
    if action >= STOCK:
        return "a discard or a knock is due"
    if action % KNOCK == view["just_taken"]:
        return f"{CARDS[action % KNOCK]} was just taken from the pile"
    return None


def _replay(view: Record, moves: Any) -> None:
    """Play the public moves into a view that holds the final hand, checking that some deal could have led there."""
    if isinstance(moves, str):
        moves = [move for move in moves.replace(";", ",").split(",") if move.strip()]
    if not isinstance(moves, list | tuple) or len(moves) > MAX_MOVES:
        raise ValueError(f"moves must be a list of at most {MAX_MOVES} moves, not {brief(moves)}")
    known = view["known"]
    for number, move in enumerate(moves, 1):
        try:
            action = parse_move(move)
        except ValueError as error:
            raise ValueError(f"move {number}: {error}") from None
        reason = _breaks_turn_order(view, action)
        if not reason and action < STOCK:
            bit, who = to_bits([action % KNOCK]), ME if view["my_turn"] else OPPONENT
            if action >= KNOCK:
                reason = "a knock ends the hand, so nobody is to move"
            elif bit & view["pile"]:
                reason = f"{CARDS[action]} is already in the discard pile"
            elif bit & known[1 - who]:
                reason = f"the other player holds {CARDS[action]}"
            elif int(known[who] | bit).bit_count() > 11:
                reason = "that player's eleven cards all came from the pile, and this is not one of them"
        if reason:
            raise ValueError(f"move {number}, {MOVES[action]!r}, is impossible: {reason}")
        seat.see_move(view, action)
    _check_hand(view)


def _check_hand(view: Record) -> None:
    if view["phase"] == HAND_OVER:
        raise ValueError(f"the hand ended in a draw with {MOVES[view['moves'][view['move_count'] - 1]]!r}")
    if not view["my_turn"]:
        raise ValueError("after these moves it is the opponent's turn: check 'dealer' and 'moves'")
    hand = int(view["hand"])
    for cards, problem in (
        (hand & view["pile"], "is in the hand and in the discard pile"),
        (hand & view["known"][OPPONENT], "is in the hand, but the opponent took it"),
        (view["known"][ME] & ~hand, "was taken from the pile and never discarded, but is not in the hand"),
    ):
        if cards:
            raise ValueError(f"{names(cards)[0]} {problem}")
    size = 11 if view["phase"] == DISCARD else 10
    if hand.bit_count() != size:
        raise ValueError(f"the hand must have {size} cards after these moves, not {hand.bit_count()}")
