"""Run the bot inside the module: its scores, its playouts and the luck of a draw. It hosts `returns.py`."""

import numpy as np

from gin_agents.exporting.wasm.arguments import RULE_COUNT
from gin_agents.exporting.wasm.memory import encode
from gin_agents.exporting.wasm.network import run_network
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT, TIE
from gin_agents.search.equity import fill_equity
from gin_agents.search.returns import TO_THE_END, begin_playout, note_move, note_position, playout_result
from gin_env.kernels import (
    ACTIONS,
    FORCED_DRAW,
    ME,
    NONE,
    PASS,
    PLAY,
    Record,
    bits,
    deal_hidden,
    oracle,
    run_table,
    sample_hand,
    state,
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
def _unpack_oracle(memory: Record, bot: Record) -> None:
    if not memory.has_oracle:
        oracle.unpack(bot.oracle, memory.oracle)
        memory.has_oracle = True


@subroutine
def play_out(memory: Record, bot: Record, weights: np.ndarray, action: int, key: int, horizon: int) -> None:
    """Play one world out. The first three floats are what `playout_result` gives."""
    start = memory.views[0]
    table = memory.worlds[0]
    playout = memory.playout
    table.views[0] = start
    table.views[1] = start
    table.baselines[0] = table.baselines[1] = NONE
    table_from_view(table, start)
    if key != memory.world_key:
        study_view(start, bot.large, bot.worlds, memory.sampling)
        memory.world_key = key
        memory.world_hand = sample_hand(start, memory.sampling, key)
    deal_hidden(table, ~key, memory.world_hand)
    _unpack_oracle(memory, bot)
    begin_playout(playout, table, action, horizon, memory.oracle, memory.consulting)
    encoding = bot.encoding if playout.horizon == TO_THE_END else bot.quick_encoding
    net_points = step_table(table, PLAY, action)
    while not table.hand_over and note_position(playout, table, memory.oracle, memory.consulting):
        action = assess(memory, bot, weights, table.views[table.to_move], encoding)
        note_move(playout, action)
        net_points = step_table(table, PLAY, action)
    _update_equity(memory, start.rules)
    memory.floats[0], memory.floats[1], memory.floats[2] = playout_result(playout, memory.equity, net_points)


@subroutine
def luck_of_draw(memory: Record, bot: Record, drawn: int, stock: int) -> float:
    """The position is the one after the card was `drawn`, and `stock` is what was left."""
    memory.views[1] = memory.views[0]
    before = memory.views[1]
    other_cards = bits.DECK & ~(before.hand | before.pile | stock)
    was_forced = before.move_count == 3 and before.moves[0] == before.moves[1] == PASS
    before.hand ^= bits.bit_of(drawn)
    before.stock_left += 1
    before.phase = FORCED_DRAW if was_forced else state.DRAW
    if not was_forced:
        before.refused[ME] &= ~bits.bit_of(before.top)
    _unpack_oracle(memory, bot)
    oracle.consult(before, other_cards, memory.oracle, memory.consulting)
    return oracle.luck_of(memory.consulting, drawn)[oracle.POINTS]
