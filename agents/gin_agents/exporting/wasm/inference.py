"""Run the bot inside the module: its scores, its playouts and the luck of a draw. It hosts `lambda_return.py`."""

import numpy as np

from gin_agents.exporting.wasm.arguments import RULE_COUNT
from gin_agents.exporting.wasm.memory import encode
from gin_agents.exporting.wasm.network import run_network
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT, TIE
from gin_agents.search.equity import fill_equity
from gin_agents.search.lambda_return import (
    begin_playout,
    level_the_score,
    note_level_value,
    note_value,
    playout_result,
    swap_draw,
)
from gin_env.kernels import (
    ACTIONS,
    NONE,
    PLAY,
    Record,
    bits,
    deal_hidden,
    run_table,
    sample_hand,
    study_view,
    subroutine,
    table_from_view,
    write_bot_mask,
)


@subroutine
def assess(memory: Record, bot: Record, weights: np.ndarray, view: Record, encoding: int) -> int:
    """Do the work of `ScoringPlayer.assess` and `best_actions`."""
    scores = memory.floats
    mask = memory.mask
    encode(encoding, view, bot, memory, memory.seen[:])
    value = run_network(bot.shape, weights, memory.seen[: bot.shape.size], memory.layers, scores)
    best = ILLEGAL_SCORE
    write_bot_mask(view, bot.sure_wins != 0, mask)
    for action in range(ACTIONS):
        best = max(best, scores[action]) if mask[action] else best
    chosen = NONE
    for action in range(ACTIONS):
        chosen = action if chosen == NONE and mask[action] and scores[action] >= best - TIE else chosen
        scores[action] = scores[action] + (value - best) * bot.duelling if mask[action] else ILLEGAL_SCORE
    scores[ACTIONS] = value * POINTS_PER_UNIT
    return chosen


@subroutine
def step_table(table: Record, order: int, action: int) -> int:
    return run_table(table, order, action)


@subroutine
def _update_equity(memory: Record, rules: Record) -> None:
    memory.rules[0].fields = rules
    is_current = True
    for at in range(RULE_COUNT):
        is_current &= memory.rules[0].numbers[at] == memory.rules[1].numbers[at]
    if not is_current:
        memory.rules[1].fields = rules
        fill_equity(rules, memory.equity)


@subroutine
def play_out(memory: Record, bot: Record, weights: np.ndarray, action: int, key: int, on_values: bool) -> None:
    """Play one world out. The first two floats are the points and the chance of the match."""
    start = memory.views[0]
    view = memory.views[1]
    table = memory.worlds[0]
    playout = memory.playout
    table.views[0] = start
    table.views[1] = start
    table.baselines[0] = table.baselines[1] = NONE
    table_from_view(table, start)
    if key != memory.world_key:
        study_view(start, bot.large, memory.sampling)
        memory.world_key = key
        memory.world_hand = sample_hand(start, memory.sampling, bot.worlds, key)
    deal_hidden(table, ~key, memory.world_hand)
    begin_playout(playout, start, on_values, bot.plays_for_match != 0)
    encoding = bot.quick_encoding if playout.trusts_values else bot.encoding
    net_points = step_table(table, PLAY, action)
    while not table.hand_over:
        memory.views[1] = table.views[table.to_move]
        action = assess(memory, bot, weights, view, encoding)
        value = memory.floats[ACTIONS]
        if table.to_move == 0 and note_value(playout, value):
            level_the_score(view)
            assess(memory, bot, weights, view, encoding)
            note_level_value(playout, value, memory.floats[ACTIONS])
        if playout.left == 0:
            break
        net_points = step_table(table, PLAY, action)
    _update_equity(memory, start.rules)
    memory.floats[0], memory.floats[1], _ = playout_result(playout, memory.equity, net_points)


@subroutine
def luck_of_draw(memory: Record, bot: Record, weights: np.ndarray, drawn: int, stock: int) -> float:
    """Return the value with the card that was `drawn`, less the mean over the `stock` as it was."""
    luck = 0.0
    cards = bits.count(stock)
    while stock:
        other = bits.card_at(bits.lowest_place(stock))
        memory.views[1] = memory.views[0]
        stock &= stock - 1
        swap_draw(memory.views[1], drawn, other)
        assess(memory, bot, weights, memory.views[1], bot.encoding)
        luck += memory.floats[ACTIONS] * ((other == drawn) - 1 / cards)
    return luck
