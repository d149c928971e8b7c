"""This PPO has action masks, no discounting, and a critic that sees hidden features.

In self-play it learns from both seats, so advantages follow each seat's own decisions.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gin_agents.models.bot import masked
from gin_agents.models.networks import KNOCK, STOCK, NetworkOutput
from gin_agents.players.sampling import MOST_LEGAL, sample_actions
from gin_agents.training.learner import Hparams, Learner, linear_schedule
from gin_env.game.player import draw_noise
from gin_env.observations.critic import CRITIC
from gin_env.observations.draw_luck import DRAW_LUCK

_NEXT_CARD = CRITIC.blocks["hidden"].features.index("next_card_gain")
_LEAST_PRIORITY = 0.6  # against a mean importance of 1: even an obvious move teaches the critic


@dataclass(frozen=True)
class RolloutHparams(Hparams):
    n_epochs: int
    batch_size: int
    gae_lambda: float
    vf_coef: float


@dataclass(frozen=True)
class PPOHparams(RolloutHparams):
    clip_range: float
    ent_coef: float
    target_kl: float | None = None  # only a callback sets these two
    normalize_advantage: bool = True


class PPOLearner(Learner):
    def set_up(self) -> None:
        settings = self.settings
        self.uses_hidden_critic = getattr(settings, "hidden_critic", True)
        self.removes_luck = getattr(settings, "luck_adjusted", False)
        self.env.measures_luck = self.removes_luck
        self.rollout = Rollout(settings.rollout_steps, self.config.tables, self.env.encoding.size, self.compute.device)

    def scheduled_hparams(self, progress: float) -> Hparams:
        settings = self.config.ppo
        return PPOHparams(
            learning_rate=self.scheduled_learning_rate(progress),
            max_grad_norm=self.config.max_gradient_norm,
            n_epochs=settings.epochs,
            batch_size=settings.batch_size,
            gae_lambda=settings.gae_lambda,
            vf_coef=settings.value_weight,
            clip_range=settings.clip_range,
            ent_coef=linear_schedule(settings.entropy, settings.final_entropy, progress),
        )

    def evaluate(self, observations: Tensor, hidden: Tensor) -> tuple[NetworkOutput, Tensor]:
        """Give the network's output, and the critic's value, which advantages are measured from."""
        output = self.forward(observations)
        if not self.uses_hidden_critic:
            return output, output.value
        if self.removes_luck:  # foreseeing a draw would move its luck to an earlier step
            hidden = hidden.clone()
            hidden[:, _NEXT_CARD] = 0
        return output, self.hidden_value(output, hidden)

    @torch.no_grad()
    def play(self) -> None:
        rollout = self.rollout
        env = self.env
        for step in range(rollout.steps):
            self.play_step(step)
        rollout.seats[-1] = env.inputs.seats
        observations = self.compute.tensor(env.inputs.observations)
        _, last_values = self.evaluate(observations, self.compute.tensor(env.inputs.hidden))
        rollout.estimate_advantages(last_values.cpu().numpy(), self.hparams.gae_lambda)

    def play_step(self, step: int) -> None:
        rollout = self.rollout
        env = self.env
        rollout.observations[step] = torch.from_numpy(env.inputs.observations)
        rollout.hidden[step] = torch.from_numpy(env.inputs.hidden)
        rollout.seats[step] = env.inputs.seats

        output, values = self.evaluate(rollout.observations[step], rollout.hidden[step])
        noise = draw_noise(self.random, self.config.tables)
        sample = sample_actions(output.scores.cpu().numpy(), env.inputs.masks, noise, self.config.threads)
        rollout.legal_actions[step] = sample.options
        rollout.log_probs[step] = sample.log_probs
        rollout.values[step] = values.cpu().numpy()

        log_probs = torch.from_numpy(sample.log_probs)
        self.step_env(sample.actions, values=values[:, None], log_probs=log_probs, n_steps=step, rollout_buffer=rollout)
        rollout.rewards[step] = env.rewards
        rollout.done[step] = env.done
        if self.removes_luck:
            rollout.draw_luck[step] = env.draw_luck

    def learn(self) -> None:
        rollout = self.rollout
        advantages = rollout.advantages
        if self.hparams.normalize_advantage:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        # This is about the size of each decision's policy gradient. For most it is near 0, as the move was obvious.
        importance = np.abs(advantages) * -np.expm1(rollout.log_probs)
        for _ in range(self.hparams.n_epochs):
            rows, weights = draw_by_importance(importance, self.config.ppo.learned_share, self.random)
            arrays: list[np.ndarray] = [rollout.legal_actions, rollout.log_probs, advantages, rollout.returns, weights]
            for batch in self.batches([rollout.observations, rollout.hidden, *map(self.compute.tensor, arrays)], rows):
                if not self._update(*batch):
                    return

    def batches(self, columns: list[Tensor], rows: np.ndarray) -> Iterator[list[Tensor]]:
        """Go through these rows in a random order. Columns are (step, table, ...), and a row counts along both."""
        for batch in self.compute.tensor(self.random.permutation(rows)).split(self.hparams.batch_size):
            if len(batch) > 1:  # batch norm cannot learn from one row
                yield [column.flatten(0, 1).index_select(0, batch) for column in columns]

    def _update(
        self,
        observations: Tensor,
        hidden: Tensor,
        legal_actions: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
        weights: Tensor,
    ) -> bool:
        """Take one gradient step; or take none and give False, if the policy has already moved past `target_kl`."""
        hparams = self.hparams
        output, values = self.evaluate(observations, hidden)
        shares = weights / len(weights)  # so `x @ shares` is the weighted mean of x

        # These are (legal action, batch). The softmax is over the legal actions alone, and is faster with batch last.
        legal_actions = legal_actions.T.contiguous()
        logits = legal_scores(output.scores, legal_actions)
        log_probs = logits.log_softmax(0)
        probs = logits.softmax(0)
        entropy = -(probs * log_probs).sum(0) @ shares

        log_ratio = log_probs[0] - old_log_probs  # the action that was played is listed first
        ratio = log_ratio.exp()
        approx_kl = (log_ratio.detach().expm1() - log_ratio.detach()) @ shares
        if hparams.target_kl is not None:
            self.group.average(approx_kl)
            if approx_kl > 1.5 * hparams.target_kl:  # SB3's own allowance
                return False

        clipped_ratio = ratio.clamp(1 - hparams.clip_range, 1 + hparams.clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped_ratio) @ shares
        # The network's own value is trained beside the critic's, because it is the one that is exported.
        value_loss = (torch.stack([values, output.value]) - returns).square().mean(0) @ shares
        prediction_loss = self.auxiliary_loss(output, hidden, weights)
        knock_balance = _knock_balance(log_probs, legal_actions) @ shares
        exploration = entropy + self.config.ppo.knock_exploration * knock_balance
        loss = policy_loss + hparams.vf_coef * value_loss + prediction_loss - hparams.ent_coef * exploration

        self.optimizer_step(
            loss,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            entropy=entropy,
            approx_kl=approx_kl,
        )
        return True


def draw_by_importance(
    importance: np.ndarray, share: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a share of the rows. Returns them, and weights in the shape of `importance` that undo the favour shown.

    A weighted mean over the rows drawn is, on average, the plain mean over them all.
    """
    count = max(round(share * importance.size), 2)
    if count >= importance.size:
        return np.arange(importance.size), np.ones(importance.shape, np.float32)
    priority = importance.astype(float) / (importance.mean() + 1e-8) + _LEAST_PRIORITY
    for _ in range(4):  # drawing a row twice would teach nothing more, and each cut raises the others' chances
        priority = np.minimum(priority, priority.sum() / count)
    marks = (np.arange(count) + random.random()) / count * priority.sum()  # evenly spaced, from a random start
    rows = np.searchsorted(np.cumsum(priority)[:-1], marks)
    return rows, (priority.mean() / priority).astype(np.float32)


