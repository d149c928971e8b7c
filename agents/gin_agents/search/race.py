"""Race a position's moves against each other.

Advice, review, search and the page's hints differ only in their `SETTINGS`.

All the moves that are still racing are played out on the same worlds, and each round doubles the total. A host calls
`start_race`. Then, until `stop` equals `done`, it plays the racing moves on the worlds between the two, gives each
world's results to `add_world`, and calls `end_round`. Move 0 is the one in question: the bot's, or the one played.

A playout that stops early, at the oracle's values, is cheaper and less noisy than one that goes `to_the_end`, but it
inherits the values' errors. So an interval rests on values only where those errors have been measured. The anchor,
which is move 0 again but played to the end, then corrects the level of all the moves.

    slot       0        1 ... moves - 1      moves
    plays      move 0   its rivals           move 0, as the anchor
"""

import math

import numpy as np

from gin_env.kernels import NONE, Record, kernel, subroutine

EXACT_STOCK = 10  # with no more cards than this in the stock, figures come from playouts to the end
MOST_MOVES = 22
SLOTS = MOST_MOVES + 1
POINTS, CHANCE = range(2)
# first_worlds: every move gets these. stops_early: the race ends once it is clear whether move 0 is a mistake.
# has_priors: a rival races against move 0 alone, and starts further behind the less the bot likes it.
# checks: at the end, move 0 meets the winner on fresh worlds, at least this share as many. Only they price it.
# timed: the clock ends it, long before its worlds run out.
SETTINGS = np.array(
    [
        (32, False, False, 0, False),
        (32, True, False, 0.25, False),
        (16, True, True, 0, False),
        (8, False, False, 0, True),
        (12, True, False, 0.25, False),
    ],
    [("first_worlds", "i8"), ("stops_early", "i8"), ("has_priors", "i8"), ("checks", "f8"), ("timed", "i8")],
)
PURPOSES = ("advice", "review", "search", "hint", "quick review")  # the last two are JavaScript's
ADVICE, REVIEW, SEARCH = map(PURPOSES.index, PURPOSES[:3])
# What is known of the values, for this bot and these rules. An old module cannot do without its bot's own.
UNMEASURED, MEASURED, UNAVOIDABLE = range(3)

# How far the values put a figure from that of playouts to the end: see benchmarks/intervals.py.
_GAP_ERROR = 0.14  # as a share of one world's deviation
_LEVEL_ERROR = 0.12  # likewise
_OLD_LEVEL_ERROR = 0.3  # of a bot's own values
_ERROR_OF_A_POINT = 0.05  # a large gap is known less well
_MOST_WORLDS_ON_VALUES = 512  # with more, playing to the end gives the narrower interval
_EQUITY_ERROR = 0.06  # of the table of match chances, times p(1 - p), against the champion's matches with itself
_WINNERS_LUCK = 1.15  # widens an interval whose own worlds also decided which moves raced on
_CHECK_ERRORS = 6.0  # a check aims at enough worlds to put the race's gap this many standard errors from 0
_FINALISTS = 3
_FAR_BEHIND = 3.0  # in standard errors: the leader may have been lucky
_HOPEFUL = 1.5  # to stop early, drop a rival that this many errors would not put _SMALLEST_MISTAKE ahead
_SMALLEST_MISTAKE = 1.0  # in points
_RARE_POINTS = 15.0  # the swing of an ending, such as an undercut, that a few worlds may all miss
_RARE_CHANCE = 0.1  # the same swing, in chances of the match
_LEAST_PRICE = 0.001  # of a point, in chances of the match; at a level score it is about 0.005
# With priors.
_MARGIN = 0.1  # points that a rival must gain, since more worlds cannot mend errors in the values or the worlds
_LEAST_DEVIATION = 5.0  # of one world's difference, as a few worlds often miss the rare large ones
_PRICE_OF_WORLDS = 0.6  # a further world must be expected to gain this many points, over the most worlds to the 1.5

