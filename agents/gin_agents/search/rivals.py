"""Pick the moves that search tries against a bot's own, and say what to expect of each before any playout."""

import numpy as np

from gin_agents.players.constants import ILLEGAL_SCORE
from gin_env.kernels import ACTIONS, KNOCK, NONE, STOCK, Record, kernel, state, subroutine

_MOST_RANKED = 4
MOST_ENTRANTS = _MOST_RANKED + 2  # with the bot's own move, and one that decides on knocking the other way
# A rival's gap is how far its log-preference lies below that of the bot's move.
CLOSE_GAP = 20
_MOST_GAP = 25  # so that playouts can overrule a bot that is sure and wrong
# These are from playouts of the champion's moves: see tools/fit_priors.py.
POINTS_PER_GAP = 0.13
_DEVIATION = 0.9  # of a rival's gain, at the deal and with no gap
_DEVIATION_PER_GAP = 0.035
_DOUBLING_DRAWS = 18  # the deviation grows with the square of the cards drawn
_KNOCK_POINTS_PER_GAP = 0.4
_KNOCK_DEVIATION = 4.5

ENTRANTS = np.dtype(
    [
        ("count", "i8"),
        ("actions", "i8", (MOST_ENTRANTS,)),  # the bot's own is first
        ("priors", "f8", (MOST_ENTRANTS, 2)),  # the mean and the deviation of each one's gain over that, in points
    ],
    align=True,
)


@kernel
def _is_knock(action: int) -> bool:
    return KNOCK <= action < STOCK


@kernel
def _best_left(scores: np.ndarray, entrants: Record, only_opposite: bool) -> int:
    """Return the best legal move that has not been entered, or NONE."""
    best = NONE
    for action in range(ACTIONS):
        is_open = scores[action] > ILLEGAL_SCORE
        for entered in range(entrants.count):
            is_open &= entrants.actions[entered] != action
        if only_opposite:
            is_open &= _is_knock(action) != _is_knock(entrants.actions[0])
        if is_open and (best == NONE or scores[action] > scores[best]):
            best = action
    return best


@kernel
def _enter(view: Record, action: int, gap: float, entrants: Record) -> None:
    gap = min(max(gap, 0.0), _MOST_GAP)
    drawn = state.STOCK_SIZE - view.stock_left
    gain = -POINTS_PER_GAP * gap
    deviation = (_DEVIATION + _DEVIATION_PER_GAP * gap) * (1 + (drawn / _DOUBLING_DRAWS) ** 2)
    if _is_knock(action) != _is_knock(entrants.actions[0]):
        gain = -_KNOCK_POINTS_PER_GAP * gap
        deviation = _KNOCK_DEVIATION
    entrants.actions[entrants.count] = action
    entrants.priors[entrants.count, 0] = gain
    entrants.priors[entrants.count, 1] = deviation
    entrants.count += 1


@subroutine
def list_entrants(view: Record, scores: np.ndarray, temperature: float, usual: int, entrants: Record) -> None:
    """Enter the close moves, the next best however far behind, and the best that decides on knocking the other way."""
    entrants.count = 1
    entrants.actions[0] = usual
    has_opposite = False
    for rank in range(_MOST_RANKED):
        rival = _best_left(scores, entrants, False)
        if rival == NONE:
            return
        gap = (scores[usual] - scores[rival]) / temperature
        if rank and gap >= CLOSE_GAP:
            break
        _enter(view, rival, gap, entrants)
        has_opposite |= _is_knock(rival) != _is_knock(usual)
    rival = _best_left(scores, entrants, True)
    if rival != NONE and not has_opposite:
        _enter(view, rival, (scores[usual] - scores[rival]) / temperature, entrants)


@kernel
def _list_all(views: np.ndarray, scores: np.ndarray, temperature: float, usual: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(views)):
        list_entrants(views[row], scores[row], temperature, usual[row], out[row])


def entrants_of(views: np.ndarray, scores: np.ndarray, temperature: float, usual: np.ndarray) -> np.ndarray:
    entrants = np.zeros(len(views), ENTRANTS)
    _list_all(views, np.ascontiguousarray(scores, np.float32), temperature, usual, entrants)
    return entrants
