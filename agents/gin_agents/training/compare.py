"""This learner compares its close moves on the real cards, and learns from every one of them.

PPO hears only of the move that it played, and a trained policy almost never plays its second choice. Here each close
move gets a short playout, by the teacher and the oracle, on a copy of the table. The network sees none of that. It
learns to make the gaps between its scores the gaps between those results.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gin_agents.models.bot import masked
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT
from gin_agents.players.scoring import best_actions
from gin_agents.search.playouts import EQUITY, POINTS, play_on
from gin_agents.search.rivals import MOST_ENTRANTS, POINTS_PER_GAP, entrants_of
from gin_agents.training.learner import Hparams, Learner
from gin_agents.training.ppo import legal_scores

_REACH = 1.25  # a rival is close if it seems worse by no more than so many deviations of its true gap
_SHARE_OF_THE_CLEAR = 0.1  # of the rivals that are not close, so that the network cannot drift there unseen
_FOCUS = 2.0  # a move that seems so many points worse counts e times less, as its exact worth matters less


@dataclass(frozen=True)
class CompareHparams(Hparams):
    batch_size: int
    vf_coef: float


class Comparisons(NamedTuple):
    """Each field is an array over decisions."""

    observations: np.ndarray
    hidden: np.ndarray
    actions: np.ndarray  # the one played, and then its rivals, with -1 for none
    results: np.ndarray  # of each action, in points
    chances: np.ndarray  # that such a decision is compared at all
    deviations: np.ndarray  # of the true gaps at such a decision


class CompareLearner(Learner):
    def set_up(self) -> None:
        self.teacher = self.players[self.config.teacher or ""]
        self.rollout: list[Comparisons] = []

    def scheduled_hparams(self, progress: float) -> Hparams:
        return CompareHparams(
            learning_rate=self.scheduled_learning_rate(progress),
            max_grad_norm=self.config.max_gradient_norm,
            batch_size=self.settings.batch_size,
            vf_coef=self.settings.value_weight,
        )

    @torch.no_grad()
    def play(self) -> None:
        self.rollout.clear()
        for step in range(self.settings.rollout_steps):
            inputs = self.env.inputs
            scores = self.forward(self.compute.tensor(inputs.observations)).scores.cpu().numpy()
            scores = np.where(inputs.masks, scores, np.float32(ILLEGAL_SCORE))
            usual = best_actions(scores)
            self.rollout.append(self._compare(scores, usual))
            self.step_env(usual, n_steps=step)

    def _compare(self, scores: np.ndarray, usual: np.ndarray) -> Comparisons:
        simulator = self.env.simulator
        entrants = entrants_of(simulator.views()[0], scores, 1.0, usual)
        is_entered = np.arange(MOST_ENTRANTS) < entrants["count"][:, None]
        worths = POINTS_PER_GAP * np.take_along_axis(scores, entrants["actions"], 1)
        is_close = is_entered & (worths[:, :1] - worths <= _REACH * entrants["priors"][..., 1])
        has_close_rival = is_close[:, 1:].any(axis=1)
        is_explored = self.random.random(len(usual)) < _SHARE_OF_THE_CLEAR
        is_explored[self.random.integers(len(usual))] = True  # so that there is always something to learn from
        rows = np.flatnonzero(has_close_rival | is_explored)

        entrants = entrants[rows]
        is_entered = np.where(is_explored[:, None], is_entered, is_close)[rows]
        origins = rows.repeat(is_entered.sum(axis=1))
        horizons = np.full(len(origins), self.settings.horizon)
        played = play_on(self.teacher, simulator.clone(origins), entrants["actions"][is_entered], horizons, origins)
        results = np.zeros(is_entered.shape, np.float32)
        results[is_entered] = played[EQUITY if self.config.objective == "match" else POINTS]
        return Comparisons(
            observations=self.env.inputs.observations[rows],
            hidden=self.env.inputs.hidden[rows],
            actions=np.where(is_entered, entrants["actions"], -1),
            results=results,
            chances=np.where(has_close_rival[rows], 1, _SHARE_OF_THE_CLEAR).astype(np.float32),
            deviations=np.maximum(entrants["priors"][:, 1, 1], 1).astype(np.float32),
        )

    def learn(self) -> None:
        columns = [self.compute.tensor(np.concatenate(each)) for each in zip(*self.rollout, strict=True)]
        # Workers must take equally many steps, so the batches are counted in the decisions played.
        batches = -(-self.settings.rollout_steps * self.config.tables // self.hparams.batch_size)
        order = self.random.permutation(len(columns[0]))
        for rows in np.array_split(np.resize(order, max(len(order), 2 * batches)), batches):
            self._update(*(column.index_select(0, self.compute.tensor(rows)) for column in columns))

    def _update(
        self,
        observations: Tensor,
        hidden: Tensor,
        actions: Tensor,
        results: Tensor,
        chances: Tensor,
        deviations: Tensor,
    ) -> None:
        output = self.forward(observations)
        is_entered = actions.T >= 0
        expected = POINTS_PER_GAP * legal_scores(output.scores, actions.T) * is_entered  # (action, batch)
        attention = masked(expected.detach() / _FOCUS, is_entered).softmax(0)
        errors = expected - results.T
        # Only the gaps matter, and the cards' luck is much the same for all the moves.
        errors = errors - (attention * errors).sum(0)
        # Where the true gaps are wide, a given error changes the choice less often.
        policy_loss = ((attention * errors.square()).sum(0) / deviations).mean() / POINTS_PER_UNIT

        value_errors = output.value - results[:, 0] / POINTS_PER_UNIT
        value_loss = (value_errors.square() / chances).sum() / chances.reciprocal().sum()
        prediction_loss = self.auxiliary_loss(output, hidden)
        loss = policy_loss + self.hparams.vf_coef * value_loss + prediction_loss
        self.optimizer_step(loss, policy_loss=policy_loss, value_loss=value_loss, prediction_loss=prediction_loss)
