"""A compact replay buffer with n-step returns."""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import BaseBuffer

from gin_agents.models.networks import ACTIONS
from gin_agents.training.algorithms.tables import Inputs
from gin_env.observations.critic import CRITIC


class Transitions(NamedTuple):
    observations: np.ndarray  # as bytes: 255 means 1
    masks: np.ndarray
    hidden: np.ndarray  # as bytes
    actions: np.ndarray
    returns: np.ndarray
    continues: np.ndarray  # whether the hand is still on after the n steps
    next_observations: np.ndarray
    next_masks: np.ndarray


def _as_bytes(values: np.ndarray) -> np.ndarray:
    return torch.from_numpy(values).mul(255).round_().byte().numpy()


class CompactReplay(BaseBuffer):
    """A ring of rows, one a step, with a column for each table. A step's successor is simply the next row.

    Built-in observations take a byte an entry, and masks a bit: an eighth of what SB3's buffer would use.
    """

    def __init__(
        self, size: int, observation_space: spaces.Space, action_space: spaces.Space, n_envs: int, n_step: int, **_: Any
    ) -> None:
        super().__init__(max(size // n_envs, n_step + 1), observation_space, action_space, "cpu", n_envs)
        self.n_step = n_step
        self._bounded = isinstance(observation_space, spaces.Box) and observation_space.is_bounded()
        shape = (self.buffer_size, n_envs)
        self.arrays: dict[str, np.ndarray] = {
            "observations": np.zeros((*shape, *self.obs_shape), np.uint8 if self._bounded else np.float32),
            "masks": np.zeros((*shape, -(-ACTIONS // 8)), np.uint8),
            "hidden": np.zeros((*shape, CRITIC.size), np.uint8),
            "actions": np.zeros(shape, np.uint8),
            "rewards": np.zeros(shape, np.float32),
            "done": np.zeros(shape, bool),
        }

    def add(self, inputs: Inputs, actions: np.ndarray, rewards: np.ndarray, done: np.ndarray) -> None:
        observations = _as_bytes(inputs.observations) if self._bounded else inputs.observations
        packed = (observations, np.packbits(inputs.masks, axis=1), _as_bytes(inputs.hidden))
        for array, values in zip(self.arrays.values(), (*packed, actions, rewards, done), strict=True):
            array[self.pos] = values
        self.pos = (self.pos + 1) % self.buffer_size
        self.full = self.full or self.pos == 0

    def draw(self, count: int, random: np.random.Generator) -> Transitions:
        """Random transitions, from those whose n successors are stored."""
        ages = random.integers(self.n_step + 1, self.size() + 1, count)
        return self._get_samples(
            (self.pos - ages) % self.buffer_size * self.n_envs + random.integers(self.n_envs, size=count)
        )

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> Any:
        def take(name: str, later: int = 0) -> np.ndarray:
            flat = self.arrays[name].reshape(-1, *self.arrays[name].shape[2:])
            values = flat.take((batch_inds + later * self.n_envs) % len(flat), axis=0)
            return np.unpackbits(values, axis=1, count=ACTIONS).view(bool) if name == "masks" else values

        returns, continues = np.zeros(len(batch_inds), np.float32), np.ones(len(batch_inds), bool)
        for later in range(self.n_step):
            returns += continues * take("rewards", later)
            continues &= ~take("done", later)
        now = (take("observations"), take("masks"), take("hidden"), take("actions").astype(np.int64))
        return Transitions(*now, returns, continues, take("observations", self.n_step), take("masks", self.n_step))

    def state(self) -> dict[str, torch.Tensor]:
        stored = {name: torch.from_numpy(array[: self.size()]) for name, array in self.arrays.items()}
        return stored | {"position": torch.tensor(self.pos)}

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        for name, array in self.arrays.items():
            array[: len(state[name])] = state[name].numpy()
        self.pos, self.full = int(state["position"]), len(state["done"]) == self.buffer_size
