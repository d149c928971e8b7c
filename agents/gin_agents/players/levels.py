"""`level:0` to `level:5` play a trained bot at any strength up to its own."""

import numpy as np

from gin_agents.players.lapses import FINE, level_actions
from gin_agents.players.scoring import ScoringPlayer
from gin_env.game.player import Decisions, Player
from gin_env.positions.views import bot_masks


class LevelPlayer(Player):
    def __init__(self, name: str, bot: ScoringPlayer, level: float, seed: int | None) -> None:
        super().__init__(name)
        self._bot = bot
        self._level = int(level * FINE + 0.5)
        self._seed = (seed or 0) % (1 << 32)

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        usual, faults = self._bot.decide_views(views, noise)
        actions = usual.copy()
        level_actions(views, actions, self._level, self._seed)
        allowed = bot_masks(views, self._bot.sure_wins)[np.arange(len(views)), actions]  # no lapse loses a sure win
        return Decisions(np.where(allowed, actions, usual), faults)
