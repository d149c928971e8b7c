"""A playout is worth to its mover a λ-return over the bot's own values. Python and WebAssembly both run this.

A host plays the hand on. It shows each value to `note_value`, and ends with `playout_result`.
"""

import numpy as np

from gin_agents.search.equity import match_chance, point_price
from gin_env.kernels import ME, OPPONENT, Record, bit_of, kernel

# Each of the mover's later decisions takes this share of what is left of the result from the bot's value there, and the
# last one of the horizon takes it all. That has about a third of the deviation of playing to the end.
_VALUE_SHARE = 0.2
_HORIZON = 7
EXACT_STOCK = 10  # with no more cards than this in the stock, hands are played to the end
# A bot that plays for the match values a hand in points only at a level score. How far its values are from points
# changes slowly, so it is asked again at a level score only here and at the horizon.
_LEVEL_AT = 4

PLAYOUT = np.dtype(
    [
        ("left", "f8"),  # the share of the result that no value has taken; the playout is over at 0
        ("valued", "f8"),  # the sum of the shares taken, each times its value
        ("unconverted", "f8"),  # the shares among them that are not yet in points
        ("conversion", "f8"),  # what turns the others into points
        ("score", "i8", (2,)),
        ("decisions", "i8"),
        ("trusts_values", "?"),
        ("converts", "?"),
    ],
    align=True,
)


@kernel
def begin_playout(playout: Record, view: Record, has_values: bool, converts: bool) -> None:
    playout.left = 1
    playout.valued = 0
    playout.unconverted = 0
    playout.conversion = 0
    playout.decisions = 0
    playout.score[ME] = view.score[ME]
    playout.score[OPPONENT] = view.score[OPPONENT]
    playout.trusts_values = has_values and view.stock_left > EXACT_STOCK
    playout.converts = converts and view.score[ME] + view.score[OPPONENT] > 0


@kernel
def note_value(playout: Record, value: float) -> bool:
    """Note the value at a decision of the mover's. Says whether `note_level_value` must follow."""
    if not playout.trusts_values:
        return False
    playout.decisions += 1
    share = playout.left * (_VALUE_SHARE if playout.decisions < _HORIZON else 1.0)
    playout.left = playout.left - share if playout.decisions < _HORIZON else 0.0
    playout.valued += share * value
    playout.unconverted += share * playout.converts
    return playout.converts and playout.decisions in (_LEVEL_AT, _HORIZON)


@kernel
def level_the_score(view: Record) -> None:
    view.score[ME] = view.score[OPPONENT] = 0


@kernel
def swap_draw(view: Record, drawn: int, other: int) -> None:
    """Make the view as if another card had come from the stock, at a level score so that its value is in points."""
    view.hand ^= bit_of(drawn) ^ bit_of(other)
    level_the_score(view)


@kernel
def note_level_value(playout: Record, value: float, level_value: float) -> None:
    playout.conversion += playout.unconverted * (level_value - value)
    playout.unconverted = 0


@kernel
def playout_result(playout: Record, equity: Record, net_points: int) -> tuple[float, float, float]:
    """Return (points, the chance of the match, the change in that chance at the present price of a point).

    `net_points` is how the hand ended, or 0 if it has not.
    """
    mine = playout.score[ME]
    theirs = playout.score[OPPONENT]
    before = match_chance(equity, mine, theirs)
    price = point_price(equity, mine, theirs)
    ending = (match_chance(equity, mine + max(net_points, 0), theirs + max(-net_points, 0)) - before) / price
    points = (
        playout.valued + playout.conversion + playout.unconverted * (net_points - ending) + playout.left * net_points
    )
    in_equity = playout.valued + playout.left * ending
    return points, before + in_equity * price, in_equity
