"""This DQN is masked, double, duelling and n-step, and explores epsilon-greedily at each table.

In self-play it learns from both seats, so a transition follows one seat's own decisions.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.models.bot import q_values, run_network
from gin_agents.models.checkpoints import section, with_prefix
from gin_agents.players.sampling import sample_actions
from gin_agents.training.env import Inputs
from gin_agents.training.learner import Hparams, Learner, linear_schedule
from gin_agents.training.replay import Replay, Transitions
from gin_env.game.player import draw_noise


@dataclass(frozen=True)
class DQNHparams(Hparams):
    exploration_rate: float
    tau: float
    target_update_interval: int
    gradient_steps: int  # -1 is one for each step played
    batch_size: int


class DQNLearner(Learner):
    gives_q_values = True

    def set_up(self) -> None:
        settings = self.settings
        self.target = self.extra_network("target")
        self.replay = Replay(settings.replay_size, self.config.tables, self.env.encoding, settings.n_step)
        self.learning_starts = max(settings.warmup_steps, self.replay.horizon * self._all_tables)

    @property
    def _all_tables(self) -> int:
        """Each step of the environment adds this many to `steps`."""
        return self.config.tables * self.group.size

    def scheduled_hparams(self, progress: float) -> Hparams:
        settings = self.config.dqn
        samples = settings.replay_ratio * settings.rollout_steps * self.config.tables
        return DQNHparams(
            learning_rate=self.scheduled_learning_rate(progress),
            max_grad_norm=self.config.max_gradient_norm,
            exploration_rate=linear_schedule(settings.epsilon, settings.final_epsilon, progress),
            tau=settings.tau,
            target_update_interval=max(settings.target_update_steps, self._all_tables),
            gradient_steps=max(round(samples / settings.batch_size), 1),
            batch_size=settings.batch_size,
        )

    def play(self) -> None:
        env = self.env
        self._catch_up_replay()
        for _ in range(self.config.dqn.rollout_steps):
            inputs = env.inputs
            is_warming_up = self.steps < self.learning_starts and not self.config.init
            actions = self.choose(inputs, epsilon=1.0 if is_warming_up else self.hparams.exploration_rate)
            self.step_env(actions, replay_buffer=self.replay)
            self.replay.add(inputs, actions, env.rewards, env.done)
            if self.steps % self.hparams.target_update_interval < self._all_tables:
                self._update_target()

    def _catch_up_replay(self) -> None:
        """Fill a replay that a resume left empty, without counting those steps."""
        settings = self.config.dqn
        env = self.env
        learns_next = self.steps + settings.rollout_steps * self._all_tables > self.learning_starts
        while learns_next and self.replay.size() + settings.rollout_steps <= self.replay.horizon:
            inputs = env.inputs
            actions = self.choose(inputs, self.hparams.exploration_rate)
            env.step(actions)
            self.replay.add(inputs, actions, env.rewards, env.done)

    @torch.no_grad()
    def choose(self, inputs: Inputs, epsilon: float) -> np.ndarray:
        observations = self.compute.tensor(inputs.observations)
        values = self._q_values(self.network, observations, self.compute.tensor(inputs.masks))
        actions = values.cpu().numpy().argmax(1)
        explores = self.random.random(len(actions)) < epsilon
        masks = inputs.masks[explores]
        equal_scores = np.zeros(masks.shape, np.float32)
        actions[explores] = sample_actions(equal_scores, masks, draw_noise(self.random, len(masks))).actions
        return actions

    def _q_values(self, network: torch.nn.Module, observations: Tensor, masks: Tensor) -> Tensor:
        with self.compute.autocast():
            return q_values(run_network(network, observations), masks)

    @torch.no_grad()
    def _update_target(self) -> None:
        for target, online in zip(self.target.parameters(), self.network.parameters(), strict=True):
            target.lerp_(online, self.hparams.tau)
        for target_buffer, online_buffer in zip(self.target.buffers(), self.network.buffers(), strict=True):
            target_buffer.copy_(online_buffer)  # such as batch norm's statistics

    def learn(self) -> None:
        if self.steps <= self.learning_starts:
            return
        steps_played = self.config.dqn.rollout_steps * self.config.tables
        for _ in range(self.hparams.gradient_steps if self.hparams.gradient_steps >= 0 else steps_played):
            self._update(self.replay.sample(self.hparams.batch_size, self.random))

    def _update(self, batch: Transitions) -> None:
        targets = self.targets(batch)
        output = self.forward(self._floats(batch.observations))
        values = q_values(output, self.compute.tensor(batch.masks))
        played_values = values.gather(1, self.compute.tensor(batch.actions)[:, None])[:, 0]
        # Not Huber's loss: rewards are skewed, and it is their mean that counts.
        value_loss = mse_loss(played_values, targets)
        prediction_loss = self.auxiliary_loss(output, self._floats(batch.hidden))
        self.optimizer_step(value_loss + prediction_loss, value_loss=value_loss, prediction_loss=prediction_loss)
        self.metrics["epsilon"].append(self.hparams.exploration_rate)

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        """The online network picks among the legal actions, and the target network values its pick."""
        observations = self._floats(batch.next_observations)
        masks = self.compute.tensor(batch.next_masks)
        picks = self._q_values(self.network, observations, masks).argmax(1, keepdim=True)
        next_values = self._q_values(self.target, observations, masks).gather(1, picks)[:, 0]
        return self.compute.tensor(batch.returns) + next_values * self.compute.tensor(batch.continues)

    def _floats(self, stored: np.ndarray) -> Tensor:
        return self.compute.tensor(stored).float().mul_(1 / 255 if stored.dtype == np.uint8 else 1)

    def state(self) -> dict[str, Tensor]:
        return with_prefix("replay", self.replay.state())

    def restore(self, state: dict[str, Tensor]) -> None:
        if replay := section("replay", state):
            self.replay.restore(replay)
