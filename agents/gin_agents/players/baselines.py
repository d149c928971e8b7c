"""`random`, `greedy` and `gin-hunter`."""

import numpy as np

from gin_agents.players.base import Player
from gin_agents.players.loading import LoadOptions
from gin_agents.players.names import Name
from gin_env import BASELINES
from gin_env.kernels import baseline_actions


class BaselinePlayer(Player):
    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__(name, seed)
        self.compiled_baseline = name  # for `Simulator.autoplay`
        self.kind = BASELINES.index(name)

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        baseline_actions(self.kind, views, noise, actions)
        return actions


def load(name: Name, options: LoadOptions) -> BaselinePlayer:
    return BaselinePlayer(name.text, options.seed)
