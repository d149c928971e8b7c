"""A position is all that one seat knows, as text that any program can read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from gin_env.engine.checks import replay_moves
from gin_env.engine.dealing import open_view, shows_upcard
from gin_env.engine.legality import is_legal
from gin_env.engine.state import (
    DISCARD,
    DRAW,
    FORCED_DRAW,
    HAND_OVER,
    MAX_MOVES,
    NONE,
    OFFER,
    OPPONENT,
    VIEW,
    Record,
)
from gin_env.io.arguments import flag, known_keys, true_or_false
from gin_env.io.errors import InputError, brief, nearest
from gin_env.io.text import MAX_LINE, parse_json
from gin_env.positions.cards import CARDS, MOVES, names, parse_card, parse_cards, parse_move, refuse_numbers, to_bits
from gin_env.positions.rules import Rules, as_rules, pack_rules, parse_score, unpack_rules
from gin_env.positions.snapshot import CARD_KEYS, follow, is_snapshot, last_seen, new_memory, tidy_snapshot
from gin_env.positions.views import bot_masks, checked_views, describe_problem, legal_masks, why_illegal

_KEYS = ("rules", "score", "dealer", "upcard", "moves", "hand")
_PHASES = {OFFER: "offer", FORCED_DRAW: "forced draw", DRAW: "draw", DISCARD: "discard", HAND_OVER: "over"}
NO_MOVES = (
    "the position has no 'moves'. List both players' moves in this hand, from the non-dealer's first: they give the "
    'top discard, the pile and the stock. For example: "moves": ["pass", "pass", "stock", "discard 9C", "stock"]. Or '
    "give a snapshot of the table, with 'discard_pile' and no 'moves'"
)


@dataclass(frozen=True, eq=False)
class Position(Mapping[str, Any]):
    """A position is what the seat about to move knows. It also reads like its own `to_dict()`: `position["hand"]`.

    Get one from `Game.position()` or `Position.from_dict()`.
    """

    _view: np.ndarray = field(repr=False)  # one VIEW record, not shared with any table
    _bare_snapshot: dict[str, Any] | None = field(default=None, repr=False)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Position":
        """Read a position or a snapshot, or raise InputError naming the card or move that makes it impossible."""
        if not isinstance(data, Mapping):
            raise InputError(f"a position is an object with the keys {', '.join(_KEYS)}, not {brief(data)}")
        if is_snapshot(data):
            snapshot = tidy_snapshot(data)
            memory = new_memory()
            follow(snapshot, memory)
            return cls(*last_seen(snapshot, memory))
        given = {str(key).strip().lower() for key in data}
        if "moves" not in given and given & {"hand", "top_discard"} and not nearest("moves", given):
            raise InputError(NO_MOVES)
        data = known_keys("position key", data, _KEYS)
        rules = as_rules(data.get("rules", "oklahoma"))
        if rules.opening == "eleven" and not shows_upcard(pack_rules(rules)[0]) and data.get("upcard") is None:
            data["upcard"] = CARDS[0]  # there is none, and the engine takes no notice of this one
        if missing := [key for key in _KEYS[2:] if key not in data]:
            raise InputError(f"the position has no {' and no '.join(map(repr, missing))}")
        dealer = true_or_false("dealer", data["dealer"])
        views = np.zeros(1, VIEW)
        views["rules"] = pack_rules(rules)
        views["score"] = parse_score(data.get("score", (0, 0)), rules)
        views["hand"] = to_bits(parse_cards(data["hand"]))
        open_view(views[0], parse_card(data["upcard"]), dealer)
        _replay(views[0], data["moves"])
        return cls(views)

    @classmethod
    def from_json(cls, text: str) -> "Position":
        """This is `from_dict` for JSON text, in which cards and moves must be written out, not numbered."""
        if len(text) > MAX_LINE:
            raise InputError(f"the text is too large: the limit for a position is {MAX_LINE:,} characters")
        data = parse_json(text)
        if isinstance(data, dict):
            refuse_numbers(data, *CARD_KEYS, "moves")
        return cls.from_dict(data)

    def to_dict(self) -> dict[str, Any]:
        """Return the position in JSON's types, with its moves."""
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
        """Return the rules in force."""
        return unpack_rules(self._view["rules"][0].item())

    @property
    def score(self) -> tuple[int, int]:
        """This seat's, then the opponent's."""
        return tuple(self._view["score"][0].tolist())

    @property
    def dealer(self) -> bool:
        """Tell whether this seat dealt the hand."""
        return bool(self._view["dealer"][0])

    @property
    def upcard(self) -> str | None:
        """Return the card that was turned up at the deal; None if the rules turn none."""
        return _card_or_none(self._view["upcard"][0])

    @property
    def moves(self) -> tuple[str, ...]:
        """Return both players' moves in this hand, from the non-dealer's first."""
        return tuple(MOVES[action] for action in self._view["moves"][0, : self._view["move_count"][0]].tolist())

    @property
    def hand(self) -> tuple[str, ...]:
        """This seat's cards, in the order of `CARDS`."""
        return names(self._view["hand"][0])

    @property
    def phase(self) -> str:
        """Return `offer`, `forced draw`, `draw` or `discard`; at a finished table, `over`."""
        return _PHASES[self._view["phase"][0]]

    @property
    def knock_limit(self) -> int:
        """Return the most deadwood that a knock may leave in this hand."""
        return int(self._view["limit"][0])

    @property
    def top_discard(self) -> str | None:
        """Return the last card discarded, or the upcard; None if it has just been taken."""
        return _card_or_none(self._view["top"][0])

    @property
    def just_took(self) -> str | None:
        """Return the card that has just been taken from the pile, until the discard."""
        return _card_or_none(self._view["just_taken"][0])

    @property
    def multiplier(self) -> int:
        """Return 2 where a spade upcard doubles the hand's points, and otherwise 1."""
        return int(self._view["multiplier"][0])

    @property
    def my_turn(self) -> bool:
        """This is False for a seat that is waiting, and at a finished table."""
        return bool(self._view["my_turn"][0])

    @property
    def discard_pile(self) -> tuple[str, ...]:
        """Return the pile, from the bottom up."""
        pile = [self.upcard] if self.upcard and self.rules.opening != "eleven" else []
        for move in self.moves:
            if move == "take":
                pile.pop()
            elif " " in move:
                pile.append(move[-2:])
        return tuple(pile)

    @property
    def stock_left(self) -> int:
        """Return the number of cards in the stock."""
        return int(self._view["stock_left"][0])

    @property
    def opponent_cards(self) -> tuple[str, ...]:
        """Return the cards that the opponent took from the pile and still holds."""
        return names(self._view["known"][0, OPPONENT])

    def legal_moves(self) -> list[str]:
        """Return them as text, in the order of `MOVES`."""
        return [MOVES[action] for action in np.flatnonzero(legal_masks(self._view)[0])]

    def __getitem__(self, key: str) -> Any:
        if key not in _KEYS:
            raise KeyError(key)
        value = getattr(self, key)
        return value.to_json() if key == "rules" else list(value) if isinstance(value, tuple) else value

    def __hash__(self) -> int:
        return hash((self.hand, self.moves, self.upcard, self.dealer, self.score, self.rules))

    def __iter__(self) -> Iterator[str]:
        return iter(_KEYS)

    def __len__(self) -> int:
        return len(_KEYS)

    def __repr__(self) -> str:
        return f"Position.from_dict({self.to_dict()})"

    def __str__(self) -> str:
        from gin_env.render.display import position_text  # late, as drawing needs positions

        return position_text(self)

    def _repr_html_(self) -> str:
        from gin_env.render.display import position_html

        return position_html(self)


