"""The tables that the trainers learn at. Matches run on, and each hand is an episode."""

from typing import NamedTuple

import numpy as np

from gin_agents.integrations.vec_env import GinVecEnv
from gin_agents.players.scoring import POINTS_PER_UNIT
from gin_agents.training.algorithms.equity import MatchEquity
from gin_agents.training.algorithms.league import League
from gin_agents.training.runs.config import TrainConfig
from gin_env.engine.episodes import HAND_OF_MATCH, LEARNER
from gin_env.engine.state import DRAWN, ENDINGS
from gin_env.engine.table import TRAINING_DEALS
from gin_env.envs.episodes import Seats
from gin_env.envs.opponents import movers
from gin_env.game.position import legal_masks


class Inputs(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    hidden: np.ndarray  # for critics and as targets only


class TrainingTables(GinVecEnv):
    """Adds an array-only step, because SB3's dictionary for each table costs more than the game does."""

    def __init__(self, config: TrainConfig, league: League) -> None:
        seats = Seats(
            league.players,
            league.opponent_at,
            config.rule_sets,
            span=HAND_OF_MATCH,
            observation=config.observation,
            family=TRAINING_DEALS,
        )
        super().__init__(seats)
        self._league = league
        self._equities = [MatchEquity(rules) for rules in config.rule_sets] if config.objective == "match" else []
        self._endings = np.zeros((2, len(ENDINGS)), np.int64)  # hands won, and the rest, since the last report
        self._points = 0.0

    def look(self) -> Inputs:
        views, _ = movers(self.seats.tables, np.arange(self.num_envs))
        return Inputs(self.seats.encoding.encode(views), legal_masks(views).view(bool), self.seats.observe_hidden())

    @property
    def to_move(self) -> np.ndarray:
        """Seat 0, unless the learner plays both seats of a table."""
        return self.seats.tables["to_move"]

    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(seat 0's rewards in the networks' units, done). Finished tables are dealt again."""
        tables = self.seats.tables
        hundreds, done, _ = self.seats.step(actions)
        rows = np.flatnonzero(done)
        points = np.rint(hundreds[rows] * 100).astype(np.int64)
        rewards = np.zeros(self.num_envs, np.float32)
        rewards[rows] = points / POINTS_PER_UNIT
        for index, equity in enumerate(self._equities):
            theirs = rows % len(self._equities) == index
            after = tables["scores"][rows[theirs]]
            gained = np.maximum(points[theirs, None] * [1, -1], 0)
            rewards[rows[theirs]] = equity.reward(after - gained, after)
        self._league.note_hands(rows, rewards[rows])
        np.add.at(self._endings, ((tables["hand_winner"][rows] != LEARNER).astype(int), tables["ending"][rows]), 1)
        self._points += points.sum()
        self.seats.restart_finished()
        return rewards, done

    def report(self) -> dict[str, float]:
        """How the learner's hands have ended since the last report."""
        hands = int(self._endings.sum())
        won = {
            f"play/{ending}_rate": self._endings[0, ENDINGS.index(ending)] for ending in ("gin", "knock", "undercut")
        }
        totals = won | {"play/draw_rate": self._endings[1, DRAWN], "play/points_per_hand": self._points}
        self._endings[:], self._points = 0, 0.0
        return {name: float(total / hands) for name, total in totals.items()} if hands else {}
