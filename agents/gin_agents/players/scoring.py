"""Players that choose the legal move with the highest score from a model."""

from abc import abstractmethod

import numpy as np

from gin_agents.players.base import FAULT, Player, PlayerError
from gin_env.game.position import legal_masks
from gin_env.observations import Encoding

ILLEGAL_SCORE = -1e9
POINTS_PER_UNIT = 25  # networks count reward in units of this many points
_BATCH = 512  # larger batches fall out of the processor's cache
_TIE = 1e-5  # rounding differs with batch size, and must not decide between equal moves


class ScoringPlayer(Player):
    encoding: Encoding
    scores_are_logits = True  # or else expected rewards

    @abstractmethod
    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(a score for each action, with illegal ones at ILLEGAL_SCORE; the position's value in points)."""

    def assess(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, values = self._run_in_batches(views)
        if not np.isfinite(scores.max(axis=1)).all():
            raise PlayerError(f"{self.name} scores its moves as NaN or infinite: its training diverged")
        return scores, values

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        scores, _ = self._run_in_batches(views)
        return np.where(np.isfinite(scores.max(axis=1)), best_actions(scores), FAULT)

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return best_actions(self.assess(views)[0])

    def _run_in_batches(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        batches = (views[start : start + _BATCH] for start in range(0, len(views), _BATCH))
        scores, values = zip(
            *(self.run(self.encoding.encode(v), legal_masks(v).view(bool)) for v in batches), strict=True
        )
        return np.concatenate(scores), np.concatenate(values)


def best_actions(scores: np.ndarray) -> np.ndarray:
    return (scores >= scores.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
