"""DQN's replay is a ring of rows, one a step, with a column for each table.

Bounded observations take a byte an entry, and masks a bit: an eighth of what SB3's buffer would use.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gin_agents.models.networks import ACTIONS
from gin_agents.training.env import Inputs
from gin_env.observations import Encoding
from gin_env.observations.critic import CRITIC


class Transitions(NamedTuple):
    """Each goes from a seat's decision to its nth decision after that."""

    observations: np.ndarray  # as bytes: 255 means 1
    masks: np.ndarray
    hidden: np.ndarray  # as bytes
    actions: np.ndarray
    returns: np.ndarray
    continues: np.ndarray  # whether the hand is still on by then
    next_observations: np.ndarray
    next_masks: np.ndarray


def _as_bytes(values: np.ndarray) -> np.ndarray:
    return torch.from_numpy(values).mul(255).round_().byte().numpy()


class Replay:
    def __init__(self, size: int, tables: int, encoding: Encoding, n_step: int) -> None:
        self.n_step = n_step
        # The most rows that a transition spans. The other seat makes up to two moves before each turn of this one's.
        self.horizon = n_step + 2 * ((n_step + 1) // 2)
        self.rows = max(size // tables, self.horizon + 1)
        self.tables = tables
        self.pos = 0  # the row that is written next
        self.full = False
        self._bounded = encoding.bounded
        shape = (self.rows, tables)
        mask_bytes = (ACTIONS + 7) // 8
        self.arrays: dict[str, np.ndarray] = {
            "observations": np.zeros((*shape, encoding.size), np.uint8 if encoding.bounded else np.float32),
            "masks": np.zeros((*shape, mask_bytes), np.uint8),
            "hidden": np.zeros((*shape, CRITIC.size), np.uint8),
            "seats": np.zeros(shape, np.uint8),
            "actions": np.zeros(shape, np.uint8),
            "rewards": np.zeros(shape, np.float32),  # seat 0's
            "second_rewards": np.zeros(shape, np.float32),
            "done": np.zeros(shape, bool),
        }

    def size(self) -> int:
        """Count the rows that are filled."""
        return self.rows if self.full else self.pos

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [array.shape for array in self.arrays.values()]

    def add(self, inputs: Inputs, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> None:
        arrays = self.arrays
        row = self.pos
        arrays["observations"][row] = _as_bytes(inputs.observations) if self._bounded else inputs.observations
        arrays["masks"][row] = np.packbits(inputs.masks, axis=1)
        arrays["hidden"][row] = _as_bytes(inputs.hidden)
        arrays["seats"][row] = inputs.seats
        arrays["actions"][row] = actions
        arrays["rewards"][row] = rewards[:, 0]
        arrays["second_rewards"][row] = rewards[:, 1]
        arrays["done"][row] = done
        self.pos = (row + 1) % self.rows
        self.full = self.full or self.pos == 0

    def _take(self, name: str, places: np.ndarray) -> np.ndarray:
        array = self.arrays[name]
        values = array.reshape(-1, *array.shape[2:]).take(places, axis=0)  # much quicker than two indices
        return np.unpackbits(values, axis=1, count=ACTIONS).view(bool) if name == "masks" else values

    def sample(self, count: int, random: np.random.Generator) -> Transitions:
        """Draw transitions at random, from those whose whole horizon is stored."""
        rows = self.pos - random.integers(self.horizon + 1, self.size() + 1, count)
        tables = random.integers(self.tables, size=count)
        # These are (rows later, transition).
        places = (rows + np.arange(self.horizon + 1)[:, None]) % self.rows * self.tables + tables
        seats = self._take("seats", places)
        done = self._take("done", places)
        is_own = seats == seats[0]
        is_before_the_next = is_own.cumsum(0) <= self.n_step
        is_on_the_way = is_before_the_next & (done.cumsum(0) == done)  # and in the same hand

        rewards = np.where(seats[0], self._take("second_rewards", places), self._take("rewards", places))
        first = places[0]
        following = places[is_before_the_next.sum(0).clip(max=self.horizon), np.arange(count)]
        return Transitions(
            observations=self._take("observations", first),
            masks=self._take("masks", first),
            hidden=self._take("hidden", first),
            actions=self._take("actions", first).astype(np.int64),
            returns=(rewards * is_on_the_way).sum(0),
            continues=~(done & is_on_the_way).any(0),
            next_observations=self._take("observations", following),
            next_masks=self._take("masks", following),
        )

    def state(self) -> dict[str, Tensor]:
        stored = {name: torch.from_numpy(array[: self.size()]) for name, array in self.arrays.items()}
        return stored | {"position": torch.tensor(self.pos)}

    def restore(self, state: dict[str, Tensor]) -> None:
        """An older checkpoint has only seat 0's decisions, which the zeros in the other arrays say."""
        filled = len(state["done"])
        position = int(state["position"])
        self.full = filled == self.rows
        self.pos = position if self.full else filled
        for name in self.arrays.keys() & state.keys():
            stored = state[name].numpy()
            self.arrays[name][:filled] = stored if self.full else np.roll(stored, -position, axis=0)