PositionLike: TypeAlias = Position | Mapping[str, Any]


def _card_or_none(card: int) -> str | None:
    return None if card == NONE else CARDS[card]


def as_position(position: PositionLike) -> Position:
    return position if isinstance(position, Position) else Position.from_dict(position)


def to_views(positions: Iterable[PositionLike] | np.ndarray) -> np.ndarray:
    """Return the engine's views of these positions. Views pass as they are, once checked."""
    if isinstance(positions, np.ndarray) and positions.dtype == VIEW and positions.ndim == 1:
        return checked_views(positions)
    return np.frombuffer(bytearray().join([each._view.tobytes() for each in as_positions(positions)]), VIEW)


def as_positions(positions: Iterable[PositionLike]) -> list[Position]:
    if (
        isinstance(positions, Mapping | str)
        or not isinstance(positions, Iterable)
        or getattr(positions, "ndim", 1) == 0
    ):
        raise InputError(f"expected a list of positions, not {brief(positions)}")
    return list(map(as_position, positions))


def bare_snapshot(position: Position) -> dict[str, Any] | None:
    """Return the snapshot that it was made from, if neither that nor a seat's memory tells of a card just taken."""
    return position._bare_snapshot


def to_positions(views: np.ndarray) -> list[Position]:
    return [Position(views[row : row + 1].copy()) for row in range(len(views))]


def action_masks(positions: Iterable[PositionLike], *, sure_wins: bool = False) -> np.ndarray:
    """Return (n, 107) booleans: the legal actions. With `sure_wins`, only those that a trained bot chooses among."""
    views = to_views(positions)
    return (bot_masks(views, True) if flag("sure_wins", sure_wins) else legal_masks(views)).view(bool)


def legal_action(position: Position, move: object) -> int:
    """Return the action of a player's answer, or raise a ValueError that says what is wrong with it."""
    action = parse_move(move)
    view = position._view[0]
    if not is_legal(view, action):
        raise InputError(why_illegal(view, action))
    return action


def _replay(view: Record, moves: Any) -> None:
    """Play the public moves into a view that holds the final hand, checking that some deal could have led there."""
    if isinstance(moves, str):
        moves = [move for move in moves.replace(";", ",").split(",") if move.strip()]
    if not isinstance(moves, list | tuple) or len(moves) > MAX_MOVES:
        raise InputError(f"moves must be a list of at most {MAX_MOVES} moves, not {brief(moves)}")
    actions = np.empty(len(moves), np.uint8)
    for at, move in enumerate(moves):
        try:
            actions[at] = parse_move(move)
        except InputError as error:
            raise InputError(f"move {at + 1}: {error}") from None
    problem, number, at = replay_moves(view, actions)
    if problem:
        where = "" if at == NONE else f"move {at + 1}, {MOVES[actions[at]]!r}, is impossible: "
        raise InputError(where + describe_problem(problem, number, view["limit"]))
