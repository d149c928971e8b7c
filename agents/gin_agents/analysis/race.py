"""The race between a position's moves. Advice, review, search and the page's hints differ only in their `SETTINGS`.

All the moves that are still racing are played out on the same worlds, and each round doubles the total. A host calls
`start_race`. Then, until `stop` equals `done`, it plays the racing moves on the worlds between the two, gives each
world's results to `add_world`, and calls `end_round`. Move 0 is the one in question: the bot's, or the one played.
"""

import math

import numpy as np

from gin_env.kernels import NONE, Record, kernel, subroutine

MOST_MOVES = 22
POINTS, CHANCE = range(2)
# first_worlds: every move gets these. stops_early: the race ends once it is clear whether move 0 is a mistake.
# has_priors: a rival races against move 0 alone, and starts further behind the less the bot likes it.
# checks: at the end, move 0 meets the winner on fresh worlds, this share as many, to price it free of the race's luck.
SETTINGS = np.array(
    [
        (32, False, False, 0),
        (32, True, False, 0.25),
        (16, True, True, 0),
        (8, False, False, 0),
        (12, True, False, 0.25),
    ],
    [("first_worlds", "i8"), ("stops_early", "i8"), ("has_priors", "i8"), ("checks", "f8")],
)
PURPOSES = ("advice", "review", "search", "hint", "quick review")  # the last two are JavaScript's
ADVICE, REVIEW, SEARCH = map(PURPOSES.index, PURPOSES[:3])

_FINALISTS, _FAR_BEHIND = 3, 3.0  # in standard errors: the leader may have been lucky
_HOPEFUL, _SMALLEST_MISTAKE = 1.5, 1.0  # to stop early, drop a rival that this many errors would not put a point ahead
_RARE_POINTS, _RARE_CHANCE = 15.0, 0.1  # the swing of an ending, such as an undercut, that a few worlds may all miss
_LEAST_PRICE = 0.001  # of a point, in chances of the match; at a level score it is about 0.005
# With priors. A rival's gap is how far its log-preference lies below that of the bot's move. By playouts of the
# champion's moves, it is _POINTS_PER_GAP worse for each unit, give or take the deviation: see tools/fit_priors.py.
_POINTS_PER_GAP, _PRIOR_DEVIATION, _DEVIATION_PER_GAP = 0.13, 0.8, 0.1
_DROP_AT, _ACCEPT_AT = 1.2, 2.5  # in standard errors of a rival's gain
_MARGIN = 0.3  # points that a rival must gain, since more worlds cannot mend errors in the values or the worlds
_LEAST_DEVIATION = 8.0  # of one world's difference, as a few worlds often miss the rare large ones

_PAIRS = (2, MOST_MOVES, MOST_MOVES)  # [measure, i, j] sums over the worlds that both i and j have played
RACE = np.dtype(
    [
        ("settings", SETTINGS.dtype),
        *((name, "i8") for name in ("moves", "worlds", "done", "stop", "checked")),  # `checked` is a move, or NONE
        ("checked_total", "f8"),
        ("racing", "i8", (MOST_MOVES,)),
        ("kept", "i8", (MOST_MOVES,)),  # these race on until they are clearly worse; the host may set more
        ("gaps", "f8", (MOST_MOVES,)),  # the host sets them, for priors
        ("played", "i8", (MOST_MOVES,)),
        ("results", "f8", (2, MOST_MOVES)),  # of one world; the host sets them
        ("totals", "f8", _PAIRS),  # of i's results
        ("squares", "f8", _PAIRS),
        ("products", "f8", _PAIRS),
    ],
    align=True,
)
FIGURES = 10  # of a move: the mean, low and high of its points, cost and chance of the match, and its worlds


@kernel
def start_race(race: Record, purpose: int, moves: int, worlds: int) -> None:
    """`race` must be zeros."""
    race.settings, race.moves, race.worlds, race.checked, race.kept[0] = SETTINGS[purpose], moves, worlds, NONE, True
    race.stop = 0 if moves == 1 and race.settings.has_priors else min(race.settings.first_worlds, worlds)
    for move in range(moves):
        race.racing[move] = True


@subroutine
def add_world(race: Record) -> None:
    race.done += 1
    if race.checked != NONE:
        race.checked_total += race.results[POINTS, race.checked] - race.results[POINTS, 0]
        return
    for move in range(race.moves):
        race.played[move] += race.racing[move]
        for other in range(race.moves * race.racing[move]):
            for measure in range(2 * race.racing[other]):
                own = race.results[measure, move]
                race.totals[measure, move, other] += own
                race.squares[measure, move, other] += own * own
                race.products[measure, move, other] += own * race.results[measure, other]


@kernel
def t_quantile(degrees: int) -> float:
    """Student's two-sided 95% point, by its series, since WebAssembly has no library to ask."""
    if degrees <= 3:
        return (12.706, 4.303, 3.182)[max(degrees, 1) - 1]
    return 1.959964 + (2.372271 + (2.822499 + (2.555850 + 1.589534 / degrees) / degrees) / degrees) / degrees


@subroutine
def _mix(race: Record, measure: int, move: int, weight: float, other: int, other_weight: float) -> tuple[float, float]:
    """(mean, variance of that mean) of a weighted sum of two moves' results, on the worlds that both have played."""
    count = min(race.played[move], race.played[other])
    total = weight * race.totals[measure, move, other] + other_weight * race.totals[measure, other, move]
    squares = weight**2 * race.squares[measure, move, other] + other_weight**2 * race.squares[measure, other, move]
    squares += 2 * weight * other_weight * race.products[measure, move, other]
    return total / count, max(squares - total**2 / count, 0.0) / (count * max(count - 1, 1))


