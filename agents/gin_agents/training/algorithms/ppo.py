"""sb3-contrib's MaskablePPO, with its two inner loops rewritten over whole arrays and for a critic that sees more."""

from collections.abc import Iterator
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.distributed.team import Team
from gin_agents.integrations.policies import GinPolicy
from gin_agents.models.bot import masked, run_network
from gin_agents.models.compute import Compute
from gin_agents.models.networks import KNOCK, STOCK, Network, Output
from gin_agents.players.base import draw_noise
from gin_agents.training.algorithms.learner import Learner
from gin_agents.training.algorithms.rollout import Rollout
from gin_agents.training.algorithms.sampling import sample_actions
from gin_agents.training.algorithms.tables import TrainingTables
from gin_agents.training.config import TrainConfig
from gin_env.observations.critic import CRITIC

_NEXT_CARD = CRITIC.blocks["hidden"].features.index("next_card_gain")


class PPOLearner(Learner, MaskablePPO):
    rollout_buffer: Rollout  # type: ignore[assignment]

    def __init__(self, config: TrainConfig, tables: TrainingTables, compute: Compute, team: Team) -> None:
        settings = config.ppo
        super().__init__(
            config,
            tables,
            compute,
            team,
            policy=GinPolicy,
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            vf_coef=settings.value_weight,
            rollout_buffer_class=Rollout,
        )

    def _judge(self, observations: Tensor, hidden: Tensor) -> tuple[Output, Tensor]:
        """The network's output, and the value that advantages are measured from."""
        with self.compute.autocast():
            output = run_network(self.network, observations)
            if self.config.ppo.hidden_critic and isinstance(self.network, Network):
                if self.config.ppo.luck_adjusted:  # foreseeing a draw would move its luck to an earlier step
                    hidden = hidden.clone()
                    hidden[:, _NEXT_CARD] = 0
                return output, self.network.critic(output, hidden)
        return output, output.value

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        if not self.begin_rollout(callback):
            return False
        buffer, tables = self.rollout_buffer, self.tables
        for step in range(self.n_steps):
            observations, masks, hidden = tables.inputs
            buffer.observations[step], buffer.hidden[step] = torch.from_numpy(observations), torch.from_numpy(hidden)
            with torch.no_grad():
                output, values = self._judge(buffer.observations[step], buffer.hidden[step])
            noise = draw_noise(self.random, self.n_envs)
            sample = sample_actions(output.scores.cpu().numpy(), masks, noise, self.config.threads)
            buffer.options[step], buffer.log_probs[step] = sample
            buffer.values[step], buffer.seats[step] = values.cpu().numpy(), tables.simulator.to_move
            if self.config.ppo.luck_adjusted:
                buffer.surprises[step] = tables.simulator.draw_surprises() * (sample.actions == STOCK)[:, None]
            buffer.done[step] = self.play(sample.actions, callback)
            buffer.rewards[step] = tables.seat_rewards
        buffer.seats[-1] = tables.simulator.to_move
        with torch.no_grad():
            last_values = self._judge(*map(self.compute.tensor, (tables.inputs.observations, tables.inputs.hidden)))[1]
        buffer.estimate_advantages(last_values.cpu().numpy())
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        self.policy.set_training_mode(True)
        columns = self.rollout_buffer.columns()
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
        logits = masked(output.scores.T.gather(0, options.clamp(min=0).long()), options >= 0)
        log_probs, probs = logits.log_softmax(0), logits.softmax(0)
        entropy = -(probs * log_probs).sum() / len(observations)
        log_ratio = log_probs[0] - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        # The public value is trained too, because it is the one that is exported.
        value_loss = (mse_loss(values, returns) + mse_loss(output.value, returns)) / 2
        prediction_loss = self.auxiliary_loss(output, hidden)
        variety = entropy + settings.knock_exploration * _knock_balance(log_probs, options)
        bonus = self.scheduled(settings.entropy, settings.final_entropy) * variety
        self.descend(
            policy_loss + self.vf_coef * value_loss + prediction_loss - bonus,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            entropy=entropy,
            approx_kl=(ratio - 1 - log_ratio).mean(),
        )


def _knock_balance(log_probs: Tensor, options: Tensor) -> Tensor:
    """Where a knock is legal, the mean of the log-chances of knocking and of playing on.

    The entropy bonus stops pulling on a move as its chance nears 0, so a policy could settle for good on never
    knocking, or on always knocking. This pulls hardest just there.
    """
    knocks = (options >= KNOCK) & (options < STOCK)
    (rows,) = knocks.any(0).nonzero(as_tuple=True)
    chances, knocks = log_probs.index_select(1, rows), knocks.index_select(1, rows)
    return masked(chances, torch.stack([knocks, ~knocks])).logsumexp(1).sum() / (2 * options.shape[1])
