"""Estimate roughly what a hand's result would mean for the match."""

import math

from gin_env.compiler.jit import kernel
from gin_env.engine.state import ME, OPPONENT, Record


@kernel
def _match_chance(view: Record, points: float) -> float:
    """After winning these points or losing them, set the lead against the swing of the hands still to come."""
    mine = view.rules.winning_score - view.score[ME] - max(points, 0.0)
    theirs = view.rules.winning_score - view.score[OPPONENT] + min(points, 0.0)
    if min(mine, theirs) <= 0:
        return 1.0 * (mine <= 0)
    return 0.5 + 0.5 * (theirs - mine) / math.sqrt((theirs - mine) ** 2 + 56 * (mine + theirs + 12))


@kernel
def rough_equity(view: Record) -> tuple[float, float]:
    """Return (the chance of the match now, the price of a point)."""
    return _match_chance(view, 0.0), max(_match_chance(view, 25.0) - _match_chance(view, -25.0), 0.1) / 50


@kernel
def stake(view: Record, now: float, price: float, points: float) -> float:
    """Return how much more than its face value a result is worth at this score, about 1/2."""
    worth = (_match_chance(view, points * view.multiplier) - now) / price
    return 0.5 + (worth - points * view.multiplier) / 60
