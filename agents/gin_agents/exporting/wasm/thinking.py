"""The bot inside the module: its scores, its playouts and the luck of a draw. This is its host of `returns.py`."""

import numpy as np

from gin_agents.analysis.equity import fill_equity
from gin_agents.analysis.returns import (
    begin_playout,
    level_the_score,
    note_level_value,
    note_value,
    playout_result,
    swap_draw,
)
from gin_agents.exporting.wasm.arguments import RULE_COUNT
from gin_agents.exporting.wasm.memory import encode
from gin_agents.exporting.wasm.network import run_network
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT, TIE
from gin_env.kernels import (
    ACTIONS,
    NONE,
    PLAY,
    Record,
    card_at,
    count,
    deal_hidden,
    lowest_place,
    run_table,
    sample_hand,
    seat_view,
    study_view,
    subroutine,
    write_bot_mask,
)


@subroutine
def assess(memory: Record, bot: Record, weights: np.ndarray, view: Record) -> int:
    """`ScoringPlayer.assess` and `best_actions`."""
    seen, scores, mask = memory.seen[: bot.shape.size], memory.floats, memory.mask
    encode(bot.encoding, view, bot, memory, seen)
    value, best = run_network(bot.shape, weights, seen, memory.layers, scores), ILLEGAL_SCORE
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
    memory.rules[0].fields, is_current = rules, True
    for at in range(RULE_COUNT):
        is_current &= memory.rules[0].numbers[at] == memory.rules[1].numbers[at]
    if not is_current:
        memory.rules[1].fields = rules
        fill_equity(rules, memory.equity)


@subroutine
def play_out(memory: Record, bot: Record, weights: np.ndarray, action: int, key: int, on_values: bool) -> None:
    """One world. The first two floats are the points and the chance of the match."""
    start, view, table, playout = memory.views[0], memory.views[1], memory.worlds[0], memory.playout
    table.views[0], table.views[1] = start, start
    table.baselines[0] = table.baselines[1] = NONE
    seat_view(table, start)
    if key != memory.world_key:
        study_view(start, bot.large, memory.sampling)
        memory.world_key, memory.world_hand = key, sample_hand(start, memory.sampling, bot.worlds, key)
    deal_hidden(table, ~key, memory.world_hand)
    begin_playout(playout, start, on_values, bot.plays_for_match != 0)
    net_points = step_table(table, PLAY, action)
    while not table.hand_over:
        memory.views[1] = table.views[table.to_move]
        action, value = assess(memory, bot, weights, view), memory.floats[ACTIONS]
        if table.to_move == 0 and note_value(playout, value):
            level_the_score(view)
            assess(memory, bot, weights, view)
            note_level_value(playout, value, memory.floats[ACTIONS])
        if playout.left == 0:
            break
        net_points = step_table(table, PLAY, action)
    _update_equity(memory, start.rules)
    memory.floats[0], memory.floats[1], _ = playout_result(playout, memory.equity, net_points)


@subroutine
def luck_of_draw(memory: Record, bot: Record, weights: np.ndarray, drawn: int, stock: int) -> float:
    """The value with the card that was `drawn`, less the mean over the `stock` as it was."""
    luck, cards = 0.0, count(stock)
    while stock:
        other, memory.views[1] = card_at(lowest_place(stock)), memory.views[0]
        stock &= stock - 1
        swap_draw(memory.views[1], drawn, other)
        assess(memory, bot, weights, memory.views[1])
        luck += memory.floats[ACTIONS] * ((other == drawn) - 1 / cards)
    return luck
