"""The module's calls, as kernels over one record of memory. docs/webassembly.md gives their arguments and results."""

from collections.abc import Callable

import numpy as np

from gin_agents.analysis.reasons import give_reasons
from gin_agents.exporting.wasm.arguments import (
    read_cards,
    read_more_rules,
    read_position,
    read_rules,
    read_snapshot,
    refuse,
)
from gin_agents.exporting.wasm.thinking import assess, luck_of_draw, play_out, step_table
from gin_agents.players.mistakes import FINE, TOP_LEVEL, level_action
from gin_env.kernels import (
    ACTIONS,
    DISCARD,
    KNOCK,
    NEW_MATCH,
    NEXT_HAND,
    NONE,
    ORIGINAL_FIELDS,
    PLAY,
    Record,
    best_melds,
    bit_of,
    card_at,
    count,
    is_legal,
    lay_down,
    lowest_place,
    mix,
    move_problem,
    position_key,
    problems,
    run_cards,
    subroutine,
    unseen_cards,
    write_mask,
)

Call = Callable[[Record, Record, np.ndarray], int]  # (memory, bot, the network's weights)
CALLS: dict[str, Call] = {}
_IN_SET, _IN_RUN, _LOOSE, _LAID_OFF = range(1, 5)


def _call(function: Call) -> Call:
    """`_name` is exported as `okgin_name`."""
    return CALLS.setdefault(function.__name__.removeprefix("_"), subroutine(function))


