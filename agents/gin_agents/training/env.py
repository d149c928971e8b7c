"""A learner trains at these tables. Matches run on, and each hand is an episode."""

import itertools
from typing import NamedTuple

import numpy as np
import torch

from gin_agents.models.networks import STOCK
from gin_agents.players.constants import POINTS_PER_UNIT
from gin_agents.training.config import SELF, TrainConfig
from gin_agents.training.league import League
from gin_agents.training.rewards import ENDING_NAMES, FinishedHands, rewards_of
from gin_env import ENDINGS, Simulator
from gin_env.game.seating import Seating
from gin_env.game.simulator import Outcomes
from gin_env.observations import Encoding
from gin_env.observations.draw_luck import DRAW_LUCK


class Inputs(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    hidden: np.ndarray  # for the critic, and as auxiliary targets; never for the policy
    seats: np.ndarray  # who is to move


class TrainingEnv:
    """The learner is seat 0, and seat 1 too where it plays itself. Each worker has table numbers of its own."""

    inputs: Inputs  # for the learner's next decision at every table

    def __init__(self, config: TrainConfig, encoding: Encoding, worker: int = 0, pinned: bool = False) -> None:
        tables = config.tables
        self.encoding = encoding
        self._rule_sets = config.rule_sets
        self._objective = config.objective
        numbers = worker * tables + np.arange(tables)
        self.simulator = Simulator(
            tables, self._rule_sets, seed=config.seed, threads=config.threads, deals="training", numbers=numbers
        )
        # In a shuffled order, so that they fall on every opponent and rule set alike.
        order = np.random.default_rng(worker).permutation(tables)
        self.hides_history = order < config.single_snapshots * tables
        self._is_told_opponent_cards = order % 2 == 1  # half of the apps tell which cards the opponent took
        # Two in turn, so that a step's observations outlive that step. A GPU copies pinned memory faster.
        self._observation_arrays = itertools.cycle(torch.empty(2, tables, encoding.size, pin_memory=pinned).numpy())

        # The outcome of the last step.
        self.rewards = np.zeros((tables, 2), np.float32)  # by seat, in the networks' units
        self.done = np.zeros(tables, bool)
        self.measures_luck = False
        self.draw_luck = np.zeros((tables, len(DRAW_LUCK)), np.float32)  # the mover's, less its opponent's
        self.keeps_last_observations = False  # which only a callback reads
        self.last_observations = np.zeros((0, encoding.size), np.float32)  # at the tables that are `done`

        # Since the last report.
        self.endings = np.zeros((2, len(ENDINGS)), np.int64)  # hands won, and the rest
        self._points_and_hands = np.zeros((2, tables), np.int64)

    def start(self, league: League) -> None:
        """Take up the games where they stand, which after a resume is in the middle of their hands."""
        self._league = league
        self._opponents = Seating(self.simulator)
        league.take_seats(self._opponents)
        self._go_to_next_decisions()

    def step(self, actions: np.ndarray) -> None:
        simulator = self.simulator
        if self.measures_luck:
            self.draw_luck = simulator.draw_surprises() * (actions == STOCK)[:, None]
        simulator.step(actions)
        self._opponents.play(self._note_opponents_luck if self.measures_luck else None)

        self.done = simulator.done
        self.rewards = np.zeros_like(self.rewards)
        rows = np.flatnonzero(self.done)
        if len(rows):
            self._pay(rows, simulator.outcomes(rows))
        if self.keeps_last_observations:
            self.last_observations = simulator.observe(self.encoding, 0, rows)
        self._go_to_next_decisions()

    def _note_opponents_luck(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Subtract the luck of the opponents' draws. The baselines draw inside the engine, so theirs stays in."""
        drawing = rows[actions == STOCK]
        if len(drawing):
            self.draw_luck[drawing] -= self.simulator.draw_surprises(drawing)

    def _pay(self, rows: np.ndarray, outcomes: Outcomes) -> None:
        self.rewards[rows] = self._rewards_in_points(rows, outcomes) / POINTS_PER_UNIT
        self._league.note_hands(rows, self.rewards[rows, 0])
        not_won = (outcomes.winner != 0).astype(int)
        np.add.at(self.endings, (not_won, outcomes.ending), 1)
        self._points_and_hands[0, rows] += np.where(not_won, -outcomes.points, outcomes.points)
        self._points_and_hands[1, rows] += 1

    def _rewards_in_points(self, rows: np.ndarray, outcomes: Outcomes) -> np.ndarray:
        """Give (hands, 2) rewards, by seat. The objective is shown each hand twice, once from each seat."""
        gains = outcomes.points[:, None] * (outcomes.winner[:, None] == [0, 1])
        net_points = gains - gains[:, ::-1]
        scores_before = self.simulator.scores[rows] - gains
        own_score_first = np.stack([scores_before, scores_before[:, ::-1]], axis=1)
        rewards = np.empty((len(rows), 2), np.float32)
        rule_set = rows % len(self._rule_sets)
        for index in np.unique(rule_set):
            at = rule_set == index
            hands = FinishedHands(
                rules=self._rule_sets[index],
                points=net_points[at].ravel(),
                scores=own_score_first[at].reshape(-1, 2),
                ending=ENDING_NAMES[outcomes.ending[at]].repeat(2),
                turns=outcomes.turns[at].repeat(2),
            )
            rewards[at] = rewards_of(self._objective, hands).reshape(-1, 2)
        return rewards

    def _go_to_next_decisions(self) -> None:
        """Deal on and observe, passing over any hand that ends before the learner's first move."""
        simulator = self.simulator
        self._opponents.play_on(self._deal_next_hands)
        observations = simulator.observe(
            self.encoding,
            out=next(self._observation_arrays),
            snapshots=self.hides_history,
            opponent_cards=self._is_told_opponent_cards,
        )
        self.inputs = Inputs(observations, simulator.action_masks(), simulator.critic_features(), simulator.to_move)

    def _deal_next_hands(self) -> bool:
        done = self.simulator.done
        if done.any():
            self.simulator.next_hand(done)
        return bool(done.any())

    def report(self) -> dict[str, float]:
        """Say how the learner's hands have ended since the last report."""
        hands = int(self.endings.sum())
        won, not_won = self.endings
        totals = {f"play/{ending}_rate": won[ENDINGS.index(ending)] for ending in ("gin", "knock", "undercut")}
        totals["play/draw_rate"] = not_won[ENDINGS.index("draw")]
        totals["play/points_per_hand"] = self._points_and_hands[0].sum()
        means = {name: float(total / hands) for name, total in totals.items()} if hands else {}
        for index, name in enumerate(self._league.names):
            points, hands = self._points_and_hands[:, self._league.opponent_at == index].sum(axis=1)
            if hands and name != SELF:
                means[f"play/points_per_hand/{name}"] = float(points / hands)
        self.endings[:] = 0
        self._points_and_hands[:] = 0
        return means
