"""`level:1` to `level:5`: a trained bot at five strengths."""

import numpy as np

from gin_agents.players.base import FAULT, Player
from gin_agents.players.loading import LoadOptions, load_player
from gin_agents.players.mistakes import level_actions
from gin_agents.players.names import Name
from gin_agents.players.scoring import ScoringPlayer
from gin_env.game.position import legal_masks

# For each level, the lapses in a thousand decisions. docs/web.md has what each level wins.
LAPSES = (1000, 740, 500, 260, 0)


class LevelPlayer(Player):
    def __init__(self, name: str, bot: ScoringPlayer, level: int, seed: int | None) -> None:
        super().__init__(name)
        self._bot, self._lapses, self._seed = bot, LAPSES[level - 1], (seed or 0) % (1 << 32)

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self._with_lapses(views, self._bot.act_on_views(views, noise))

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return self._with_lapses(views, self._bot._act_or_raise(views, noise))

    def _with_lapses(self, views: np.ndarray, usual: np.ndarray) -> np.ndarray:
        actions = usual.copy()
        level_actions(views, actions, self._lapses, self._seed)
        allowed = legal_masks(views, self._bot.sure_wins)[np.arange(len(views)), actions]  # no lapse loses a sure win
        return np.where((usual != FAULT) & (allowed != 0), actions, usual)


def load(name: Name, options: LoadOptions) -> LevelPlayer:
    level, inner = name.parts
    if not isinstance(bot := load_player(inner), ScoringPlayer):
        bot.close()
        raise ValueError(f"levels are for trained bots, and {inner} is not one")
    return LevelPlayer(name.text, bot, int(level), options.seed)
