"""What every player offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, final

import numpy as np

from gin_agents.failures import Failure
from gin_env import MOVES, Rules, Simulator
from gin_env.arguments import as_rows
from gin_env.envs.opponents import ask
from gin_env.events import Followers
from gin_env.game.position import PositionLike, legal_action, to_positions, to_views
from gin_env.simulator import Rows

FAULT = -1  # the action of a player that failed to move; like any illegal one, it forfeits the hand
_PASS = MOVES.index("pass")


def draw_noise(random: np.random.Generator, count: int) -> np.ndarray:
    """Random words for the kernels, which use all 64 bits."""
    return random.integers(1 << 64, size=count, dtype=np.uint64).view(np.int64)


@dataclass(frozen=True)
class Fault:
    reason: str
    position: dict[str, Any]


class PlayerError(Failure):
    """A player moved illegally, crashed, printed rubbish or ran out of time."""


class Player:
    """A gin rummy player. A subclass defines `move` or `moves`, and `observe(event)` too if it remembers.

    `load_player` makes one; `close` it, or use `with`, to end any program behind it.
    """

    slow = False  # the arena hands slow players smaller batches
    source: Any = None  # what `load_player` was given, from which a worker can load it again
    threads = 1
    most_tables: int | None = None  # that it can follow at once, if it remembers
    faults = 0
    first_fault: Fault | None = None

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if not any(map(cls._defines, ("move", "moves", "act_on_views"))):
            raise TypeError(f"{cls.__name__} must define move(position) or moves(positions)")
        return super().__new__(cls)

    def __init__(self, name: str | None = None, seed: int | None = None) -> None:
        if name is not None:
            self.name = name
        self._random = np.random.default_rng(seed)

    @classmethod
    def _defines(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(Player, method)

    @cached_property
    def name(self) -> str:
        return type(self).__name__

    @property
    def remembers(self) -> bool:
        return callable(getattr(self, "observe", None))

    @property
    def reads_positions(self) -> bool:
        """Whether its moves come from a subclass's own `move` or `moves`."""
        return not self._defines("act_on_views")

    def check_rules(self, rules: Rules) -> None:
        """Raises ValueError if the player cannot play under these."""

    def move(self, position: PositionLike) -> str:
        return self.moves(to_positions(to_views([position])))[0]

    def moves(self, positions: Sequence[PositionLike]) -> list[str]:
        """A move for each position; `pass` where the hand is over."""
        views = to_views(positions)
        if self.reads_positions:
            return ["pass" if each.phase == "over" else self.move(each) for each in to_positions(views)]
        return [MOVES[action] for action in self._act_where_due(views, draw_noise(self._random, len(views)), False)]

    @final
    def act(self, simulator: Simulator, rows: Rows = None, *, forfeit: bool = False) -> np.ndarray:
        """An action for the seat to move at each table, from what that seat may see.

        With `forfeit`, a fault of an outside player or a network gives an illegal action where it would have raised.
        """
        views, noise = simulator.views(rows)
        if not self.remembers:
            return self._act_where_due(views, noise, forfeit)
        seats, actions = simulator.to_move, np.full(len(views), _PASS)
        for at, row in enumerate(range(len(simulator)) if rows is None else as_rows(rows, len(simulator))):
            if views["my_turn"][at]:
                follower = self._followers.catch_up(self, simulator, row, int(seats[row]))
                (actions[at],) = follower._act_where_due(views[at : at + 1], noise[at : at + 1], forfeit)
                if actions[at] == FAULT and follower is not self:
                    self.faults, self.first_fault = self.faults + 1, self.first_fault or follower.first_fault
        return actions

    @final
    def watch(self, simulator: Simulator, rows: Rows, seat: int) -> None:
        """Show a player that remembers how the hands at these tables ended. Call it before they are dealt again."""
        if self.remembers:
            for row in range(len(simulator)) if rows is None else as_rows(rows, len(simulator)):
                self._followers.catch_up(self, simulator, row, seat)

    @cached_property
    def _followers(self) -> Followers:
        return Followers(self.most_tables)

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The built-in players' fast path: an action for each view of `Simulator.views`, given its random word."""
        positions = to_positions(views)
        answers = ask(self, positions)
        try:
            return np.array(list(map(legal_action, positions, answers)), np.int64)
        except ValueError as error:
            raise PlayerError(f"{self.name}: {error}") from None

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.act_on_views(views, noise)

    def _act_where_due(self, views: np.ndarray, noise: np.ndarray, forfeit: bool) -> np.ndarray:
        decide, due = self.act_on_views if forfeit else self._act_or_raise, views["my_turn"].nonzero()[0]
        if len(due) == len(views) > 0:
            return decide(views, noise)
        actions = np.full(len(views), _PASS)
        if len(due):
            actions[due] = decide(views.take(due), noise[due])
        return actions

    def _note_fault(self, reason: object, view: np.ndarray) -> None:
        self.faults += 1
        self.first_fault = self.first_fault or Fault(str(reason), to_positions(view)[0].to_dict())

    def close(self) -> None:
        """Release what the player holds."""
        for follower in self._followers.copies:
            follower.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<player {self.name!r}>"
