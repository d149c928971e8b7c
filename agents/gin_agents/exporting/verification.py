"""Check an export against the player that it was made from, before it is written."""

import numpy as np

from gin_agents.models.building import typical_views
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT
from gin_agents.players.scoring import ScoringPlayer
from gin_env.io.errors import InputError
from gin_env.positions.rules import PRESETS

TOLERANCE = 1e-4


def real_views(count: int) -> np.ndarray:
    """Return views from matches of `gin-hunter` against `greedy`, under every preset."""
    return typical_views(list(PRESETS.values()), 60, -(-count // 60), "gin-hunter")[:count]


def check_export(
    exported: ScoringPlayer, original: ScoringPlayer, tolerance: float = TOLERANCE, outliers: float = 0
) -> None:
    """Rounding grows with the scores, so the tolerance is for scores of up to 10, and in proportion beyond.

    An export that computes its own observations may have a share of `outliers`: where two candidates all but tie for
    the best, rounding decides which one the network is shown.
    """
    views = real_views(3000)
    exported.trained_rules = ()
    original.trained_rules = ()
    gaps = np.concatenate([_gaps(exported, original, batch) for batch in (views, views[:1], views[-1:])])
    if not (gap := np.quantile(gaps, 1 - outliers)) <= tolerance:
        raise InputError(f"nothing was written: the export's scores are {gap:.2g} off the original's")


def _gaps(exported: ScoringPlayer, original: ScoringPlayer, views: np.ndarray) -> np.ndarray:
    (scores, values) = exported.assess(views)
    (true_scores, true_values) = original.assess(views)
    sizes = np.abs(true_scores).max(axis=1, where=true_scores > ILLEGAL_SCORE / 2, initial=10)
    value_gaps = np.abs(np.nan_to_num(values) - np.nan_to_num(true_values)) / POINTS_PER_UNIT
    return np.maximum(np.abs(scores - true_scores).max(axis=1) * 10 / sizes, value_gaps)
