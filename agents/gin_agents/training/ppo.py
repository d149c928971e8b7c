"""sb3-contrib's MaskablePPO, with its two inner loops rewritten over whole arrays and for a critic that sees more."""

import math
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.players.base import roll
from gin_agents.training.compute import Compute
from gin_agents.training.config import TrainConfig
from gin_agents.training.forks import choose_forks, play_forks
from gin_agents.training.learner import Learner
from gin_agents.training.networks import Network, Output, masked
from gin_agents.training.policies import GinPolicy
from gin_agents.training.practice import PracticeTables, Sight
from gin_agents.training.sampling import sample_actions
from gin_env.observations.critic import CRITIC


class Rollout(MaskableRolloutBuffer):
    """Allocated once, where SB3's is for every rollout, and with room for the hidden facts."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.action_masks = self.action_masks.astype(bool)
        self.actions = np.zeros((self.buffer_size, self.n_envs), np.int64)
        self.hidden = np.zeros((self.buffer_size, self.n_envs, CRITIC.size), np.float32)
        self.seats = np.zeros((self.buffer_size + 1, self.n_envs), np.int64)  # who moved, and who moves next
        self.done = np.zeros((self.buffer_size, self.n_envs), bool)
        self.pairs = np.zeros((self.buffer_size, self.n_envs, 2), np.int64)  # of a fork; equal where there is none
        self.gaps = np.zeros((self.buffer_size, self.n_envs), np.float32)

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

    def __init__(self, config: TrainConfig, network: Network, tables: PracticeTables, compute: Compute) -> None:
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

    def _assess(self, sight: Sight) -> tuple[np.ndarray, np.ndarray]:
        observations, hidden = self.compute.padded(sight.observations), self.compute.padded(sight.hidden)
        output, values = self._judge(observations, hidden)
        return output.scores[: len(sight.masks)].cpu().numpy(), values[: len(sight.masks)].cpu().numpy()

    @torch.no_grad()
    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        buffer, settings = self.rollout_buffer, self.config.ppo
        buffer.pairs[:], buffer.gaps[:] = 0, 0
        for step in range(self.n_steps):
            sight = self.sight
            scores, buffer.values[step] = self._assess(sight)
            actions, buffer.log_probs[step] = sample_actions(scores, sight.masks, roll(self.random, self.n_envs))
            buffer.observations[step], buffer.action_masks[step], buffer.hidden[step] = sight
            buffer.actions[step], buffer.seats[step] = actions, self.tables.to_move
            if settings.forks:
                rows, pairs = choose_forks(scores, sight.masks, math.ceil(settings.forks * self.n_envs), self.random)
                buffer.pairs[step, rows] = pairs
                buffer.gaps[step, rows] = play_forks(self.tables, rows, pairs, settings.fork_depth, self._assess)
            buffer.rewards[step], buffer.done[step] = self.play(actions)
        buffer.seats[-1] = self.tables.to_move
        buffer.estimate_advantages(self._assess(self.sight)[1])
        return True

    def train(self) -> None:
        buffer = self.rollout_buffer
        spread = buffer.advantages.std() + 1e-8
        advantages = (buffer.advantages - buffer.advantages.mean()) / spread
        arrays = [buffer.observations, buffer.action_masks, buffer.hidden, buffer.actions, buffer.log_probs]
        arrays += (advantages, buffer.returns, buffer.pairs, buffer.gaps / spread)
        columns = [self.compute.tensor(array).flatten(0, 1) for array in arrays]
        for _ in range(self.n_epochs):
            for rows in self.compute.tensor(self.random.permutation(len(columns[0]))).split(self.config.ppo.batch_size):
                self._update(*(column.index_select(0, rows) for column in columns))

    def _update(
        self,
        observations: Tensor,
        masks: Tensor,
        hidden: Tensor,
        actions: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
        pairs: Tensor,
        gaps: Tensor,
    ) -> None:
        settings = self.config.ppo
        output, values = self._judge(observations, hidden)
        logits = masked(output.scores, masks)
        log_probs, probs = logits.log_softmax(1), logits.softmax(1)
        entropy = -(probs * log_probs).sum() / len(actions)
        log_ratio = log_probs.gather(1, actions[:, None])[:, 0] - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        # The public value is trained too, because it is the one that is exported.
        value_loss = (mse_loss(values, returns) + mse_loss(output.value, returns)) / 2
        prediction_loss = self.optimiser.prediction_loss(output, hidden)
        temperature = self.scheduled(settings.entropy, settings.final_entropy)
        loss, metrics = policy_loss - temperature * entropy, {}
        if settings.forks:
            # The policy gradient with its entropy bonus, written over pairs of actions instead of single ones.
            first, second = output.scores.gather(1, pairs).unbind(1)
            fork_loss = (temperature / 2 * (first - second) ** 2 - gaps * (first - second)).mean()
            loss = loss.lerp(fork_loss, settings.fork_weight)
            metrics = {"fork_loss": fork_loss, "fork_noise": (gaps.square().mean() / settings.forks).sqrt()}
        self.descend(
            loss + self.vf_coef * value_loss + prediction_loss,
            settings.learning_rate,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            entropy=entropy,
            approx_kl=(ratio - 1 - log_ratio).mean(),
            **metrics,
        )
