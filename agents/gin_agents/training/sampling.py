"""Drawing legal actions, with dice that the caller supplies."""

import math

import numpy as np

from gin_env.engine.bits import below
from gin_env.engine.jit import kernel

_GRAIN = 1 << 14


@kernel
def _sample(scores: np.ndarray, masks: np.ndarray, noise: np.ndarray, actions: np.ndarray, logs: np.ndarray) -> None:
    for row in range(len(scores)):
        top, total = -1e30, 0.0
        for action in range(scores.shape[1]):
            top = max(top, scores[row, action]) if masks[row, action] else top
        for action in range(scores.shape[1]):
            if masks[row, action]:
                total += math.exp(scores[row, action] - top)
        left = total * (below(noise[row], _GRAIN) + (noise[row] & (_GRAIN - 1)) / _GRAIN) / _GRAIN
        for action in range(scores.shape[1]):
            if masks[row, action]:
                actions[row] = action
                left -= math.exp(scores[row, action] - top)
                if left < 0:
                    break
        logs[row] = scores[row, actions[row]] - top - math.log(total)


def sample_actions(scores: np.ndarray, masks: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(actions, their log-probabilities) from the softmax of the legal scores."""
    actions, logs = np.empty(len(scores), np.int64), np.empty(len(scores), np.float32)
    _sample(scores, masks, noise, actions, logs)
    return actions, logs