def legal_scores(scores: Tensor, legal_actions: Tensor) -> Tensor:
    """Pick from (batch, 107) scores by (legal action, batch) indices, which are padded with -1."""
    picked = scores.T.gather(0, legal_actions.clamp(min=0).long())
    return masked(picked, legal_actions >= 0)


def _knock_balance(log_probs: Tensor, legal_actions: Tensor) -> Tensor:
    """Average the log-chances of knocking and of playing on, for each row. One with no legal knock gets 0.

    The entropy bonus stops pulling on a move as its chance nears 0, so a policy could settle for good on never
    knocking, or on always knocking. This pulls hardest just there.
    """
    knocks = (legal_actions >= KNOCK) & (legal_actions < STOCK)
    both_choices = masked(log_probs, torch.stack([knocks, ~knocks])).logsumexp(1)
    return both_choices.mean(0) * knocks.any(0)


class Rollout:
    """A rollout is what was played since the last update.

    Arrays are (step, table), and the large ones stay on the device.
    """

    def __init__(self, steps: int, tables: int, observation_size: int, device: torch.device) -> None:
        self.steps = steps
        # numpy asks for huge pages, which makes a batch quicker to read.
        self.observations = torch.from_numpy(np.zeros((steps, tables, observation_size), np.float32)).to(device)
        self.hidden = torch.zeros(steps, tables, CRITIC.size, device=device)
        self.seats = np.zeros((steps + 1, tables), np.int64)  # who moved, and at the end who moves next
        self.legal_actions = np.zeros((steps, tables, MOST_LEGAL), np.int8)  # the one played, the others, and then -1
        self.log_probs = np.zeros((steps, tables), np.float32)
        self.values = np.zeros((steps, tables), np.float32)
        self.rewards = np.zeros((steps, tables, 2), np.float32)  # by seat; they come only as a hand ends
        self.done = np.zeros((steps, tables), bool)
        self.draw_luck = np.zeros((steps, tables, len(DRAW_LUCK)), np.float32)  # if luck is taken out
        self.advantages = np.zeros((steps, tables), np.float32)
        self.returns = np.zeros((steps, tables), np.float32)

    def estimate_advantages(self, last_values: np.ndarray, gae_lambda: float) -> None:
        luck = self._fit_luck(last_values) if self.draw_luck.any() else np.zeros_like(self.values)
        self.advantages = self._gae(last_values, luck, gae_lambda)
        self.returns = self.advantages + self.values

    def _fit_luck(self, last_values: np.ndarray) -> np.ndarray:
        """Give the part of each step's change in value that a linear fit to the measures of luck explains."""
        td_errors = self._gae(last_values, np.zeros_like(self.values), gae_lambda=0).ravel()
        measures = self.draw_luck.reshape(len(td_errors), -1)
        ridge = np.eye(measures.shape[1])
        coefficients = np.linalg.solve(measures.T @ measures + ridge, measures.T @ td_errors)
        return self.draw_luck @ coefficients

    def _gae(self, last_values: np.ndarray, luck: np.ndarray, gae_lambda: float) -> np.ndarray:
        """This is generalised advantage estimation, for each seat along its own decisions.

        `next_values` and `next_advantages` are (seat, table), and are those of that seat's next decision.
        """
        tables = np.arange(self.values.shape[1])
        # The game is zero-sum, so what is worth +1 to the mover is worth -1 to the other seat.
        movers_sign = np.where(self.seats[:, None] == [[0], [1]], 1.0, -1.0)  # (step, seat, table)
        advantages = np.empty_like(self.values)
        next_values = movers_sign[-1] * last_values
        next_advantages = np.zeros_like(next_values)
        for step in reversed(range(self.steps)):
            next_values = np.where(self.done[step], self.rewards[step].T, next_values)
            next_values -= movers_sign[step] * luck[step]
            next_advantages *= ~self.done[step]
            mover = (self.seats[step], tables)
            td_error = next_values[mover] - self.values[step]
            advantages[step] = td_error + gae_lambda * next_advantages[mover]
            next_values[mover] = self.values[step]
            next_advantages[mover] = advantages[step]
        return advantages
