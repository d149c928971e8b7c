"""This DQN is masked, double, duelling and n-step, and explores epsilon-greedily at each table."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.models.bot import q_values, run_network
from gin_agents.models.building import build_network
from gin_agents.models.checkpoints import section, with_prefix
from gin_agents.models.networks import ACTIONS
from gin_agents.players.sampling import sample_actions
from gin_agents.training.env import Inputs
from gin_agents.training.learner import Hparams, Learner, linear_schedule
from gin_env.game.player import draw_noise
from gin_env.observations.critic import CRITIC

_TARGET = "target/network."  # starts the names of the target network's weights in a checkpoint


@dataclass(frozen=True)
class DQNHparams(Hparams):
    exploration_rate: float
    tau: float
    target_update_interval: int
    gradient_steps: int  # -1 is one for each step played
    batch_size: int


class Transitions(NamedTuple):
    observations: np.ndarray  # as bytes: 255 means 1
    masks: np.ndarray
    hidden: np.ndarray  # as bytes
    actions: np.ndarray
    returns: np.ndarray
    continues: np.ndarray  # whether the hand is still on after the n steps
    next_observations: np.ndarray
    next_masks: np.ndarray


class DQNLearner(Learner):
    gives_q_values = True
    plays_both_seats = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        config = self.config
        encoding = self.env.encoding
        self.target = build_network(encoding, config.network, config.seed).to(self.compute.device).eval()
        self.replay = Replay(config.dqn.replay_size, config.tables, encoding.size, encoding.bounded, config.dqn.n_step)
        self.learning_starts = max(config.dqn.warmup_steps, config.dqn.n_step * self._all_tables)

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
            self.replay.add(inputs, actions, env.rewards[:, 0], env.done)
            if self.steps % self.hparams.target_update_interval < self._all_tables:
                self._update_target()

    def _catch_up_replay(self) -> None:
        """Fill the empty replay of a worker that joined on resume, without counting those steps."""
        settings = self.config.dqn
        env = self.env
        learns_next = self.steps + settings.rollout_steps * self._all_tables > self.learning_starts
        while learns_next and self.replay.size() + settings.rollout_steps <= settings.n_step:
            inputs = env.inputs
            actions = self.choose(inputs, self.hparams.exploration_rate)
            env.step(actions)
            self.replay.add(inputs, actions, env.rewards[:, 0], env.done)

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

    def take_new_weights(self) -> None:
        self.target.load_state_dict(self.network.state_dict())

    def state(self) -> dict[str, Tensor]:
        return self.target.state_dict(prefix=_TARGET) | with_prefix("replay", self.replay.state())

    def restore(self, state: dict[str, Tensor]) -> None:
        weights = {name.removeprefix(_TARGET): value for name, value in state.items() if name.startswith(_TARGET)}
        self.target.load_state_dict(weights)
        if replay := section("replay", state):
            self.replay.restore(replay)


def _as_bytes(values: np.ndarray) -> np.ndarray:
    return torch.from_numpy(values).mul(255).round_().byte().numpy()


class Replay:
    """The replay is a ring of rows, one a step, with a column for each table.

    A step's successor is simply the next row.

    Bounded observations take a byte an entry, and masks a bit: an eighth of what SB3's buffer would use.
    """

    def __init__(self, size: int, tables: int, observation_size: int, bounded: bool, n_step: int) -> None:
        self.rows = max(size // tables, n_step + 1)
        self.tables = tables
        self.n_step = n_step
        self.pos = 0  # the row that is written next
        self.full = False
        self._bounded = bounded
        shape = (self.rows, tables)
        mask_bytes = (ACTIONS + 7) // 8
        self.arrays: dict[str, np.ndarray] = {
            "observations": np.zeros((*shape, observation_size), np.uint8 if bounded else np.float32),
            "masks": np.zeros((*shape, mask_bytes), np.uint8),
            "hidden": np.zeros((*shape, CRITIC.size), np.uint8),
            "actions": np.zeros(shape, np.uint8),
            "rewards": np.zeros(shape, np.float32),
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
        arrays["actions"][row] = actions
        arrays["rewards"][row] = rewards
        arrays["done"][row] = done
        self.pos = (row + 1) % self.rows
        self.full = self.full or self.pos == 0

    def sample(self, count: int, random: np.random.Generator) -> Transitions:
        """Draw transitions at random, from those whose n successors are stored."""
        ages = random.integers(self.n_step + 1, self.size() + 1, count)
        rows = self.pos - ages
        tables = random.integers(self.tables, size=count)

        def take(name: str, steps_later: int = 0) -> np.ndarray:
            array = self.arrays[name]
            places = (rows + steps_later) % self.rows * self.tables + tables
            values = array.reshape(-1, *array.shape[2:]).take(places, axis=0)  # much quicker than two indices
            return np.unpackbits(values, axis=1, count=ACTIONS).view(bool) if name == "masks" else values

        returns = np.zeros(count, np.float32)
        continues = np.ones(count, bool)
        for later in range(self.n_step):
            returns += continues * take("rewards", later)
            continues &= ~take("done", later)
        return Transitions(
            observations=take("observations"),
            masks=take("masks"),
            hidden=take("hidden"),
            actions=take("actions").astype(np.int64),
            returns=returns,
            continues=continues,
            next_observations=take("observations", self.n_step),
            next_masks=take("masks", self.n_step),
        )

    def state(self) -> dict[str, Tensor]:
        stored = {name: torch.from_numpy(array[: self.size()]) for name, array in self.arrays.items()}
        return stored | {"position": torch.tensor(self.pos)}

    def restore(self, state: dict[str, Tensor]) -> None:
        for name, array in self.arrays.items():
            array[: len(state[name])] = state[name].numpy()
        self.pos = int(state["position"])
        self.full = len(state["done"]) == self.rows
