"""stable-baselines3's DQN made masked, double, duelling and n-step, with an exploration coin for each table."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutReturn
from stable_baselines3.common.utils import polyak_update
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.distributed.team import Team
from gin_agents.integrations.policies import GinQPolicy
from gin_agents.models.bot import q_values, run_network
from gin_agents.models.checkpoints import section, with_prefix
from gin_agents.models.compute import Compute
from gin_agents.players.base import draw_noise
from gin_agents.training.algorithms.learner import Learner
from gin_agents.training.algorithms.replay import CompactReplay, Transitions
from gin_agents.training.algorithms.sampling import sample_actions
from gin_agents.training.algorithms.tables import Inputs, TrainingTables
from gin_agents.training.config import TrainConfig


class DQNLearner(Learner, DQN):
    replay_buffer: CompactReplay  # type: ignore[assignment]

    def __init__(self, config: TrainConfig, tables: TrainingTables, compute: Compute, team: Team) -> None:
        settings = config.dqn
        super().__init__(
            config,
            tables,
            compute,
            team,
            policy=GinQPolicy,
            buffer_size=settings.replay_size,
            learning_starts=max(settings.warmup_steps, settings.n_step * config.tables * team.size),
            batch_size=settings.batch_size,
            train_freq=settings.rollout_steps,
            gradient_steps=max(
                round(settings.replay_ratio * settings.rollout_steps * config.tables / settings.batch_size), 1
            ),
            target_update_interval=max(settings.target_update_steps, config.tables * team.size),
            tau=settings.tau,
            replay_buffer_class=CompactReplay,
            replay_buffer_kwargs={"n_step": settings.n_step},
        )

    def take_new_weights(self) -> None:
        self.q_net_target.load_state_dict(self.q_net.state_dict())

    @torch.no_grad()
    def choose(self, inputs: Inputs, epsilon: float) -> np.ndarray:
        with self.compute.autocast():
            values = self.q_net(self.compute.tensor(inputs.observations), self.compute.tensor(inputs.masks))
        actions = values.cpu().numpy().argmax(1)
        explores = self.random.random(len(actions)) < epsilon
        masks = inputs.masks[explores]
        uniform = np.zeros(masks.shape, np.float32)
        actions[explores] = sample_actions(uniform, masks, draw_noise(self.random, len(masks))).actions
        return actions

    def predict(  # type: ignore[override]
        self,
        observation: np.ndarray,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        """DQN's own, or with `action_masks` the best legal action, as MaskablePPO takes them."""
        if action_masks is None:
            return super().predict(observation, state, episode_start, deterministic)
        return self.policy.predict(observation, state, action_masks=action_masks)  # type: ignore[call-arg]

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> RolloutReturn:
        if not self.begin_rollout(callback):
            return RolloutReturn(0, 0, continue_training=False)
        settings, hands, stride = self.config.dqn, 0, self.n_envs * self.team.size
        self.exploration_rate = self.scheduled(settings.epsilon, settings.final_epsilon)
        # A worker that joined on resume has an empty buffer. It fills the first rows off the run's count of steps.
        learns_next = self.num_timesteps + settings.rollout_steps * stride > self.learning_starts
        while learns_next and self.replay_buffer.size() + settings.rollout_steps <= settings.n_step:
            inputs, actions = self.tables.inputs, self.choose(self.tables.inputs, self.exploration_rate)
            self.replay_buffer.add(inputs, actions, *self.tables.step(actions)[1:3])
        for _step in range(settings.rollout_steps):
            inputs = self.tables.inputs
            warming_up = self.num_timesteps < self.learning_starts and not self.config.init
            actions = self.choose(inputs, 1.0 if warming_up else self.exploration_rate)
            done = self.play(actions, callback)
            self.replay_buffer.add(inputs, actions, self.tables.seat_rewards[:, 0], done)
            hands += int(done.sum())
            if self.num_timesteps % self.target_update_interval < stride:
                polyak_update(self.q_net.parameters(), self.q_net_target.parameters(), self.tau)
                polyak_update(self.batch_norm_stats, self.batch_norm_stats_target, 1.0)
        callback.on_rollout_end()
        return RolloutReturn(settings.rollout_steps * stride, hands, continue_training=True)

    def _floats(self, stored: np.ndarray) -> Tensor:
        return self.compute.tensor(stored).float().mul_(1 / 255 if stored.dtype == np.uint8 else 1)

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        """The online network picks among the legal actions, and the target network values its pick."""
        observations, masks = self._floats(batch.next_observations), self.compute.tensor(batch.next_masks)
        with self.compute.autocast():
            picks = self.q_net(observations, masks).argmax(1, keepdim=True)
            values = self.q_net_target(observations, masks).gather(1, picks)[:, 0]
        return self.compute.tensor(batch.returns) + values * self.compute.tensor(batch.continues)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self.policy.set_training_mode(True)
        for _ in range(gradient_steps):
            batch = self.replay_buffer.draw(batch_size, self.random)
            targets = self.targets(batch)
            with self.compute.autocast():
                output = run_network(self.network, self._floats(batch.observations))
            values = q_values(output, self.compute.tensor(batch.masks))
            # Squared error, not Huber: rewards are skewed, and it is their mean that counts.
            value_loss = mse_loss(values.gather(1, self.compute.tensor(batch.actions)[:, None])[:, 0], targets)
            prediction_loss = self.auxiliary_loss(output, self._floats(batch.hidden))
            self.descend(
                value_loss + prediction_loss,
                value_loss=value_loss,
                prediction_loss=prediction_loss,
                epsilon=self.exploration_rate,
            )

    def state(self) -> dict[str, Tensor]:
        return with_prefix("target", self.q_net_target.state_dict()) | with_prefix("replay", self.replay_buffer.state())

    def restore(self, state: dict[str, Tensor]) -> None:
        self.q_net_target.load_state_dict(section("target", state))
        if replay := section("replay", state):
            self.replay_buffer.restore(replay)
