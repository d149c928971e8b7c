"""A player answers positions with moves. `PlayerBase` is what the package calls, and `Player` what users subclass."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Self, final

import numpy as np

from gin_env.engine.state import PASS
from gin_env.game.events import Listeners
from gin_env.game.simulator import Rows, Simulator
from gin_env.io.arguments import as_rows
from gin_env.io.errors import Failure, InputError
from gin_env.positions.cards import MOVES
from gin_env.positions.position import (
    Position,
    PositionLike,
    as_position,
    as_positions,
    legal_action,
    to_positions,
    to_views,
)
from gin_env.positions.rules import Rules
from gin_env.positions.throwing_back import safe_move
from gin_env.positions.views import have_a_move

FAULT = -1  # the action of a player that failed to move; like any illegal one, it forfeits the hand


def draw_noise(random: np.random.Generator, count: int) -> np.ndarray:
    """Return random words for the kernels, which use all 64 bits."""
    return random.integers(1 << 64, size=count, dtype=np.uint64).view(np.int64)


@dataclass(frozen=True)
class Fault:
    """A fault says why a player failed to move, and in which position."""

    reason: str
    position: dict[str, Any]


class PlayerError(Failure):
    """A player moved illegally, crashed, printed rubbish or ran out of time."""


class IllegalAnswerError(PlayerError, InputError):
    """The user's own player, where nothing guards it, gave a move that is not legal."""


class NoAnswerError(PlayerError):
    """The service behind a player did not answer. That is no move, so it is neither priced nor made to forfeit."""


class Loaded(NamedTuple):
    """This is what `load_player` was given and what it found, so that a worker can load the same player."""

    name: str | os.PathLike[str]
    seed: int | None
    move_seconds: float
    files_fingerprint: str  # of the files that its name leads to
    fingerprint: str  # of those, and of whatever else its moves follow from


class Decisions(NamedTuple):
    actions: np.ndarray
    faults: Mapping[int, PlayerError] = MappingProxyType({})  # by row, where the action means nothing


def is_player(player: Any) -> bool:
    return not isinstance(player, type) and any(callable(getattr(player, name, None)) for name in ("move", "moves"))


def answers_of(player: Any, positions: list[Position]) -> list[Any]:
    """Return the answers of a user's object, unchecked, and in one batch if it has `moves`."""
    if not callable(getattr(player, "moves", None)):
        return [player.move(position) for position in positions]
    answers = list(player.moves(positions))
    if len(answers) != len(positions):
        raise InputError(f"moves() gave {len(answers)} moves for {len(positions)} positions")
    return answers


class PlayerBase:
    """This is what the arena, the environments and the trainer ask of a player, and is internal."""

    name: str
    slow = False  # the arena hands slow players smaller batches
    loaded: Loaded | None = None
    is_users_code = False  # so it may keep what it is shown
    compiled_baseline: str | None = None  # its name for `Simulator.autoplay`, if it has one
    samples = False  # it draws its moves, so two of it on the same deal should not draw alike
    threads = 1
    most_tables: int | None = None  # that it can follow at once, if it remembers
    faults = 0
    first_fault: Fault | None = None
    _rethinks_its_draws = True  # it may be asked about positions that never arose

    @property
    def remembers(self) -> bool:
        """Tell whether it follows events, through `observe`."""
        return callable(getattr(self, "observe", None))

    @property
    def reads_positions(self) -> bool:
        """Tell whether its moves come from a subclass's own `move` or `moves`."""
        return not overrides(type(self), "decide_views")

    def check_rules(self, rules: Rules) -> None:
        """Raise ValueError if the player cannot play under these rules."""

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        """A built-in player defines this method alone. Each view has a move to make, and comes with a random word.

        This one serves a user's subclass, whose mistakes are raised.
        """
        positions = to_positions(views)
        answers = answers_of(self, positions)
        try:
            return Decisions(np.array(list(map(legal_action, positions, answers)), np.int64))
        except InputError as error:
            reason = error if "illegal" in str(error) else f"illegal move: {error}"
            raise IllegalAnswerError(f"{self.name} made an {reason}") from None

    def _ask(
        self, views: np.ndarray, noise: np.ndarray, forfeit: bool, instance: "PlayerBase | None" = None
    ) -> np.ndarray:
        """The answer is `pass` where there is no move to make.

        A fault is raised, or with `forfeit` counted and given as FAULT.
        """
        actions = np.full(len(views), PASS)
        due = have_a_move(views).nonzero()[0]
        if len(due) < len(views):
            views = views.take(due)
            noise = noise[due]
        if len(due):
            actions[due], faults = (instance or self).decide_views(views, noise)
            for row, error in faults.items():
                if not forfeit or isinstance(error, NoAnswerError):
                    raise error
                actions[due[row]] = FAULT
                self.faults += 1
                self.first_fault = self.first_fault or Fault(
                    str(error), to_positions(views[row : row + 1])[0].to_dict()
                )
        return actions


