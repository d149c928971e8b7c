"""PPO's rollout: what was played since the last update, and its advantages."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import BaseBuffer

from gin_agents.training.algorithms.sampling import MOST_LEGAL
from gin_env.observations.critic import CRITIC
from gin_env.observations.surprises import SURPRISES


class Rollout(BaseBuffer):
    """Allocated once, unlike SB3's. Arrays are (step, table), and the large ones stay on the device."""

    def __init__(
        self,
        steps: int,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        device: Any,
        gae_lambda: float,
        n_envs: int = 1,
        **_: Any,
    ) -> None:
        super().__init__(steps, observation_space, action_space, device, n_envs)
        self.gae_lambda, shape = gae_lambda, (steps, n_envs)
        self.observations = torch.zeros(*shape, *self.obs_shape, device=self.device)
        self.hidden = torch.zeros(*shape, CRITIC.size, device=self.device)
        self.options = np.zeros((*shape, MOST_LEGAL), np.int8)  # the action played, and then the other legal ones
        self.log_probs, self.values, self.advantages = np.zeros((3, *shape), np.float32)
        self.rewards = np.zeros((*shape, 2), np.float32)  # by seat; they come only as a hand ends
        self.seats = np.zeros((steps + 1, n_envs), np.int64)  # who moved, and who moves next
        self.done = np.zeros(shape, bool)
        self.surprises = np.zeros((*shape, len(SURPRISES)), np.float32)  # of draws from the stock, if luck is taken out

    def estimate_advantages(self, last_values: np.ndarray) -> None:
        """With the luck of each draw taken out, as far as a linear fit of the values' jumps to its surprises goes."""
        luck = np.zeros_like(self.values)
        if self.surprises.any():
            jumps, surprises = self._gae(last_values, luck, 0).ravel(), self.surprises.reshape(luck.size, -1)
            ridge = np.eye(len(SURPRISES))
            luck = self.surprises @ np.linalg.solve(surprises.T @ surprises + ridge, surprises.T @ jumps)
        self.advantages = self._gae(last_values, luck, self.gae_lambda)
        self.returns = self.advantages + self.values

    def _gae(self, last_values: np.ndarray, luck: np.ndarray, gae_lambda: float) -> np.ndarray:
        """Along each seat's own decisions. A step's `luck` is taken from its mover, and given to the other seat."""
        advantages = np.empty_like(self.values)
        signs, tables = np.array([[1], [-1]], np.float32), np.arange(self.n_envs)
        # The game is zero-sum, so the seat that is not about to move is worth the opposite.
        next_values, next_advantages = signs * last_values * (1 - 2 * self.seats[-1]), np.zeros((2, self.n_envs))
        for step in reversed(range(self.buffer_size)):
            next_values = np.where(self.done[step], self.rewards[step].T, next_values)
            next_advantages *= ~self.done[step]
            next_values -= signs * luck[step] * (1 - 2 * self.seats[step])
            mover = self.seats[step], tables
            advantages[step] = next_values[mover] - self.values[step] + gae_lambda * next_advantages[mover]
            next_values[mover], next_advantages[mover] = self.values[step], advantages[step]
        return advantages

    def columns(self) -> list[torch.Tensor]:
        """What an update reads, with the advantages standardised."""
        advantages = (self.advantages - self.advantages.mean()) / (self.advantages.std() + 1e-8)
        arrays = (self.options, self.log_probs, advantages, self.returns)
        return [self.observations, self.hidden, *(self.to_torch(array, copy=False) for array in arrays)]

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> Any:
        return [column.flatten(0, 1)[batch_inds] for column in self.columns()]
