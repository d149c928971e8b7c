"""Measure how much better the stock's top card is for the mover than the average of the stock.

It reads hidden cards.
"""

import numpy as np

from gin_env.compiler.features import put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import bit_of
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.melds import least_cost_after_discard
from gin_env.engine.moves import next_card
from gin_env.engine.state import DISCARD
from gin_env.observations.outlook import DRAW_ODDS, look_ahead, set_draw_odds

# A drop in deadwood or in loose cards is worth more or less as the hand goes on, hence the products.
DRAW_LUCK = (
    *("deadwood_drop", "loose_drop", "can_knock", "gin", "one_loose", "two_loose"),
    *("deadwood_drop_by_turn", "loose_drop_by_turn", "deadwood_drop_by_loose", "loose_drop_by_loose"),
)
_WORKSPACE = np.dtype([("odds", DRAW_ODDS), ("nothing", "f4", (64,))], align=True)


@kernel
def _write_all(tables: np.ndarray, rows: np.ndarray, surprises: np.ndarray, workspace: np.ndarray) -> None:
    work = workspace[0]
    for at in range(len(rows)):
        table = tables[rows[at]]
        view = table.views[table.to_move]
        if not view.my_turn or view.phase == DISCARD:
            continue
        set_draw_odds(work.odds, unseen_cards(view) & ~table.views[1 - table.to_move].hand, work.nothing)
        before = look_ahead(view.hand, work.odds, view.limit)
        after = least_cost_after_discard(view.hand | bit_of(next_card(table)))
        deadwood = after >> 4
        loose = after & 15
        drop = (before.deadwood - deadwood - before.expected_drop) / 10
        loose_drop = (before.loose - loose - before.expected_loose_drop) / 2
        values = (
            drop,
            loose_drop,
            (deadwood <= view.limit) - before.knock_chance,
            (loose == 0) - before.gin_chance,
            (loose <= 1) - before.one_loose_chance,
            (loose <= 2) - before.two_loose_chance,
            drop * view.turns / 15,
            loose_drop * view.turns / 15,
            drop * before.loose / 5,
            loose_drop * before.loose / 5,
        )
        put(surprises[at], 0, values)


def draw_luck_at(tables: np.ndarray, rows: np.ndarray) -> np.ndarray:
    surprises = np.zeros((len(rows), len(DRAW_LUCK)), np.float32)
    _write_all(tables, rows, surprises, np.zeros(1, _WORKSPACE))
    return surprises
