"""A position: all that one seat knows, as text that any program can read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from gin_env.arguments import flag, known_keys, whole_number
from gin_env.engine import view as seat
from gin_env.engine.checks import PROBLEMS, move_problem, replay_moves
from gin_env.engine.state import (
    ACTIONS,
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
from gin_env.engine.sure_wins import keep_sure_wins_in
from gin_env.errors import brief, nearest
from gin_env.game.cards import (
    CARDS,
    MOVES,
    from_flags,
    names,
    parse_card,
    parse_cards,
    parse_move,
    refuse_numbers,
    to_bits,
)
from gin_env.game.rules import Rules, as_rules, pack_rules, unpack_rules
from gin_env.io.text import parse_json

_KEYS = ("rules", "score", "dealer", "upcard", "moves", "hand")
_PHASES = {OFFER: "offer", FORCED_DRAW: "forced draw", DRAW: "draw", DISCARD: "discard", HAND_OVER: "over"}
NO_MOVES = (
    "the position has no 'moves'. List both players' moves in this hand, from the non-dealer's first: they give the "
    'top discard, the pile and the stock. For example: "moves": ["pass", "pass", "stock", "discard 9C", "stock"]'
)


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
        given = {str(key).strip().lower() for key in data}
        if "moves" not in given and given & {"hand", "top_discard"} and not nearest("moves", given):
            raise ValueError(NO_MOVES)
        data = known_keys("position key", data, _KEYS)
        if missing := [key for key in _KEYS[2:] if key not in data]:
            raise ValueError(f"the position has no {' and no '.join(map(repr, missing))}")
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

    @classmethod
    def from_json(cls, text: str) -> "Position":
        """`from_dict` for JSON text, in which cards and moves must be written out, not numbered."""
        data = parse_json(text)
        if isinstance(data, dict):
            refuse_numbers(data, "upcard", "hand", "moves")
        return cls.from_dict(data)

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
        """`offer`, `forced draw`, `draw` or `discard`; at a finished table, `over`."""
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


PositionLike: TypeAlias = Position | Mapping[str, Any]


def to_views(positions: Iterable[PositionLike] | np.ndarray) -> np.ndarray:
    """The engine's views of these positions. Views pass as they are."""
    if isinstance(positions, np.ndarray) and positions.dtype == VIEW and positions.ndim == 1:
        return positions
    if isinstance(positions, Mapping | str) or not isinstance(positions, Iterable):
        raise ValueError(f"expected a list of positions, not {brief(positions)}")
    checked = (each if isinstance(each, Position) else Position.from_dict(each) for each in positions)
    return np.frombuffer(bytearray().join([each._view.tobytes() for each in checked]), VIEW)


def to_positions(views: np.ndarray) -> list[Position]:
    return [Position(views[row : row + 1].copy()) for row in range(len(views))]


def legal_masks(views: np.ndarray, sure_wins: bool = False) -> np.ndarray:
    masks = np.empty((len(views), ACTIONS), np.int8)
    seat.write_masks(views, masks)
    if sure_wins:
        keep_sure_wins_in(views, masks)
    return masks


def action_masks(positions: Iterable[PositionLike], *, sure_wins: bool = False) -> np.ndarray:
    """(n, 107) booleans: the legal actions. With `sure_wins`, a position that has a sure win allows nothing else."""
    return legal_masks(to_views(positions), flag("sure_wins", sure_wins)).view(bool)


def parse_score(score: Any, rules: Rules) -> tuple[int, int]:
    if not isinstance(score, list | tuple) or len(score) != 2:
        raise ValueError(f"score must be two numbers, not {brief(score)}")
    first, second = (whole_number("a score in a running match", s, 0, rules.winning_score - 1) for s in score)
    return first, second


def why_illegal(view: Record, action: int) -> str:
    """The message for a move that the seat may not make."""
    if not 0 <= action < ACTIONS:
        return f"illegal action {action}: actions are 0 to {ACTIONS - 1}"
    return f"illegal move {MOVES[action]!r}: {_describe(view, *move_problem(view, int(action)))}"


def legal_action(position: Position, move: object) -> int:
    """The action of a player's answer, or a ValueError that says what is wrong with it."""
    action, view = parse_move(move), position._view[0]
    if not seat.is_legal(view, action):
        raise ValueError(why_illegal(view, action))
    return action


def _describe(view: Record, problem: int, number: int) -> str:
    return PROBLEMS[problem].format(card=CARDS[number % len(CARDS)], number=number, limit=view["limit"])


def _replay(view: Record, moves: Any) -> None:
    """Play the public moves into a view that holds the final hand, checking that some deal could have led there."""
    if isinstance(moves, str):
        moves = [move for move in moves.replace(";", ",").split(",") if move.strip()]
    if not isinstance(moves, list | tuple) or len(moves) > MAX_MOVES:
        raise ValueError(f"moves must be a list of at most {MAX_MOVES} moves, not {brief(moves)}")
    actions = np.empty(len(moves), np.uint8)
    for at, move in enumerate(moves):
        try:
            actions[at] = parse_move(move)
        except ValueError as error:
            raise ValueError(f"move {at + 1}: {error}") from None
    problem, number, at = replay_moves(view, actions)
    if problem:
        where = "" if at == NONE else f"move {at + 1}, {MOVES[actions[at]]!r}, is impossible: "
        raise ValueError(where + _describe(view, problem, number))


def opponent_bits(views: np.ndarray, hands: Any) -> np.ndarray:
    """A hand for the opponent of each view, once it is known to fit what that seat has seen."""
    if isinstance(hands, np.ndarray) and hands.dtype == bool and hands.shape[1:] == (len(CARDS),):
        bits = from_flags(hands)
    elif isinstance(hands, list | tuple | np.ndarray):
        bits = np.array([to_bits(parse_cards(hand, "an opponent's hand")) for hand in hands], np.int64)
    else:
        raise ValueError(f"opponent_hands must be a list of hands or an (n, 52) boolean array, not {brief(hands)}")
    if len(bits) != len(views):
        raise ValueError(f"expected {len(views)} opponent hands, one for each position, not {len(bits)}")
    for cards, problem in (
        (bits & (views["hand"] | views["pile"]), "is in the mover's hand or in the pile"),
        (views["known"][:, OPPONENT] & ~bits, "was taken by the opponent, so it must be there"),
    ):
        for table in np.flatnonzero(cards):
            raise ValueError(f"the opponent's hand at table {table} is impossible: {names(cards[table])[0]} {problem}")
    for table in np.flatnonzero(np.bitwise_count(bits) != 10):
        raise ValueError(f"the opponent's hand at table {table} must have 10 cards, not {int(bits[table]).bit_count()}")
    return bits
