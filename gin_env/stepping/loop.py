"""This one loop steps every table. `Simulator` is its only caller in Python."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.dealing import deal_next_hand, hand_out_deck, start_match
from gin_env.engine.knowledge import move_noise
from gin_env.engine.legality import is_legal
from gin_env.engine.moves import apply_move, forfeit_hand
from gin_env.engine.state import NONE, Record
from gin_env.stepping.baselines import baseline_action

# What to do at a table before its seated baselines play on.
PLAY, NEW_MATCH, NEXT_HAND, HAND_OUT, RESUME = range(5)


@kernel
def run_table(table: Record, order: int, action: int) -> int:
    """Carry out an order, and play on until the caller must move or the episode ends. Returns seat 0's net points."""
    if order == NEW_MATCH or (order == NEXT_HAND and table.match_over):
        start_match(table, table.first_dealer)
    elif order == NEXT_HAND:
        deal_next_hand(table)
    elif order == HAND_OUT:
        hand_out_deck(table)
    net = 0
    given = order == PLAY
    while not table.hand_over:
        if not given:
            if table.baselines[table.to_move] == NONE:
                break
            action = baseline_action(table.baselines[table.to_move], table.views[table.to_move], move_noise(table))
        if given and not is_legal(table.views[table.to_move], action):
            forfeit_hand(table)
        else:
            apply_move(table, action)
        given = False
        if table.hand_over:
            net += table.points * (1 - 2 * table.hand_winner)
            if table.whole_match and not table.match_over:
                deal_next_hand(table)
    return net


@kernel
def run_tables(tables: np.ndarray, rows: np.ndarray, order: int, actions: np.ndarray, points: np.ndarray) -> None:
    for at in range(len(rows)):
        net = run_table(tables[rows[at]], order, actions[at])
        points[at, 0] = net
        points[at, 1] = -net


@kernel
def first_illegal(tables: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
    for at in range(len(rows)):
        table = tables[rows[at]]
        if not table.hand_over and not is_legal(table.views[table.to_move], actions[at]):
            return at
    return NONE
