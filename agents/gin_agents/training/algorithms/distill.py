"""Distillation: the student plays, and learns what its teacher makes of the positions that it reaches.

It plays as PPO does, and trains the same critic, so PPO can go on from its weights.
"""

from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.models.networks import ACTIONS
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT
from gin_agents.players.scoring import ScoringPlayer
from gin_agents.training.algorithms.learner import Parts
from gin_agents.training.algorithms.ppo import PPOLearner, legal_scores
from gin_agents.training.config import PPOConfig
from gin_env.game.player import FAULT
from gin_env.game.views import bot_masks

_OTHER_MOVES = 6.0  # a teacher without scores puts its move this far ahead, so that PPO can still try the rest


class DistillLearner(PPOLearner):
    tunable = ("n_epochs", "batch_size", "gae_lambda", "vf_coef")
    fixed = ("n_steps", "clip_range", "clip_range_vf", "ent_coef", "target_kl", "normalize_advantage")

    def __init__(self, parts: Parts) -> None:
        own, self.teacher = parts.config.distill, parts.players[parts.config.teacher or ""]
        super().__init__(
            parts,
            PPOConfig(
                rollout_steps=own.rollout_steps,
                batch_size=own.batch_size,
                epochs=own.epochs,
                value_weight=own.value_weight,
            ),
        )
        self._has_values = isinstance(self.teacher, ScoringPlayer) and self.teacher.has_values
        self._scores = np.zeros((own.rollout_steps, self.n_envs, ACTIONS), np.float32)
        self._values, self._answered = np.zeros((2, own.rollout_steps, self.n_envs), np.float32)

    def follow_schedules(self) -> None:
        """It has no entropy bonus."""

    def play_step(self, step: int, callback: BaseCallback) -> None:
        simulator, teacher = self.tables.simulator, self.teacher
        if isinstance(teacher, ScoringPlayer):
            scores, values = self._assess(teacher)
            self._scores[step] = np.maximum(
                scores / (teacher.temperature * self.config.distill.temperature), ILLEGAL_SCORE
            )
            self._values[step], self._answered[step] = values / POINTS_PER_UNIT, True
        else:
            actions = teacher.act(simulator, forfeit=True)
            self._scores[step], self._answered[step] = (
                _OTHER_MOVES * (np.arange(ACTIONS) == actions[:, None]),
                actions != FAULT,
            )
        super().play_step(step, callback)

    def _assess(self, teacher: ScoringPlayer) -> tuple[np.ndarray, np.ndarray]:
        views = self.tables.simulator.views()[0]
        if teacher.encoding != self.tables.encoding or self.config.single_snapshots:  # it always has the history
            return teacher.assess(views)
        return teacher.run(self.tables.inputs.observations, bot_masks(views, teacher.sure_wins).view(bool))

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self.agree_on_settings()
        observations, hidden, options, _, _, returns = self.rollout_buffer.columns()
        values = self.compute.tensor(self._values) if self._has_values else returns
        columns = [
            observations,
            hidden,
            options,
            returns,
            values,
            *map(self.compute.tensor, (self._scores, self._answered)),
        ]
        for _ in range(self.now["n_epochs"]):
            for batch in self.batches(columns):
                self._imitate(*batch)

    def _imitate(
        self,
        observations: Tensor,
        hidden: Tensor,
        options: Tensor,
        returns: Tensor,
        values: Tensor,
        scores: Tensor,
        answered: Tensor,
    ) -> None:
        (output, critics_values), options = self.judge(observations, hidden), options.T.contiguous()
        own, taught = legal_scores(output.scores, options).log_softmax(0), legal_scores(scores, options).log_softmax(0)
        policy_loss = ((taught.exp() * (taught - own)).sum(0) * answered).mean()
        value_loss = mse_loss(output.value, values)
        # The critic learns only what the hidden cards add, so that the student's own results leave its value alone.
        critic_loss = mse_loss(critics_values - output.value + output.value.detach(), returns) / 4
        prediction_loss = self.auxiliary_loss(output, hidden)
        self.descend(
            policy_loss + self.now["vf_coef"] * (value_loss + critic_loss) + prediction_loss,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            agreement=(own.argmax(0) == taught.argmax(0)).float().mean(),
        )

    def describe_weights(self) -> dict[str, Any]:
        """Its values are in its teacher's units."""
        units = {"plays_for_match": getattr(self.teacher, "plays_for_match", False)} if self._has_values else {}
        return super().describe_weights() | units

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_scores", "_values", "_answered"]