_PAIRS = (2, SLOTS, SLOTS)  # [measure, i, j] sums over the worlds that both i and j have played
RACE = np.dtype(
    [
        ("settings", SETTINGS.dtype),
        *((name, "i8") for name in ("moves", "worlds", "done", "stop", "checked")),  # `checked` is a move, or NONE
        ("values", "i8"),  # UNMEASURED, MEASURED or UNAVOIDABLE; the host sets it
        ("stock_left", "i8"),  # the host sets this and the next from the position
        ("may_knock", "i8"),
        ("on_values", "i8"),  # whether the gaps that are reported rest on values
        ("anchored", "i8"),
        ("check_totals", "f8", (2,)),  # by measure: of the checked move's gains over move 0 on the fresh worlds
        ("check_squares", "f8"),  # of those in points
        ("racing", "i8", (SLOTS,)),
        ("to_the_end", "i8", (SLOTS,)),
        ("kept", "i8", (SLOTS,)),  # these race on until they are clearly worse; the host may set more
        ("priors", "f8", (SLOTS, 2)),  # the mean and the deviation of a rival's gain; the host sets them
        ("played", "i8", (SLOTS,)),
        ("results", "f8", (2, SLOTS)),  # of one world; the host sets them
        ("totals", "f8", _PAIRS),  # of i's results
        ("squares", "f8", _PAIRS),
        ("products", "f8", _PAIRS),
    ],
    align=True,
)
# A move's figures. The first three are each a mean, a low and a high.
POINTS_AT = 0
COST_AT = 3
CHANCE_AT = 6
WORLDS_AT = 9
AS_GOOD_AT = 10
SAFER_AT = 11
FIGURES = 12


@kernel
def _rests_on_values(race: Record) -> bool:
    if race.stock_left <= EXACT_STOCK:
        return False
    if race.values != MEASURED:
        return race.values == UNAVOIDABLE
    # A knock's result is exact, so against it the values' errors would not cancel.
    return not race.may_knock and (race.settings.timed != 0 or race.worlds <= _MOST_WORLDS_ON_VALUES)


@kernel
def start_race(race: Record, purpose: int, moves: int, worlds: int) -> None:
    """`race` must be zeros, but for what the host sets."""
    race.settings = SETTINGS[purpose]
    race.moves = moves
    race.worlds = worlds
    race.checked = NONE
    race.kept[0] = True
    race.stop = 0 if moves == 1 and race.settings.has_priors else min(race.settings.first_worlds, worlds)
    race.on_values = _rests_on_values(race)
    shows_figures = not race.settings.stops_early  # the others only pick a move, for which any values will do
    race.anchored = shows_figures and race.on_values != 0 and race.values == MEASURED
    for move in range(moves):
        race.racing[move] = True
        race.to_the_end[move] = shows_figures and not race.on_values
    race.racing[moves] = race.to_the_end[moves] = race.anchored


@subroutine
def add_world(race: Record) -> None:
    race.done += 1
    if race.checked != NONE:
        for measure in (POINTS, CHANCE):
            race.check_totals[measure] += race.results[measure, race.checked] - race.results[measure, 0]
        race.check_squares += (race.results[POINTS, race.checked] - race.results[POINTS, 0]) ** 2
        return
    slots = race.moves + race.anchored
    for slot in range(slots):
        race.played[slot] += race.racing[slot]
        for other in range(slots):
            if not (race.racing[slot] and race.racing[other]):
                continue
            for measure in (POINTS, CHANCE):
                own = race.results[measure, slot]
                race.totals[measure, slot, other] += own
                race.squares[measure, slot, other] += own * own
                race.products[measure, slot, other] += own * race.results[measure, other]


@kernel
def t_quantile(degrees: int) -> float:
    """Return Student's two-sided 95% point, by its series, since WebAssembly has no library to ask."""
    if degrees <= 3:
        return (12.706, 4.303, 3.182)[max(degrees, 1) - 1]
    return 1.959964 + (2.372271 + (2.822499 + (2.555850 + 1.589534 / degrees) / degrees) / degrees) / degrees


@subroutine
def _mix(race: Record, measure: int, move: int, weight: float, other: int, other_weight: float) -> tuple[float, float]:
    """Return (mean, variance of that mean) of a weighted sum of two moves' results, on the worlds that both have
    played.
    """
    count = min(race.played[move], race.played[other])
    total = weight * race.totals[measure, move, other] + other_weight * race.totals[measure, other, move]
    squares = weight**2 * race.squares[measure, move, other] + other_weight**2 * race.squares[measure, other, move]
    squares += 2 * weight * other_weight * race.products[measure, move, other]
    return total / count, max(squares - total**2 / count, 0.0) / (count * max(count - 1, 1))


