"""The tables that a learner trains at. Matches run on, and each hand is an episode."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from gin_agents.integrations.vec_env import TablesVecEnv
from gin_agents.players.constants import POINTS_PER_UNIT
from gin_agents.training.algorithms.league import League
from gin_agents.training.algorithms.rewards import ENDING_NAMES, FinishedHands, rewards_of
from gin_agents.training.config import TrainConfig
from gin_env import ENDINGS, Simulator
from gin_env.game.tables import Outcomes
from gin_env.observations import Encoding


class Inputs(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    hidden: np.ndarray  # for the critic, and as auxiliary targets; never for the policy


class TrainingTables(TablesVecEnv):
    """The learner is seat 0, and seat 1 too where it plays itself. Each worker has table numbers of its own."""

    league: League
    keeps_last_observations = False  # as `terminal_observation`, which only a callback reads
    opponent_surprises: np.ndarray | None = None  # of the last step, for a learner that gives an array to hold them

    def __init__(self, config: TrainConfig, encoding: Encoding, worker: int = 0, pinned: bool = False) -> None:
        super().__init__(config.tables, encoding)
        self._rule_sets, self._objective = config.rule_sets, config.objective
        numbers = worker * config.tables + np.arange(config.tables)
        self.simulator = Simulator(
            config.tables, self._rule_sets, seed=config.seed, threads=config.threads, deals="training", numbers=numbers
        )
        # In a shuffled order, so that they fall on every opponent and rule set alike.
        order = np.random.default_rng(worker).permutation(config.tables)
        self.sees_snapshots, self._told_cards = order < config.single_snapshots * config.tables, order % 2 == 1
        self.seat_rewards = np.zeros((config.tables, 2), np.float32)  # of the last step, in the networks' units
        self.endings = np.zeros((2, len(ENDINGS)), np.int64)  # hands won, and the rest, since the last report
        self._points = 0
        # Two in turn, so that a step's observations outlive that step. A GPU copies pinned memory faster.
        self._space = itertools.cycle(torch.empty(2, config.tables, encoding.size, pin_memory=pinned).numpy())

    def reset(self) -> np.ndarray:
        """Take up the games where they stand, which after a resume is in the middle of their hands."""
        self.league.take_seats(self.simulator)
        self._deal_on()
        return self._observe()

    def step_wait(self) -> VecEnvStepReturn:
        self.simulator.step(self._actions)
        if self.opponent_surprises is not None:
            self.opponent_surprises[:] = 0
        self.league.play(self.simulator, self.opponent_surprises)
        done = self.simulator.done
        self.seat_rewards = np.zeros((self.num_envs, 2), np.float32)
        if len(rows := np.flatnonzero(done)):
            outcomes = self.simulator.outcomes(rows)
            # Everything before this line counts in points.
            self.seat_rewards[rows] = self._rewards(rows, outcomes) / POINTS_PER_UNIT
            self.league.note_hands(rows, self.seat_rewards[rows, 0])
            np.add.at(self.endings, ((outcomes.winner != 0).astype(int), outcomes.ending), 1)
            self._points += int(outcomes.points @ (1 - 2 * outcomes.winner))
        infos = self._monitor(self.seat_rewards[:, 0], done)
        if self.keeps_last_observations:
            for row, last in zip(rows, self.simulator.observe(self.encoding, 0, rows), strict=True):
                infos[row]["terminal_observation"] = last
        if len(rows):
            self._deal_on()
        return self._observe(), self.seat_rewards[:, 0], done, infos

    def _rewards(self, rows: np.ndarray, outcomes: Outcomes) -> np.ndarray:
        """(hands, 2), by seat."""
        gains = outcomes.points[:, None] * (outcomes.winner[:, None] == [0, 1])
        points, before = gains - gains[:, ::-1], self.simulator.scores[rows] - gains
        rewards, rule_set = np.empty((len(rows), 2), np.float32), rows % len(self._rule_sets)
        for index in np.unique(rule_set):
            at = rule_set == index
            scores = np.stack([before[at], before[at, ::-1]], 1).reshape(-1, 2)
            ending, turns = ENDING_NAMES[outcomes.ending[at]].repeat(2), outcomes.turns[at].repeat(2)
            hands = FinishedHands(self._rule_sets[index], points[at].ravel(), scores, ending, turns)
            rewards[at] = rewards_of(self._objective, hands).reshape(-1, 2)
        return rewards

    def _deal_on(self) -> None:
        """Until the learner is to move at every table. A hand that ends before its first move is passed over."""
        self.league.play(self.simulator)
        while (done := self.simulator.done).any():
            self.league.watch(self.simulator, done)
            self.simulator.next_hand(done)
            self.league.play(self.simulator)

    def _observe(self) -> np.ndarray:
        observations = self.simulator.observe(
            self.encoding, out=next(self._space), snapshots=self.sees_snapshots, opponent_cards=self._told_cards
        )
        self.masks = self.simulator.action_masks()
        self.inputs = Inputs(observations, self.masks, self.simulator.critic_features())
        return observations

    def report(self) -> dict[str, float]:
        """How the learner's hands have ended since the last report."""
        hands = int(self.endings.sum())
        won = {f"play/{ending}_rate": self.endings[0, ENDINGS.index(ending)] for ending in ("gin", "knock", "undercut")}
        totals = won | {"play/draw_rate": self.endings[1, ENDINGS.index("draw")], "play/points_per_hand": self._points}
        self.endings[:], self._points = 0, 0
        return {name: float(total / hands) for name, total in totals.items()} if hands else {}
