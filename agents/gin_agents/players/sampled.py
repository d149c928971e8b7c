"""`sampled:PLAYER`: a trained bot that draws its moves from its policy."""

import numpy as np

from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.loading import LoadOptions, load_trained
from gin_agents.players.names import Name
from gin_agents.players.sampling import sample_actions
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_env.game.player import Decisions, Player


class SampledPlayer(Player):
    samples = True

    def __init__(self, name: str, bot: ScoringPlayer, temperature: float, seed: int | None) -> None:
        super().__init__(name, seed)
        self._bot, self._temperature = bot, temperature * bot.temperature

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        def draw(scores: np.ndarray) -> np.ndarray:
            allowed, behind = scores > 0.75 * ILLEGAL_SCORE, scores - scores.max(axis=1, keepdims=True)
            return sample_actions(
                np.maximum(behind, -100 * self._temperature) / self._temperature, allowed, noise
            ).actions

        return self._bot.choose(views, draw if self._temperature > 1e-9 else best_actions)


def load(name: Name, options: LoadOptions) -> SampledPlayer:
    return SampledPlayer(name.text, load_trained(name), float(name.parts[0]), options.seed)
