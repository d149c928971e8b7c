"""What every player offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gin_agents.failures import Failure
from gin_env.game.cards import MOVES
from gin_env.game.position import PositionLike, to_views

FAULT = -1  # the action of a player that failed to move; like any illegal one, it forfeits the hand


def draw_noise(random: np.random.Generator, count: int) -> np.ndarray:
    """Random words for the kernels, which use all 64 bits."""
    return random.integers(1 << 64, size=count, dtype=np.uint64).view(np.int64)


@dataclass(frozen=True)
class Fault:
    reason: str
    position: dict[str, Any]


class PlayerError(Failure):
    """An outside player moved illegally, crashed, printed rubbish or ran out of time."""


class Player(ABC):
    """A gin rummy player. `load_player` makes one; `close` it, or use `with`, to end any program behind it."""

    slow = False  # the arena hands slow players smaller batches
    source: Any = None  # what `load_player` was given, from which a worker can load it again
    faults = 0
    first_fault: Fault | None = None

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self._random = np.random.default_rng(seed)

    def move(self, position: PositionLike) -> str:
        return self.moves([position])[0]

    def moves(self, positions: Sequence[PositionLike]) -> list[str]:
        views = to_views(list(positions))
        noise = draw_noise(self._random, len(views))
        return [MOVES[action] for action in self._act_or_raise(views, noise)] if len(views) else []

    @abstractmethod
    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Internal fast path: an action for each of the engine's views, with one random word each as dice."""

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self.act_on_views(views, noise)

    def close(self) -> None:  # noqa: B027  most players hold nothing
        """Release what the player holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<player {self.name!r}>"