@kernel
def leader(race: Record) -> int:
    """The move with the most points, among those that have played the most worlds."""
    best = 0
    for move in range(race.moves):
        ahead = (
            race.played[move] == race.played[best] and race.totals[POINTS, move, move] > race.totals[POINTS, best, best]
        )
        best = move if ahead or race.played[move] > race.played[best] else best
    return best


@subroutine
def _gain(race: Record, rival: int) -> tuple[float, float]:
    """(how far a rival is ahead of move 0 by its prior and its playouts, less the margin; the standard error)."""
    count, (mean, variance), gap = race.played[rival], _mix(race, POINTS, rival, 1.0, 0, -1.0), race.gaps[rival]
    evidence, prior = (
        count / max(variance * (count - 1), _LEAST_DEVIATION**2),
        1 / (_PRIOR_DEVIATION + _DEVIATION_PER_GAP * gap) ** 2,
    )
    return (mean * evidence - _POINTS_PER_GAP * gap * prior) / (evidence + prior) - _MARGIN, 1 / math.sqrt(
        evidence + prior
    )


@kernel
def _keep_the_undecided(race: Record) -> None:
    for rival in range(1, race.moves):
        gain, error = _gain(race, rival)
        race.racing[rival] &= -_DROP_AT * error < gain < _ACCEPT_AT * error


@kernel
def _keep_the_better_half(race: Record) -> None:
    best, runners = leader(race), 0
    for move in range(race.moves):
        runners += race.played[move] == race.done
    for move in range(race.moves):
        place, own = 0, race.totals[POINTS, move, move]
        for other in range(race.moves):
            theirs = race.totals[POINTS, other, other]
            place += race.played[other] == race.done and (theirs > own or (theirs == own and other < move))
        behind, variance = _mix(race, POINTS, best, 1.0, move, -1.0)
        is_placed = race.kept[move] != 0 or place < max((runners + 1) // 2, _FINALISTS)
        if race.settings.stops_early and move:
            gain, gain_variance = _mix(race, POINTS, move, 1.0, 0, -1.0)
            is_placed &= gain + _HOPEFUL * math.sqrt(gain_variance) > _SMALLEST_MISTAKE
        race.racing[move] &= is_placed and behind <= _FAR_BEHIND * math.sqrt(variance)


@subroutine
def end_round(race: Record) -> None:
    if race.checked != NONE:
        return
    if race.settings.has_priors:
        _keep_the_undecided(race)
    else:
        _keep_the_better_half(race)
    rivals = 0
    for move in range(1, race.moves):
        rivals += race.racing[move]
    if not race.settings.stops_early or (race.racing[0] and rivals):
        race.stop = min(2 * race.done, race.worlds)
    best = leader(race)
    if race.stop == race.done and race.settings.checks and best and _mix(race, CHANCE, best, 1.0, 0, -1.0)[0] > 0:
        race.checked, race.stop = best, race.done + max(int(race.worlds * race.settings.checks), 1)
        for move in range(race.moves):
            race.racing[move] = move in (0, best)


@kernel
def _anchored(race: Record, measure: int, move: int, best: int) -> tuple[float, float]:
    """A move's mean, corrected by how lucky its worlds were for the best move, which played more; and its variance."""
    own, every = race.played[move], race.played[best]
    mean, variance = _mix(race, measure, move, 1.0, best, own / every - 1)
    total = race.totals[measure, best, best] - race.totals[measure, best, move]
    squares, rest = race.squares[measure, best, best] - race.squares[measure, best, move], every - own
    if rest > 1:
        variance += max(squares - total**2 / rest, 0.0) * rest / (rest - 1) / every**2
    return mean + total / every, variance


@kernel
def _margin(variance: float, worlds: int, rare: float) -> float:
    """Of a 95% interval that allows for one more world with a `rare` swing."""
    return math.sqrt(t_quantile(worlds - 1) ** 2 * variance + (2 * rare / worlds) ** 2)


@subroutine
def write_figures(race: Record, move: int, out: np.ndarray) -> None:
    best, worlds = leader(race), race.played[move]
    points, variance = _anchored(race, POINTS, move, best)
    margin = _margin(variance, worlds, _RARE_POINTS)
    out[0], out[1], out[2] = points, points - margin, points + margin
    cost, variance = _mix(race, POINTS, best, 1.0, move, -1.0)
    margin = 0.0 if move == best else _margin(variance, worlds, _RARE_POINTS)
    out[3], out[4], out[5] = max(cost, 0.0), cost - margin, max(cost + margin, 0.0)
    chance, variance = _anchored(race, CHANCE, move, best)
    margin = _margin(variance, worlds, _RARE_CHANCE)
    for at, figure in enumerate((chance, chance - margin, chance + margin)):
        out[6 + at] = min(max(figure, 0.0), 1.0)
    out[9] = worlds


@subroutine
def verdict(race: Record) -> tuple[int, float]:
    """(move 0, unless another has clearly beaten it; what move 0 cost on the fresh worlds, if it was checked).

    Giving up points that the match does not need is no mistake.
    """
    best, most = 0, 0.0
    if race.settings.has_priors:
        for rival in range(1, race.moves):
            if _gain(race, rival)[0] > most:
                best, most = rival, _gain(race, rival)[0]
        return best, 0.0
    best, checks = leader(race), race.done - race.played[leader(race)]
    cost, variance = _mix(race, POINTS, best, 1.0, 0, -1.0)
    is_clear = cost > _margin(variance, race.played[0], _RARE_POINTS)
    matters = _mix(race, CHANCE, best, 1.0, 0, -1.0)[0] > _LEAST_PRICE * cost
    return best if is_clear and matters else 0, race.checked_total / max(checks, 1)
