"""`random`, `greedy` and `gin-hunter`."""

import numpy as np

from gin_agents.players.base import Player
from gin_env.engine.baselines import BASELINES, baseline_actions


class BaselinePlayer(Player):
    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.compiled_baseline = name  # tells an environment to play it inside the engine
        self.kind = BASELINES.index(name)

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        baseline_actions(self.kind, views, noise, actions)
        return actions
