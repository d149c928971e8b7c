"""Checking an export against the player that it was made from, before it is written."""

import numpy as np

from gin_agents.models.building import typical_views
from gin_agents.players.scoring import ILLEGAL_SCORE, POINTS_PER_UNIT, ScoringPlayer
from gin_env.game.rules import PRESETS

TOLERANCE = 1e-4


def real_views(count: int) -> np.ndarray:
    """Views from matches of `gin-hunter` against `greedy`, under every preset."""
    return typical_views(list(PRESETS.values()), 60, -(-count // 60), "gin-hunter")[:count]


def check_export(exported: ScoringPlayer, original: ScoringPlayer, tolerance: float = TOLERANCE) -> None:
    """Rounding grows with the scores, so the tolerance is for scores of up to 10, and in proportion beyond."""
    views, exported.trained_rules, original.trained_rules = real_views(3000), (), ()
    for batch in (views, views[:1], views[-1:]):
        (scores, values), (true_scores, true_values) = exported.assess(batch), original.assess(batch)
        size = np.abs(true_scores, where=true_scores > ILLEGAL_SCORE / 2, out=np.full_like(true_scores, 10))
        value_gap = np.abs(np.nan_to_num(values) - np.nan_to_num(true_values)).max() / POINTS_PER_UNIT
        gap = max((np.abs(scores - true_scores) * 10 / size.max(1, keepdims=True).clip(10)).max(), value_gap)
        if not gap <= tolerance:
            raise ValueError(f"nothing was written: the export's scores are {gap:.2g} off the original's")
