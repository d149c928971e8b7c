"""PPO: sb3-contrib's MaskablePPO, with its two inner loops rewritten over whole arrays and for a critic that sees more.

SB3's `learn` calls `collect_rollouts` and `train` in turn.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import BaseBuffer
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.integrations.policies import GinPolicy
from gin_agents.models.bot import masked
from gin_agents.models.networks import KNOCK, STOCK, NetworkOutput
from gin_agents.players.sampling import MOST_LEGAL, sample_actions
from gin_agents.training.algorithms.learner import Learner, Parts
from gin_agents.training.config import PPOConfig
from gin_env.game.player import draw_noise
from gin_env.observations.critic import CRITIC
from gin_env.observations.surprises import SURPRISES

_NEXT_CARD = CRITIC.blocks["hidden"].features.index("next_card_gain")


class PPOLearner(Learner, MaskablePPO):
    tunable: ClassVar[tuple[str, ...]] = (
        "n_epochs",
        "batch_size",
        "gae_lambda",
        "clip_range",
        "ent_coef",
        "vf_coef",
        "target_kl",
        "normalize_advantage",
    )
    fixed: ClassVar[tuple[str, ...]] = ("n_steps", "clip_range_vf")
    rollout_buffer: "Rollout"  # type: ignore[assignment]

    def __init__(self, parts: Parts, settings: PPOConfig | None = None) -> None:
        self.settings = settings = settings or parts.config.ppo
        self._scheduled_entropy = settings.entropy
        super().__init__(
            parts,
            policy=GinPolicy,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            vf_coef=settings.value_weight,
            rollout_buffer_class=Rollout,
        )
        if settings.luck_adjusted:
            self.tables.opponent_surprises = np.zeros((self.n_envs, len(SURPRISES)), np.float32)

    def follow_schedules(self) -> None:
        if self.ent_coef is self._scheduled_entropy:  # or else a callback has taken it over
            first, last = self.settings.entropy, self.settings.final_entropy
            self.ent_coef = self._scheduled_entropy = first + (last - first) * self.progress

    def judge(self, observations: Tensor, hidden: Tensor) -> tuple[NetworkOutput, Tensor]:
        """The network's output, and the value that advantages are measured from."""
        output = self.forward(observations)
        if self.settings.luck_adjusted:  # foreseeing a draw would move its luck to an earlier step
            hidden = hidden.clone()
            hidden[:, _NEXT_CARD] = 0
        return output, self.hidden_value(output, hidden) if self.settings.hidden_critic else output.value

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        if not self.begin_rollout(callback):
            return False
        buffer, tables = self.rollout_buffer, self.tables
        for step in range(buffer.buffer_size):
            self.play_step(step, callback)
        buffer.seats[-1] = tables.simulator.to_move
        with torch.no_grad():
            last_values = self.judge(*map(self.compute.tensor, (tables.inputs.observations, tables.inputs.hidden)))[1]
        self.agree_on_settings()
        buffer.gae_lambda = self.now["gae_lambda"]
        buffer.estimate_advantages(last_values.cpu().numpy())
        callback.on_rollout_end()
        return True

    def play_step(self, step: int, callback: BaseCallback) -> None:
        buffer, tables, (observations, masks, hidden) = self.rollout_buffer, self.tables, self.tables.inputs
        buffer.observations[step], buffer.hidden[step] = torch.from_numpy(observations), torch.from_numpy(hidden)
        with torch.no_grad():
            output, values = self.judge(buffer.observations[step], buffer.hidden[step])
        noise = draw_noise(self.random, self.n_envs)
        sample = sample_actions(output.scores.cpu().numpy(), masks, noise, self.config.threads)
        buffer.options[step], buffer.log_probs[step] = sample
        buffer.values[step], buffer.seats[step] = values.cpu().numpy(), tables.simulator.to_move
        if self.settings.luck_adjusted:
            buffer.surprises[step] = tables.simulator.draw_surprises() * (sample.actions == STOCK)[:, None]
        for_callbacks = {
            "values": values[:, None],
            "log_probs": torch.from_numpy(sample.log_probs),
            "action_masks": masks,
        }
        buffer.done[step] = self.play(sample.actions, callback, n_steps=step, rollout_buffer=buffer, **for_callbacks)
        buffer.rewards[step] = tables.seat_rewards
        if tables.opponent_surprises is not None:
            buffer.surprises[step] -= tables.opponent_surprises

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self.agree_on_settings()
        columns = self.rollout_buffer.columns(self.now["normalize_advantage"])
        for _ in range(self.now["n_epochs"]):
            for batch in self.batches(columns):
                if not self._update(*batch):
                    return

    def batches(self, columns: list[Tensor]) -> Iterator[list[Tensor]]:
        size, steps = self.now["batch_size"], self.rollout_buffer.buffer_size
        if size == self.n_envs:  # one step at every table is as well mixed as a shuffle, and needs no copy
            for step in self.random.permutation(steps):
                yield [column[step] for column in columns]
        else:
            for rows in self.compute.tensor(self.random.permutation(steps * self.n_envs)).split(size):
                if len(rows) > 1:  # batch norm cannot learn from one row
                    yield [column.flatten(0, 1).index_select(0, rows) for column in columns]

    def _update(
        self,
        observations: Tensor,
        hidden: Tensor,
        options: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> bool:
        """One gradient step; or none and False, if the policy has already moved past `target_kl`."""
        output, values = self.judge(observations, hidden)
        options = options.T.contiguous()  # the softmax then runs along the batch, over a fifth of the scores
        logits = legal_scores(output.scores, options)
        log_probs, probs = logits.log_softmax(0), logits.softmax(0)
        entropy = -(probs * log_probs).sum() / len(observations)
        log_ratio = log_probs[0] - old_log_probs
        ratio, approx_kl = log_ratio.exp(), (log_ratio.detach().expm1() - log_ratio.detach()).mean()
        if self.now["target_kl"] is not None:
            self.group.average([approx_kl])
            if approx_kl > 1.5 * self.now["target_kl"]:  # SB3's own allowance
                return False
        clipped = ratio.clamp(1 - self.now["clip_range"], 1 + self.now["clip_range"])
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        # The public value is trained too, because it is the one that is exported.
        value_loss = (mse_loss(values, returns) + mse_loss(output.value, returns)) / 2
        prediction_loss = self.auxiliary_loss(output, hidden)
        bonus = self.now["ent_coef"] * (entropy + self.settings.knock_exploration * _knock_balance(log_probs, options))
        self.descend(
            policy_loss + self.now["vf_coef"] * value_loss + prediction_loss - bonus,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            entropy=entropy,
            approx_kl=approx_kl,
        )
        return True


def legal_scores(scores: Tensor, options: Tensor) -> Tensor:
    """(option, batch), from the scores of all the actions and the (option, batch) legal ones."""
    return masked(scores.T.gather(0, options.clamp(min=0).long()), options >= 0)


def _knock_balance(log_probs: Tensor, options: Tensor) -> Tensor:
    """Where a knock is legal, the mean of the log-chances of knocking and of playing on.

    The entropy bonus stops pulling on a move as its chance nears 0, so a policy could settle for good on never
    knocking, or on always knocking. This pulls hardest just there.
    """
    knocks = (options >= KNOCK) & (options < STOCK)
    (rows,) = knocks.any(0).nonzero(as_tuple=True)
    chances, knocks = log_probs.index_select(1, rows), knocks.index_select(1, rows)
    return masked(chances, torch.stack([knocks, ~knocks])).logsumexp(1).sum() / (2 * options.shape[1])


class Rollout(BaseBuffer):
    """What was played since the last update, and its advantages.

    It is allocated once, unlike SB3's. Arrays are (step, table), and the large ones stay on the device.
    """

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

    def columns(self, standardise: bool = True) -> list[Tensor]:
        """What an update reads."""
        advantages = (
            (self.advantages - self.advantages.mean()) / (self.advantages.std() + 1e-8)
            if standardise
            else self.advantages
        )
        arrays = (self.options, self.log_probs, advantages, self.returns)
        return [self.observations, self.hidden, *(self.to_torch(array, copy=False) for array in arrays)]

    def _get_samples(self, batch_inds: np.ndarray, env: Any = None) -> Any:
        return [column.flatten(0, 1)[batch_inds] for column in self.columns()]
