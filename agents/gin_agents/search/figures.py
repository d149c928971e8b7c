"""Read a race that is over: its verdict, and each move's figures with their 95% intervals."""

import math

import numpy as np

from gin_agents.search.race import (
    CHANCE,
    MEASURED,
    POINTS,
    best_gain,
    difference,
    leader,
    sampling_spread,
    weighted_sum,
)
from gin_env.kernels import NONE, Record, kernel, subroutine

# How far the values put a figure from that of playouts to the end: see benchmarks/intervals.py.
_GAP_ERROR = 0.14  # as a share of one world's deviation
_LEVEL_ERROR = 0.12  # likewise
_ERROR_OF_A_POINT = 0.05  # a large gap is known less well
# An old module has no oracle, and rests on its bot's own values.
_OLD_LEVEL_ERROR = 0.3
_OLD_ERROR_OF_A_POINT = 0.1
_EQUITY_ERROR = 0.06  # of the table of match chances, times p(1 - p), against the champion's matches with itself
_WINNERS_LUCK = 1.15  # widens an interval whose own worlds also decided which moves raced on
_LEAST_PRICE = 0.001  # of a point, in chances of the match; at a level score it is about 0.005

# A move's figures. The first three are each a mean, a low and a high.
POINTS_AT = 0
COST_AT = 3
CHANCE_AT = 6
WORLDS_AT = 9
AS_GOOD_AT = 10
SAFER_AT = 11
FIGURES = 12


@kernel
def _values_spread(race: Record, gap: float, variance: float, worlds: int) -> float:
    """Return the square of a 95% margin for what the values get wrong in a gap, which no number of worlds can mend."""
    error_of_a_point = _ERROR_OF_A_POINT if race.values == MEASURED else _OLD_ERROR_OF_A_POINT
    return 4 * (_GAP_ERROR**2 * variance * worlds + (error_of_a_point * gap) ** 2)


@subroutine
def _gap(race: Record, measure: int, move: int, other: int) -> tuple[float, float]:
    """Return (how far `move` is ahead of `other` on the worlds that both have played, the 95% margin)."""
    if move == other:
        return 0.0, 0.0
    worlds = min(race.played[move], race.played[other])
    gap, variance = difference(race, measure, move, other)
    spread = sampling_spread(variance, worlds, measure)
    if race.on_values:
        return gap, math.sqrt(spread + _values_spread(race, gap, variance, worlds))
    return gap, _WINNERS_LUCK * math.sqrt(spread)


@kernel
def _corrected_mean(race: Record, measure: int, move: int, best: int) -> tuple[float, float]:
    """Return a move's mean, corrected by how lucky its worlds were for the best move, which played more; and its
    variance.
    """
    own = race.played[move]
    every = race.played[best]
    mean, variance = weighted_sum(race, measure, move, 1.0, best, own / every - 1)
    total = race.totals[measure, best, best] - race.totals[measure, best, move]
    squares = race.squares[measure, best, best] - race.squares[measure, best, move]
    rest = every - own
    if rest > 1:
        variance += max(squares - total**2 / rest, 0.0) * rest / (rest - 1) / every**2
    return mean + total / every, variance


@kernel
def _anchors_correction(race: Record, measure: int) -> tuple[float, float]:
    """Return (what to add to the level, the variance of the error that is left).

    The anchor measures the values' error, but with noise. So it is trusted only as far as that error is likely to be.
    """
    worlds = race.played[0]
    likely = _LEVEL_ERROR**2 * weighted_sum(race, measure, 0, 1.0, 0, 0.0)[1] * worlds
    error, variance = difference(race, measure, race.moves, 0)
    noise = sampling_spread(variance, worlds, measure) / 4
    trust = likely / (likely + noise)
    return trust * error, trust * noise


@subroutine
def _level(race: Record, measure: int, move: int) -> tuple[float, float]:
    """Return (what the move is worth, the square of the 95% margin)."""
    mean, variance = _corrected_mean(race, measure, move, leader(race))
    spread = sampling_spread(variance, race.played[move], measure)
    if not race.on_values:
        return mean, spread * (_WINNERS_LUCK**2 if race.moves > 1 else 1.0)
    one_worlds_variance = weighted_sum(race, measure, move, 1.0, move, 0.0)[1] * race.played[move]
    if not race.anchored:
        return mean, spread + 4 * _OLD_LEVEL_ERROR**2 * one_worlds_variance
    correction, doubt = _anchors_correction(race, measure)
    if move:  # the anchor says nothing of the error in its gap to move 0
        doubt += _GAP_ERROR**2 * difference(race, measure, move, 0)[1] * min(race.played[move], race.played[0])
    return mean + correction, spread + 4 * doubt


@kernel
def _write_estimate(mean: float, margin: float, out: np.ndarray, at: int) -> None:
    out[at] = mean
    out[at + 1] = mean - margin
    out[at + 2] = mean + margin


@subroutine
def write_figures(race: Record, move: int, out: np.ndarray) -> None:
    best = leader(race)
    recommended = verdict(race)
    points, spread = _level(race, POINTS, move)
    _write_estimate(points, math.sqrt(spread), out, POINTS_AT)

    cost, cost_margin = _gap(race, POINTS, best, move)
    _write_estimate(cost, cost_margin, out, COST_AT)
    for at in (COST_AT, COST_AT + 2):
        out[at] = max(out[at], 0.0)

    chance, spread = _level(race, CHANCE, move)
    table_error = _EQUITY_ERROR * max(chance * (1 - chance), 0.0)
    _write_estimate(chance, math.sqrt(spread + 4 * table_error**2), out, CHANCE_AT)
    for at in range(CHANCE_AT, CHANCE_AT + 3):
        out[at] = min(max(out[at], 0.0), 1.0)

    out[WORLDS_AT] = race.played[move]
    behind, margin = _gap(race, CHANCE, recommended, move)
    out[AS_GOOD_AT] = move != recommended and cost <= cost_margin and behind <= margin
    out[SAFER_AT] = cost > cost_margin and _gap(race, CHANCE, move, best)[0] > 0


@subroutine
def checked_cost(race: Record) -> tuple[float, float]:
    """Return (what move 0 cost on the fresh worlds, the 95% margin); zeros if it was not checked."""
    worlds = race.done - race.played[leader(race)]
    if race.checked == NONE or worlds < 2:
        return 0.0, 0.0
    cost = race.check_totals[POINTS] / worlds
    variance = max(race.check_squares / worlds - cost**2, 0.0) / (worlds - 1)
    spread = sampling_spread(variance, worlds, POINTS)
    return cost, math.sqrt(spread + race.on_values * _values_spread(race, cost, variance, worlds))


@subroutine
def verdict(race: Record) -> int:
    """Return move 0, unless another has clearly beaten it. Where the race has a check, only the fresh worlds count."""
    if race.settings.has_priors:
        return best_gain(race, NONE)[0]
    best = leader(race)
    if race.settings.checks:
        cost, margin = checked_cost(race)
        lost_chance = race.check_totals[CHANCE] / max(race.done - race.played[best], 1)
    else:
        cost, margin = _gap(race, POINTS, best, 0)
        lost_chance = _gap(race, CHANCE, best, 0)[0]
    # Giving up points that the match does not need is no mistake.
    return best if cost > margin and lost_chance > _LEAST_PRICE * cost else 0