@_call
def _more_rules(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return read_more_rules(memory)


@_call
def _position(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return read_position(memory)


@_call
def _snapshot(memory: Record, bot: Record, weights: np.ndarray) -> int:
    memory.forgetful_seat.remembers = False
    return read_snapshot(memory, memory.forgetful_seat)


@_call
def _follow(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return read_snapshot(memory, memory.seat)


@_call
def _played(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if not 0 <= memory.numbers[0] < ACTIONS:
        return refuse(memory, problems.OUT_OF_RANGE, memory.numbers[0])
    memory.seat.played = memory.numbers[0]
    return problems.SOUND


@_call
def _legal(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if not memory.views[0].my_turn:
        return NONE
    write_mask(memory.views[0], memory.mask)
    for action in range(ACTIONS):
        memory.numbers[action] = memory.mask[action]
    return 0


@_call
def _assess(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return assess(memory, bot, weights, memory.views[0]) if memory.views[0].my_turn else NONE


@_call
def _choose_finely(memory: Record, bot: Record, weights: np.ndarray) -> int:
    level, seed = memory.numbers[0], memory.numbers[1] & 0xFFFF_FFFF
    usual = _assess(memory, bot, weights) if 0 <= level <= TOP_LEVEL * FINE else NONE
    if usual == NONE:
        return NONE
    action = level_action(memory.views[0], usual, level, seed)
    return action if memory.mask[action] else usual


@_call
def _choose(memory: Record, bot: Record, weights: np.ndarray) -> int:
    level = memory.numbers[0]
    memory.numbers[0] = min(max(level, NONE), TOP_LEVEL + 1) * FINE
    action, memory.numbers[0] = _choose_finely(memory, bot, weights), level
    return action


@subroutine
def _play_one_world(memory: Record, bot: Record, weights: np.ndarray, on_values: bool) -> int:
    action, seed, world = memory.numbers[0], memory.numbers[1] & 0xFFFF_FFFF, memory.numbers[2]
    if not is_legal(memory.views[0], action):
        return NONE
    key = mix(position_key(memory.views[0], seed), world) & 0x7FFF_FFFF_FFFF_FFFF
    play_out(memory, bot, weights, action, key, on_values)
    return 0


@_call
def _play_out(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return _play_one_world(memory, bot, weights, True)


@_call
def _play_to_the_end(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return _play_one_world(memory, bot, weights, False)


@_call
def _explain(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if not is_legal(memory.views[0], memory.numbers[0]):
        return NONE
    give_reasons(memory.views[0], memory.numbers[0], bot.large, bot.worlds, memory.reasons)
    for at in range(4 * memory.reasons.count):
        memory.numbers[at] = memory.reasons.given[at >> 2, at & 3]
    return memory.reasons.count


@_call
def _luck(memory: Record, bot: Record, weights: np.ndarray) -> int:
    view, drawn, others = memory.views[0], memory.numbers[0], read_cards(memory.numbers[1:])
    has_drawn = view.my_turn and view.phase == DISCARD and view.just_taken == NONE
    if not (has_drawn and 0 <= drawn < 52 and view.hand & bit_of(drawn)) or others & ~unseen_cards(view):
        return NONE
    memory.floats[0] = luck_of_draw(memory, bot, weights, drawn, others | bit_of(drawn))
    return 0


@subroutine
def _label(cards: int, sets: int, loose: int, labels: np.ndarray) -> None:
    runs = run_cards(cards ^ sets)
    for card in range(52):
        bit = bit_of(card)
        labels[card] = _IN_SET if sets & bit else _LOOSE if loose & bit else _IN_RUN if runs & bit else _LAID_OFF
        labels[card] *= cards & bit != 0


@_call
def _arrange(memory: Record, bot: Record, weights: np.ndarray) -> int:
    cards = read_cards(memory.numbers)
    if count(cards) > 11:
        return refuse(memory, problems.BAD_NUMBER, count(cards))
    sets, runs = best_melds(cards)
    _label(cards, sets, cards ^ sets ^ runs, memory.numbers)
    return problems.SOUND


@_call
def _lay_down(memory: Record, bot: Record, weights: np.ndarray) -> int:
    knocker, defender = read_cards(memory.numbers), read_cards(memory.numbers[KNOCK:])
    if knocker & defender:
        return refuse(memory, problems.THEIRS, card_at(lowest_place(knocker & defender)))
    if max(count(knocker), count(defender)) > 11:
        return refuse(memory, problems.BAD_NUMBER, max(count(knocker), count(defender)))
    sets, loose, defender_sets, defender_loose = lay_down(knocker, defender)
    _label(knocker, sets, loose, memory.numbers)
    _label(defender, defender_sets, defender_loose, memory.numbers[KNOCK:])
    return problems.SOUND


@_call
def _look(memory: Record, bot: Record, weights: np.ndarray) -> int:
    table, numbers, view = memory.game, memory.numbers, memory.game.views[0]
    numbers[0], numbers[1], numbers[2], numbers[3] = table.to_move, 1 - view.dealer, table.scores[0], table.scores[1]
    numbers[4], numbers[5], numbers[6], numbers[7] = table.hand_over, table.ending, table.hand_winner, table.points
    numbers[8], numbers[9], numbers[10], numbers[11] = table.match_over, table.match_winner, view.limit, view.multiplier
    numbers[12], numbers[13], numbers[14] = view.stock_left, view.move_count, view.upcard
    for card in range(52):
        numbers[16 + card] = table.deck[card]
        numbers[68 + card] = 0 if view.hand & bit_of(card) else 1 if table.views[1].hand & bit_of(card) else NONE
    for at in range(view.move_count):
        numbers[120 + at] = view.moves[at]
    return 0


@_call
def _new_game(memory: Record, bot: Record, weights: np.ndarray) -> int:
    table, seed, problem = memory.game, memory.numbers[ORIGINAL_FIELDS:], read_rules(memory)
    if not problem:
        table.rules, table.key, table.hand_number = memory.rules[0].fields, mix(seed[0], seed[1]), -1
        table.first_dealer = table.baselines[0] = table.baselines[1] = NONE
        step_table(table, NEW_MATCH, 0)
    return problem


@_call
def _play(memory: Record, bot: Record, weights: np.ndarray) -> int:
    view, action = memory.game.views[memory.game.to_move], memory.numbers[0]
    memory.numbers[2] = view.limit
    if not 0 <= action < ACTIONS:
        return refuse(memory, problems.OUT_OF_RANGE, action)
    problem, number = move_problem(view, action) if view.my_turn else (problems.OVER, 0)
    if not problem:
        step_table(memory.game, PLAY, action)
    return refuse(memory, problem, number)


@_call
def _next_hand(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if memory.game.hand_over:
        step_table(memory.game, NEXT_HAND, 0)
    return 0
