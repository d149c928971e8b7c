"""Draw legal actions from their scores, as `sampled:PLAYER` does for a trained bot."""

import math
from typing import NamedTuple

import numpy as np

from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_env.game.player import Decisions, Player
from gin_env.kernels import NONE, below, in_threads, kernel

MOST_LEGAL = 22  # each of eleven cards, with and without a knock
_GRAIN = 1 << 14


class Sample(NamedTuple):
    options: np.ndarray  # (batch, MOST_LEGAL): the action drawn, the other legal ones, and then NONE
    log_probs: np.ndarray

    @property
    def actions(self) -> np.ndarray:
        return self.options[:, 0].astype(np.int64)


@kernel
def _sample(scores: np.ndarray, masks: np.ndarray, noise: np.ndarray, options: np.ndarray, logs: np.ndarray) -> None:
    for row in range(len(scores)):
        legal = options[row]
        found = 0
        top = -1e30
        total = 0.0
        for action in range(scores.shape[1]):
            legal[found] = action  # kept only if legal: a branch here would be mispredicted
            found = min(found + masks[row, action], MOST_LEGAL)
        legal[found] = NONE
        for at in range(found):
            top = max(top, scores[row, legal[at]])
        for at in range(found):
            total += math.exp(scores[row, legal[at]] - top)
        left = total * (below(noise[row], _GRAIN) + (noise[row] & (_GRAIN - 1)) / _GRAIN) / _GRAIN
        drawn = 0
        while drawn < found - 1:
            left -= math.exp(scores[row, legal[drawn]] - top)
            if left < 0:
                break
            drawn += 1
        legal[0], legal[drawn] = legal[drawn], legal[0]
        logs[row] = scores[row, legal[0]] - top - math.log(total)


def sample_actions(scores: np.ndarray, masks: np.ndarray, noise: np.ndarray, threads: int = 1) -> Sample:
    """Draw from the softmax of the legal scores."""
    scores = np.ascontiguousarray(scores)
    options = np.full((len(scores), MOST_LEGAL + 1), NONE, np.int8)
    logs = np.empty(len(scores), np.float32)
    in_threads(lambda at: _sample(scores[at], masks[at], noise[at], options[at], logs[at]), len(scores), threads, 1024)
    return Sample(options[:, :MOST_LEGAL], logs)


class SampledPlayer(Player):
    samples = True

    def __init__(self, name: str, bot: ScoringPlayer, temperature: float, seed: int | None) -> None:
        super().__init__(name, seed)
        self.bot = bot
        self.is_users_code = bot.is_users_code
        self.temperature = temperature * bot.temperature

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        def draw(scores: np.ndarray) -> np.ndarray:
            allowed = scores > 0.75 * ILLEGAL_SCORE
            behind = scores - scores.max(axis=1, keepdims=True)
            return sample_actions(
                np.maximum(behind, -100 * self.temperature) / self.temperature, allowed, noise
            ).actions

        return self.bot.choose(views, draw if self.temperature > 1e-9 else best_actions)
