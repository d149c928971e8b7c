"""Work out what a playout is worth to its mover. Python and WebAssembly both run this.

The luck of every draw is taken out. A short playout is worth the mean of the oracle's values at its first few turns:
the first is the least noisy, and the last the truest. A turn that the hand does not reach counts as the hand's result.

A host calls `begin_playout`, and plays the first move. Then, while the hand goes on and `note_position` says so, it
chooses a move, tells `note_move`, and plays it. It ends with `playout_result`.
"""

import numpy as np

from gin_agents.search.equity import match_chance, point_price
from gin_env.kernels import DISCARD, ME, OPPONENT, STOCK, Record, kernel, next_card, oracle, subroutine

HORIZON = 4  # in both seats' turns
TO_THE_END = 0

PLAYOUT = np.dtype(
    [
        # These are by the oracle's measures, and for the mover.
        ("valued", "f8", (2,)),  # the sum of the values so far, each less the luck before it
        ("luck", "f8", (2,)),
        ("next_luck", "f8", (2,)),  # if the draw that is due is from the stock
        ("score", "i8", (2,)),
        *((name, "i8") for name in ("seat", "horizon", "values")),
    ],
    align=True,
)


@kernel
def _movers_sign(playout: Record, table: Record) -> int:
    return 1 if table.to_move == playout.seat else -1


@kernel
def _note_next_luck(playout: Record, table: Record, work: Record) -> None:
    luck = oracle.luck_of(work, next_card(table))
    for measure in range(2):
        playout.next_luck[measure] = _movers_sign(playout, table) * luck[measure]


@kernel
def note_move(playout: Record, action: int) -> None:
    if action == STOCK:
        for measure in range(2):
            playout.luck[measure] += playout.next_luck[measure]


@subroutine
def begin_playout(playout: Record, table: Record, action: int, horizon: int, weights: Record, work: Record) -> None:
    view = table.views[table.to_move]
    playout.seat = table.to_move
    playout.horizon = horizon if oracle.knows(view.rules) else TO_THE_END
    playout.values = 0
    for each in range(2):
        playout.score[each] = view.score[each]
        playout.valued[each] = playout.luck[each] = 0
    if action == STOCK:
        oracle.consult_at(table, weights, work)
        _note_next_luck(playout, table, work)
        note_move(playout, action)


@subroutine
def note_position(playout: Record, table: Record, weights: Record, work: Record) -> bool:
    """Tell whether the playout goes on."""
    if table.views[table.to_move].phase == DISCARD:
        return True
    oracle.consult_at(table, weights, work)
    if playout.horizon != TO_THE_END:
        playout.values += 1
        for measure in range(2):
            value = _movers_sign(playout, table) * oracle.value_of(work, measure)
            playout.valued[measure] += value - playout.luck[measure]
        if playout.values == playout.horizon:
            return False
    _note_next_luck(playout, table, work)
    return True


@kernel
def _blend(playout: Record, measure: int, ending: float) -> float:
    turns = max(playout.horizon, 1)
    return (playout.valued[measure] + (turns - playout.values) * (ending - playout.luck[measure])) / turns


@kernel
def playout_result(playout: Record, equity: Record, net_points: int) -> tuple[float, float, float]:
    """Return (points, the chance of the match, the change in that chance at the present price of a point).

    `net_points` is how the hand ended, or 0 if it has not.
    """
    mine = playout.score[ME]
    theirs = playout.score[OPPONENT]
    before = match_chance(equity, mine, theirs)
    price = point_price(equity, mine, theirs)
    after = match_chance(equity, mine + max(net_points, 0), theirs + max(-net_points, 0))
    in_equity = _blend(playout, oracle.EQUITY, (after - before) / price)
    return _blend(playout, oracle.POINTS, 1.0 * net_points), before + in_equity * price, in_equity