@kernel
def leader(race: Record) -> int:
    """Return the move with the most points, among those that have played the most worlds."""
    best = 0
    for move in range(race.moves):
        ahead = (
            race.played[move] == race.played[best] and race.totals[POINTS, move, move] > race.totals[POINTS, best, best]
        )
        best = move if ahead or race.played[move] > race.played[best] else best
    return best


@subroutine
def _gain(race: Record, rival: int) -> tuple[float, float, float]:
    """Return how far a rival is ahead of move 0, by its prior and its playouts and less the margin.

    Then come the variance of that figure, and the variance of one world's difference.
    """
    count = race.played[rival]
    mean, variance = _mix(race, POINTS, rival, 1.0, 0, -1.0)
    noise = max(variance * count, _LEAST_DEVIATION**2)
    evidence = count / noise
    prior = 1 / race.priors[rival, 1] ** 2
    gain = (mean * evidence + race.priors[rival, 0] * prior) / (evidence + prior)
    return gain - _MARGIN, 1 / (evidence + prior), noise


@kernel
def _best_gain(race: Record, left_out: int) -> tuple[int, float]:
    """Return (the move, its gain). Move 0 gains nothing."""
    best = 0
    most = 0.0
    for rival in range(1, race.moves):
        gain = _gain(race, rival)[0]
        if rival != left_out and gain > most:
            best = rival
            most = gain
    return best, most


@kernel
def _keep_the_undecided(race: Record) -> None:
    """A rival races on while what another round may gain, its knowledge gradient, beats the price of that round."""
    price = race.done * _PRICE_OF_WORLDS / (race.worlds * math.sqrt(race.worlds))
    for rival in range(1, race.moves):
        gain, variance, noise = _gain(race, rival)
        shift = variance / math.sqrt(variance + noise / race.done)  # the deviation of what the round would do to `gain`
        distance = abs(gain - _best_gain(race, rival)[1]) / shift
        expected_overshoot = 0.4 * max(1 - distance / 3, 0.0) ** 4  # near enough, for a normal law
        race.racing[rival] &= shift * expected_overshoot > price


