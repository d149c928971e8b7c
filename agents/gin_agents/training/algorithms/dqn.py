"""stable-baselines3's DQN made masked, double, duelling and n-step, with an exploration coin for each table."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import BaseBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.save_util import load_from_pkl
from stable_baselines3.common.type_aliases import RolloutReturn
from stable_baselines3.common.utils import polyak_update
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.integrations.policies import GinQPolicy
from gin_agents.models.bot import q_values
from gin_agents.models.checkpoints import section, with_prefix
from gin_agents.models.networks import ACTIONS
from gin_agents.players.sampling import sample_actions
from gin_agents.training.algorithms.learner import Learner, Parts
from gin_agents.training.algorithms.tables import Inputs
from gin_env.game.player import draw_noise
from gin_env.io.errors import InputError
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


class DQNLearner(Learner, DQN):
    network_path, gives_q_values, plays_both_seats = "q_net.network", True, False
    tunable = ("exploration_schedule", "tau", "target_update_interval", "gradient_steps", "batch_size")
    fixed = (
        "train_freq",
        "learning_starts",
        "buffer_size",
        "n_steps",
        "exploration_initial_eps",
        "exploration_final_eps",
        "exploration_fraction",
    )
    _scheduled_rate = 0.0
    replay_buffer: "CompactReplay"  # type: ignore[assignment]

    def __init__(self, parts: Parts) -> None:
        config, settings, group = parts.config, parts.config.dqn, parts.group
        super().__init__(
            parts,
            policy=GinQPolicy,
            buffer_size=settings.replay_size,
            learning_starts=max(settings.warmup_steps, settings.n_step * config.tables * group.size),
            batch_size=settings.batch_size,
            train_freq=settings.rollout_steps,
            gradient_steps=max(
                round(settings.replay_ratio * settings.rollout_steps * config.tables / settings.batch_size), 1
            ),
            target_update_interval=max(settings.target_update_steps, config.tables * group.size),
            tau=settings.tau,
            exploration_initial_eps=settings.epsilon,
            exploration_final_eps=settings.final_epsilon,
            exploration_fraction=1.0,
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
        settings, hands, stride = self.config.dqn, 0, self.n_envs * self.group.size
        self.agree_on_settings()
        if self.has_callback and self.exploration_rate != self._scheduled_rate:  # SB3 too would overwrite it at once
            warnings.warn("a callback changed model.exploration_rate: set model.exploration_schedule", stacklevel=2)
        self.exploration_rate = self._scheduled_rate = self.now["exploration_schedule"]
        # A worker that joined on resume has an empty buffer. It fills the first rows off the run's count of steps.
        learns_next = self.num_timesteps + settings.rollout_steps * stride > self.learning_starts
        while learns_next and self.replay_buffer.size() + settings.rollout_steps <= settings.n_step:
            inputs, actions = self.tables.inputs, self.choose(self.tables.inputs, self.exploration_rate)
            self.replay_buffer.add(inputs, actions, *self.tables.step(actions)[1:3])
        for _step in range(settings.rollout_steps):
            inputs = self.tables.inputs
            warming_up = self.num_timesteps < self.learning_starts and not self.config.init
            actions = self.choose(inputs, 1.0 if warming_up else self._scheduled_rate)
            done = self.play(actions, callback, replay_buffer=self.replay_buffer, action_masks=inputs.masks)
            self.replay_buffer.add(inputs, actions, self.tables.seat_rewards[:, 0], done)
            hands += int(done.sum())
            if self.num_timesteps % self.now["target_update_interval"] < stride:
                polyak_update(self.q_net.parameters(), self.q_net_target.parameters(), self.now["tau"])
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
        self.agree_on_settings()
        steps = self.now["gradient_steps"]
        for _ in range(steps if steps >= 0 else self.config.dqn.rollout_steps * self.n_envs):
            batch = self.replay_buffer.draw(self.now["batch_size"], self.random)
            targets = self.targets(batch)
            output = self.forward(self._floats(batch.observations))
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

    def load_replay_buffer(self, path: Any, truncate_last_traj: bool = True) -> None:
        """The reverse of SB3's `save_replay_buffer`, whose file is a pickle."""
        stored, own = load_from_pkl(path), self.replay_buffer
        if not isinstance(stored, CompactReplay) or stored.shapes != own.shapes:
            raise InputError(f"{path} is not the replay buffer of a run with these tables, observation and replay_size")
        own.restore(stored.state())

    def state(self) -> dict[str, Tensor]:
        return with_prefix("target", self.q_net_target.state_dict()) | with_prefix("replay", self.replay_buffer.state())

    def restore(self, state: dict[str, Tensor]) -> None:
        self.q_net_target.load_state_dict(section("target", state))
        if replay := section("replay", state):
            self.replay_buffer.restore(replay)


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

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [array.shape for array in self.arrays.values()]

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
