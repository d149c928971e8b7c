"""sb3-contrib's MaskablePPO, with its two inner loops rewritten over whole arrays and for a critic that sees more."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.integrations.policies import GinPolicy
from gin_agents.models.compute import Compute
from gin_agents.models.networks import Network, Output, masked
from gin_agents.players.base import draw_noise
from gin_agents.training.algorithms.learner import Learner
from gin_agents.training.algorithms.sampling import MOST_LEGAL, sample_actions
from gin_agents.training.algorithms.tables import TrainingTables
from gin_agents.training.runs.config import TrainConfig
from gin_env.engine.state import NONE
from gin_env.observations.critic import CRITIC


class Rollout(MaskableRolloutBuffer):
    """Allocated once, where SB3's is for every rollout, and with room for the hidden facts."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.actions, self.action_masks  # a sample's options hold both
        self.options = np.zeros((self.buffer_size, self.n_envs, MOST_LEGAL), np.int8)
        self.hidden = np.zeros((self.buffer_size, self.n_envs, CRITIC.size), np.float32)
        self.seats = np.zeros((self.buffer_size + 1, self.n_envs), np.int64)  # who moved, and who moves next
        self.done = np.zeros((self.buffer_size, self.n_envs), bool)

    def estimate_advantages(self, last_values: np.ndarray) -> None:
        """GAE along each seat's own decisions. Rewards are seat 0's, and come only as a hand ends."""
        signs, tables = np.array([[1], [-1]], np.float32), np.arange(self.n_envs)
        # The game is zero-sum, so the seat that is not about to move is worth the opposite.
        next_values, next_advantages = signs * last_values * (1 - 2 * self.seats[-1]), np.zeros((2, self.n_envs))
        for step in reversed(range(self.buffer_size)):
            next_values = np.where(self.done[step], signs * self.rewards[step], next_values)
            next_advantages *= ~self.done[step]
            mover = self.seats[step], tables
            self.advantages[step] = next_values[mover] - self.values[step] + self.gae_lambda * next_advantages[mover]
            next_values[mover], next_advantages[mover] = self.values[step], self.advantages[step]
        self.returns = self.advantages + self.values


class PPOLearner(Learner, MaskablePPO):
    rollout_buffer: Rollout

    def __init__(self, config: TrainConfig, network: Network, tables: TrainingTables, compute: Compute) -> None:
        settings = config.ppo
        super().__init__(
            config,
            network,
            tables,
            compute,
            policy=GinPolicy,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            rollout_buffer_class=Rollout,
        )
        self.policy.network = network

    def _judge(self, observations: Tensor, hidden: Tensor) -> tuple[Output, Tensor]:
        """The network's output, and the value that advantages are measured from."""
        with self.compute.autocast():
            output = self.network(observations)
            return output, self.network.critic(output, hidden) if self.config.ppo.hidden_critic else output.value

    @torch.no_grad()
    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        buffer, tensor = self.rollout_buffer, self.compute.tensor
        for step in range(self.n_steps):
            inputs = self.inputs
            output, values = self._judge(tensor(inputs.observations), tensor(inputs.hidden))
            sample = sample_actions(output.scores.cpu().numpy(), inputs.masks, draw_noise(self.random, self.n_envs))
            buffer.observations[step], buffer.hidden[step] = inputs.observations, inputs.hidden
            buffer.options[step], buffer.log_probs[step] = sample
            buffer.values[step], buffer.seats[step] = values.cpu().numpy(), self.tables.to_move
            buffer.rewards[step], buffer.done[step] = self.play(sample.actions)
        buffer.seats[-1] = self.tables.to_move
        _, last_values = self._judge(tensor(self.inputs.observations), tensor(self.inputs.hidden))
        buffer.estimate_advantages(last_values.cpu().numpy())
        return True

    def train(self) -> None:
        buffer = self.rollout_buffer
        advantages = (buffer.advantages - buffer.advantages.mean()) / (buffer.advantages.std() + 1e-8)
        arrays = (buffer.observations, buffer.hidden, buffer.options, buffer.log_probs, advantages, buffer.returns)
        columns = [self.compute.tensor(array) for array in arrays]
        for _ in range(self.n_epochs):
            for batch in self._batches(columns):
                self._update(*batch)

    def _batches(self, columns: list[Tensor]) -> Iterator[list[Tensor]]:
        size = self.config.ppo.batch_size
        if size == self.n_envs:  # one step at every table is as well mixed as a shuffle, and needs no copy
            for step in self.random.permutation(self.n_steps):
                yield [column[step] for column in columns]
        else:
            for rows in self.compute.tensor(self.random.permutation(self.n_steps * self.n_envs)).split(size):
                yield [column.flatten(0, 1).index_select(0, rows) for column in columns]

    def _update(
        self,
        observations: Tensor,
        hidden: Tensor,
        options: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> None:
        settings = self.config.ppo
        output, values = self._judge(observations, hidden)
        options = options.T.contiguous()  # the softmax then runs along the batch, over a fifth of the scores
        logits = masked(output.scores.T.gather(0, options.clamp(min=0).long()), options != NONE)
        log_probs, probs = logits.log_softmax(0), logits.softmax(0)
        entropy = -(probs * log_probs).sum() / len(observations)
        log_ratio = log_probs[0] - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        # The public value is trained too, because it is the one that is exported.
        value_loss = (mse_loss(values, returns) + mse_loss(output.value, returns)) / 2
        prediction_loss = self.optimiser.prediction_loss(output, hidden)
        bonus = self.scheduled(settings.entropy, settings.final_entropy) * entropy
        self.descend(
            policy_loss + self.vf_coef * value_loss + prediction_loss - bonus,
            settings.learning_rate,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            entropy=entropy,
            approx_kl=(ratio - 1 - log_ratio).mean(),
        )