@kernel
def _keep_the_better_half(race: Record) -> None:
    best = leader(race)
    runners = 0
    for move in range(race.moves):
        runners += race.played[move] == race.done
    for move in range(race.moves):
        place = 0
        own = race.totals[POINTS, move, move]
        for other in range(race.moves):
            theirs = race.totals[POINTS, other, other]
            place += race.played[other] == race.done and (theirs > own or (theirs == own and other < move))
        behind, variance = _mix(race, POINTS, best, 1.0, move, -1.0)
        is_placed = race.kept[move] != 0 or place < max((runners + 1) // 2, _FINALISTS)
        if race.settings.stops_early and move:
            gain, gain_variance = _mix(race, POINTS, move, 1.0, 0, -1.0)
            is_placed &= gain + _HOPEFUL * math.sqrt(gain_variance) > _SMALLEST_MISTAKE
        may_be_safer = not race.settings.stops_early and _mix(race, CHANCE, move, 1.0, best, -1.0)[0] > 0
        race.racing[move] &= may_be_safer or (is_placed and behind <= _FAR_BEHIND * math.sqrt(variance))


@subroutine
def end_round(race: Record) -> None:
    if race.checked != NONE:
        return
    if race.settings.has_priors:
        _keep_the_undecided(race)
    else:
        _keep_the_better_half(race)
    race.racing[race.moves] &= race.racing[0]
    rivals = 0
    for move in range(1, race.moves):
        rivals += race.racing[move]
    if not race.settings.stops_early or (race.racing[0] and rivals):
        race.stop = min(2 * race.done, race.worlds)
    best = leader(race)
    if race.stop == race.done and race.settings.checks and best and _mix(race, CHANCE, best, 1.0, 0, -1.0)[0] > 0:
        _start_check(race, best)


@kernel
def _start_check(race: Record, best: int) -> None:
    """Its length is fixed before it begins, so that its mean has no bias."""
    worlds = race.worlds * race.settings.checks
    gap, variance = _mix(race, POINTS, best, 1.0, 0, -1.0)
    if gap**2 > _sampling_spread(variance, race.played[0], POINTS):  # a likely mistake, which deserves a closer look
        needed = _CHECK_ERRORS**2 * variance * race.played[0] / gap**2
        worlds = min(max(worlds, needed if race.on_values else race.worlds), race.worlds)
    race.checked = best
    race.stop = race.done + max(int(worlds), 2)
    for move in range(race.moves):
        race.racing[move] = move in (0, best)
        race.to_the_end[move] = not race.on_values


@kernel
def _sampling_spread(variance: float, worlds: int, measure: int) -> float:
    """Return the square of a 95% margin that allows for one more world with a rare swing."""
    rare = _RARE_POINTS if measure == POINTS else _RARE_CHANCE
    return t_quantile(worlds - 1) ** 2 * variance + (2 * rare / worlds) ** 2


@kernel
def _values_spread(gap: float, variance: float, worlds: int) -> float:
    """Return the same for what the values get wrong in a gap, which no number of worlds can mend."""
    return 4 * (_GAP_ERROR**2 * variance * worlds + (_ERROR_OF_A_POINT * gap) ** 2)


@subroutine
def _gap(race: Record, measure: int, move: int, other: int) -> tuple[float, float]:
    """Return (how far `move` is ahead of `other` on the worlds that both have played, the 95% margin)."""
    if move == other:
        return 0.0, 0.0
    worlds = min(race.played[move], race.played[other])
    gap, variance = _mix(race, measure, move, 1.0, other, -1.0)
    spread = _sampling_spread(variance, worlds, measure)
    if race.on_values:
        return gap, math.sqrt(spread + _values_spread(gap, variance, worlds))
    return gap, _WINNERS_LUCK * math.sqrt(spread)


@kernel
def _corrected_mean(race: Record, measure: int, move: int, best: int) -> tuple[float, float]:
    """Return a move's mean, corrected by how lucky its worlds were for the best move, which played more; and its
    variance.
    """
    own = race.played[move]
    every = race.played[best]
    mean, variance = _mix(race, measure, move, 1.0, best, own / every - 1)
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
    likely = _LEVEL_ERROR**2 * _mix(race, measure, 0, 1.0, 0, 0.0)[1] * worlds
    error, variance = _mix(race, measure, race.moves, 1.0, 0, -1.0)
    noise = _sampling_spread(variance, worlds, measure) / 4
    trust = likely / (likely + noise)
    return trust * error, trust * noise


@subroutine
def _level(race: Record, measure: int, move: int) -> tuple[float, float]:
    """Return (what the move is worth, the square of the 95% margin)."""
    mean, variance = _corrected_mean(race, measure, move, leader(race))
    spread = _sampling_spread(variance, race.played[move], measure)
    if not race.on_values:
        return mean, spread * (_WINNERS_LUCK**2 if race.moves > 1 else 1.0)
    one_worlds_variance = _mix(race, measure, move, 1.0, move, 0.0)[1] * race.played[move]
    if not race.anchored:
        return mean, spread + 4 * _OLD_LEVEL_ERROR**2 * one_worlds_variance
    correction, doubt = _anchors_correction(race, measure)
    if move:  # the anchor says nothing of the error in its gap to move 0
        doubt += _GAP_ERROR**2 * _mix(race, measure, move, 1.0, 0, -1.0)[1] * min(race.played[move], race.played[0])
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
    spread = _sampling_spread(variance, worlds, POINTS)
    return cost, math.sqrt(spread + race.on_values * _values_spread(cost, variance, worlds))


@subroutine
def verdict(race: Record) -> int:
    """Return move 0, unless another has clearly beaten it. Where the race has a check, only the fresh worlds count."""
    if race.settings.has_priors:
        return _best_gain(race, NONE)[0]
    best = leader(race)
    if race.settings.checks:
        cost, margin = checked_cost(race)
        lost_chance = race.check_totals[CHANCE] / max(race.done - race.played[best], 1)
    else:
        cost, margin = _gap(race, POINTS, best, 0)
        lost_chance = _gap(race, CHANCE, best, 0)[0]
    # Giving up points that the match does not need is no mistake.
    return best if cost > margin and lost_chance > _LEAST_PRICE * cost else 0
