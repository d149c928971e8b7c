"""The baselines are `random`, `greedy` and `gin-hunter`."""

import numpy as np

from gin_env import BASELINES
from gin_env.game.player import Decisions, Player
from gin_env.kernels import baseline_actions


class BaselinePlayer(Player):
    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.compiled_baseline = name
        self.kind = BASELINES.index(name)

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        actions = np.empty(len(views), np.int64)
        baseline_actions(self.kind, views, noise, actions)
        return Decisions(actions)
