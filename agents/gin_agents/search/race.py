"""Race a position's moves against each other.

Advice, review, search and the page's hints differ only in their `SETTINGS`.

All the moves that are still racing are played out on the same worlds, and each round doubles the total. A host calls
`start_race`. Then, until `stop` equals `done`, it plays the racing moves on the worlds between the two, gives each
world's results to `add_world`, and calls `end_round`. Move 0 is the one in question: the bot's, or the one played.
`figures.py` then gives the verdict.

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

_MOST_WORLDS_ON_VALUES = 512  # with more, playing to the end gives the narrower interval
_CHECK_ERRORS = 6.0  # a check aims at enough worlds to put the race's gap this many standard errors from 0
_FINALISTS = 3
_FAR_BEHIND = 3.0  # in standard errors: the leader may have been lucky
_HOPEFUL = 1.5  # to stop early, drop a rival that this many errors would not put _SMALLEST_MISTAKE ahead
_SMALLEST_MISTAKE = 1.0  # in points
_RARE_POINTS = 15.0  # the swing of an ending, such as an undercut, that a few worlds may all miss
_RARE_CHANCE = 0.1  # the same swing, in chances of the match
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
def weighted_sum(
    race: Record, measure: int, move: int, weight: float, other: int, other_weight: float
) -> tuple[float, float]:
    """Return its (mean, variance of that mean), on the worlds that both moves have played."""
    count = min(race.played[move], race.played[other])
    total = weight * race.totals[measure, move, other] + other_weight * race.totals[measure, other, move]
    squares = weight**2 * race.squares[measure, move, other] + other_weight**2 * race.squares[measure, other, move]
    squares += 2 * weight * other_weight * race.products[measure, move, other]
    return total / count, max(squares - total**2 / count, 0.0) / (count * max(count - 1, 1))


@kernel
def difference(race: Record, measure: int, move: int, other: int) -> tuple[float, float]:
    """Return (how far `move` is ahead of `other`, the variance of that figure)."""
    return weighted_sum(race, measure, move, 1.0, other, -1.0)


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
    mean, variance = difference(race, POINTS, rival, 0)
    noise = max(variance * count, _LEAST_DEVIATION**2)
    evidence = count / noise
    prior = 1 / race.priors[rival, 1] ** 2
    gain = (mean * evidence + race.priors[rival, 0] * prior) / (evidence + prior)
    return gain - _MARGIN, 1 / (evidence + prior), noise


@kernel
def best_gain(race: Record, left_out: int) -> tuple[int, float]:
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
        distance = abs(gain - best_gain(race, rival)[1]) / shift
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
        behind, variance = difference(race, POINTS, best, move)
        is_placed = race.kept[move] != 0 or place < max((runners + 1) // 2, _FINALISTS)
        if race.settings.stops_early and move:
            gain, gain_variance = difference(race, POINTS, move, 0)
            is_placed &= gain + _HOPEFUL * math.sqrt(gain_variance) > _SMALLEST_MISTAKE
        may_be_safer = not race.settings.stops_early and difference(race, CHANCE, move, best)[0] > 0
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
    if race.stop == race.done and race.settings.checks and best and difference(race, CHANCE, best, 0)[0] > 0:
        _start_check(race, best)


@kernel
def _start_check(race: Record, best: int) -> None:
    """Its length is fixed before it begins, so that its mean has no bias."""
    worlds = race.worlds * race.settings.checks
    gap, variance = difference(race, POINTS, best, 0)
    if gap**2 > sampling_spread(variance, race.played[0], POINTS):  # a likely mistake, which deserves a closer look
        needed = _CHECK_ERRORS**2 * variance * race.played[0] / gap**2
        worlds = min(max(worlds, needed if race.on_values else race.worlds), race.worlds)
    race.checked = best
    race.stop = race.done + max(int(worlds), 2)
    for move in range(race.moves):
        race.racing[move] = move in (0, best)
        race.to_the_end[move] = not race.on_values


@kernel
def sampling_spread(variance: float, worlds: int, measure: int) -> float:
    """Return the square of a 95% margin that allows for one more world with a rare swing."""
    rare = _RARE_POINTS if measure == POINTS else _RARE_CHANCE
    return t_quantile(worlds - 1) ** 2 * variance + (2 * rare / worlds) ** 2
