"""In distillation the student plays, and learns what its teacher makes of the positions that it reaches.

It plays as PPO does, and trains the same critic, so PPO can go on from its weights.
"""

from typing import Any

import numpy as np
from torch import Tensor
from torch.nn.functional import mse_loss

from gin_agents.models.networks import ACTIONS
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT
from gin_agents.players.scoring import ScoringPlayer
from gin_agents.training.learner import Hparams
from gin_agents.training.ppo import PPOLearner, RolloutHparams, legal_scores
from gin_env.game.player import FAULT
from gin_env.positions.views import bot_masks

_GAE_LAMBDA = 0.6
_OTHER_MOVES = 6.0  # a teacher without scores puts its move this far ahead, so that PPO can still try the rest


class DistillLearner(PPOLearner):
    def set_up(self) -> None:
        super().set_up()
        self.teacher = self.players[self.config.teacher or ""]
        self._teaches_values = isinstance(self.teacher, ScoringPlayer) and self.teacher.has_values
        shape = (self.rollout.steps, self.config.tables)
        self._teachers_logits = np.zeros((*shape, ACTIONS), np.float32)
        self._teachers_values = np.zeros(shape, np.float32)
        self._answered = np.zeros(shape, np.float32)

    def scheduled_hparams(self, progress: float) -> Hparams:
        settings = self.config.distill
        return RolloutHparams(
            learning_rate=self.scheduled_learning_rate(progress),
            max_grad_norm=self.config.max_gradient_norm,
            n_epochs=settings.epochs,
            batch_size=settings.batch_size,
            gae_lambda=_GAE_LAMBDA,
            vf_coef=settings.value_weight,
        )

    def play_step(self, step: int) -> None:
        teacher = self.teacher
        if isinstance(teacher, ScoringPlayer):
            scores, values = self._assess(teacher)
            temperature = teacher.temperature * self.config.distill.temperature
            self._teachers_logits[step] = np.maximum(scores / temperature, ILLEGAL_SCORE)
            self._teachers_values[step] = values / POINTS_PER_UNIT
            self._answered[step] = True
        else:
            actions = teacher.act(self.env.simulator, forfeit=True)
            self._teachers_logits[step] = _OTHER_MOVES * (np.arange(ACTIONS) == actions[:, None])
            self._answered[step] = actions != FAULT
        super().play_step(step)

    def _assess(self, teacher: ScoringPlayer) -> tuple[np.ndarray, np.ndarray]:
        views, _ = self.env.simulator.views()
        if teacher.encoding != self.env.encoding or self.config.single_snapshots:  # it always has the history
            return teacher.assess(views)
        return teacher.run(self.env.inputs.observations, bot_masks(views, teacher.sure_wins).view(bool))

    def learn(self) -> None:
        rollout = self.rollout
        value_targets = self._teachers_values if self._teaches_values else rollout.returns
        arrays: list[np.ndarray] = [
            rollout.legal_actions,
            rollout.returns,
            value_targets,
            self._teachers_logits,
            self._answered,
        ]
        columns = [rollout.observations, rollout.hidden, *map(self.compute.tensor, arrays)]
        for _ in range(self.hparams.n_epochs):
            for batch in self.batches(columns, np.arange(rollout.values.size)):
                self._imitate(*batch)

    def _imitate(
        self,
        observations: Tensor,
        hidden: Tensor,
        legal_actions: Tensor,
        returns: Tensor,
        value_targets: Tensor,
        teachers_logits: Tensor,
        answered: Tensor,
    ) -> None:
        output, critics_values = self.evaluate(observations, hidden)
        legal_actions = legal_actions.T.contiguous()
        log_probs = legal_scores(output.scores, legal_actions).log_softmax(0)
        teachers_log_probs = legal_scores(teachers_logits, legal_actions).log_softmax(0)

        kl_divergence = (teachers_log_probs.exp() * (teachers_log_probs - log_probs)).sum(0)
        policy_loss = (kl_divergence * answered).mean()
        value_loss = mse_loss(output.value, value_targets)
        # The critic learns only what the hidden cards add, so that the student's own results leave its value alone.
        critic_loss = mse_loss(critics_values - output.value + output.value.detach(), returns) / 4
        prediction_loss = self.auxiliary_loss(output, hidden)
        loss = policy_loss + self.hparams.vf_coef * (value_loss + critic_loss) + prediction_loss

        self.optimizer_step(
            loss,
            policy_loss=policy_loss,
            value_loss=value_loss,
            prediction_loss=prediction_loss,
            agreement=(log_probs.argmax(0) == teachers_log_probs.argmax(0)).float().mean(),
        )

    def describe_weights(self) -> dict[str, Any]:
        """Its values are in its teacher's units."""
        units = {"plays_for_match": getattr(self.teacher, "plays_for_match", False)} if self._teaches_values else {}
        return super().describe_weights() | units
