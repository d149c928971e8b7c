"""Work out what follows from a seat's view, which is all that any player or encoding is given."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import DECK, mix
from gin_env.engine.house_rules import WALL
from gin_env.engine.state import (
    ME,
    NONE,
    OPPONENT,
    Record,
)


@kernel
def move_noise(table: Record) -> int:
    """Return a random word for the mover, fixed by the deal and the move's number so that batching cannot change it."""
    return mix(table.noise_key, table.views[0].move_count)


@kernel
def unseen_cards(view: Record) -> int:
    """Return the stock, and the opponent's cards that did not come from the pile."""
    return DECK & ~(view.hand | view.pile | view.known[OPPONENT])


@kernel
def usual_stock(view: Record) -> int:
    """Return `stock_left`, adjusted as if a hand ended with the usual two cards left, which is what bots know."""
    return view.stock_left + WALL - view.rules.stock_wall


@kernel
def nearness_to_winning(view: Record, who: int) -> float:
    """Return 1 at the finish and 1/2 at 25 points from it: the resolution is where the score changes decisions."""
    return 25 / (25 + max(view.rules.winning_score - view.score[who], 0) / view.multiplier)


@kernel
def position_key(view: Record, seed: int) -> int:
    key = mix(mix(mix(seed, view.hand), view.upcard), view.score[ME] << 16 | view.score[OPPONENT])
    for at in range(view.move_count):
        key = mix(key, view.moves[at])
    return key


@kernel
def copy_views(tables: np.ndarray, rows: np.ndarray, seat: int, views: np.ndarray, noise: np.ndarray) -> None:
    """Copy out what a seat may know at each of these tables. A seat of NONE is the one to move."""
    for at in range(len(rows)):
        table = tables[rows[at]]
        views[at] = table.views[table.to_move if seat == NONE else seat]
        noise[at] = move_noise(table)