class Player(PlayerBase):
    """A player chooses moves. A subclass defines `move` or `moves`, and `observe(event)` too if it remembers.

    `load_player` makes one; `close` it, or use `with`, to end any program behind it.
    """

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if not overrides(cls, "move", "moves", "decide_views"):
            raise TypeError(f"{cls.__name__} must define move(position) or moves(positions)")
        return super().__new__(cls)

    def __init__(self, name: str | None = None, seed: int | None = None) -> None:
        if name is not None:
            self.name = name
        self._random = np.random.default_rng(seed)

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        """Return what results call it."""
        return type(self).__name__

    def reseed(self, seed: int | Sequence[int]) -> None:
        """Fix the random choices of `move` and `moves` from here on."""
        self._random = np.random.default_rng(seed)

    def move(self, position: PositionLike) -> str:
        """Return its move in a position or a snapshot, such as `"discard QH"`."""
        return self.moves([as_position(position)])[0]

    def moves(self, positions: Sequence[PositionLike]) -> list[str]:
        """Return a move for each position, or `pass` where the hand is over."""
        given: Any = positions if isinstance(positions, np.ndarray) else as_positions(positions)
        views = to_views(given)
        if self.reads_positions:
            return ["pass" if each.phase == "over" else self.move(each) for each in to_positions(views)]
        moves = self._first_choices(views)
        if not self._rethinks_its_draws or isinstance(given, np.ndarray):
            return moves

        def first_choice(position: Position) -> str:
            return self._first_choices(to_views([position]))[0]

        return [safe_move(position, move, first_choice) for position, move in zip(given, moves, strict=True)]

    def _first_choices(self, views: np.ndarray) -> list[str]:
        return [MOVES[action] for action in self._ask(views, draw_noise(self._random, len(views)), forfeit=False)]

    @final
    def act(self, simulator: Simulator, rows: Rows = None, *, forfeit: bool = False, stream: int = 0) -> np.ndarray:
        """Return an action for the seat to move at each table, from what that seat may see.

        With `forfeit`, a fault of an outside player or a network gives an illegal action where it would have raised.
        A `sampled:` player draws other moves from the same deal for each `stream`.
        """
        views, noise = simulator.views(rows)
        if stream and self.samples:
            noise ^= draw_noise(np.random.default_rng(stream), 1)
        if not self.remembers:
            return self._ask(views, noise, forfeit)
        seats = simulator.to_move
        actions = np.full(len(views), PASS)
        numbers = _numbers(simulator, rows)
        for at in have_a_move(views).nonzero()[0]:
            listener = self._listeners.catch_up(self, simulator, numbers[at], int(seats[numbers[at]]))
            (actions[at],) = self._ask(views[at : at + 1], noise[at : at + 1], forfeit, listener)
        return actions

    @final
    def watch(self, simulator: Simulator, rows: Rows, seat: int) -> None:
        """Show a player that remembers how the hands at these tables ended. Call it before they are dealt again."""
        for row in _numbers(simulator, rows) if self.remembers else ():
            self._listeners.catch_up(self, simulator, row, seat)

    @cached_property
    def _listeners(self) -> Listeners:
        return Listeners(self.most_tables)

    def close(self) -> None:
        """Release what the player holds."""
        for listener in self._listeners.copies:
            listener.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<player {self.name!r}>"


def overrides(kind: type, *methods: str) -> bool:
    """Tell whether a subclass has its own version of any of these."""
    return any(getattr(kind, method) is not getattr(Player, method) for method in methods)


def _numbers(simulator: Simulator, rows: Rows) -> list[int]:
    return list(range(len(simulator))) if rows is None else as_rows(rows, len(simulator)).tolist()
