"""The module's calls are kernels over one record of memory. docs/webassembly.md gives their arguments and results."""

from collections.abc import Callable

import numpy as np

from gin_agents.analysis.reasons import give_reasons
from gin_agents.exporting.wasm.arguments import (
    read_cards,
    read_last_snapshot,
    read_more_rules,
    read_position,
    read_rules,
    read_snapshot,
    refuse,
)
from gin_agents.exporting.wasm.inference import assess, luck_of_draw, play_out, step_table
from gin_agents.players.lapses import FINE, TOP_LEVEL, level_action
from gin_agents.search.returns import HORIZON, TO_THE_END
from gin_agents.search.rivals import list_entrants
from gin_env.kernels import (
    NEW_MATCH,
    NEXT_HAND,
    ORIGINAL_FIELDS,
    PLAY,
    Record,
    best_defence,
    best_melds,
    bits,
    lay_down,
    legality,
    position_key,
    problems,
    run_cards,
    state,
    subroutine,
    unseen_cards,
)

Call = Callable[[Record, Record, np.ndarray], int]  # (memory, bot, the network's weights)
CALLS: dict[str, Call] = {}
_IN_SET, _IN_RUN, _LOOSE, _LAID_OFF = range(1, 5)
_LOOK_DECK, _LOOK_HOLDERS, _LOOK_MOVES = 16, 68, 120  # where `look` writes each list
_SECOND_HAND = 52  # after the first hand's flags
_REASON_PARTS = 4  # a sentence, a card and two numbers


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
    if not 0 <= memory.numbers[0] < state.ACTIONS:
        return refuse(memory, problems.OUT_OF_RANGE, memory.numbers[0])
    memory.seat.played = memory.numbers[0]
    return problems.SOUND


@_call
def _recall_position(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if not memory.views[0].my_turn or not state.NONE <= memory.numbers[1] < 52:
        return state.NONE
    memory.seat.seen = memory.views[0]
    memory.seat.guessed_upcard = memory.numbers[0] != 0
    memory.seat.told_upcard = memory.numbers[1]
    memory.seat.played = state.NONE
    return 0


@_call
def _recall_snapshot(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return read_last_snapshot(memory, memory.seat)


@_call
def _legal(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if not memory.views[0].my_turn:
        return state.NONE
    legality.write_mask(memory.views[0], memory.mask)
    for action in range(state.ACTIONS):
        memory.numbers[action] = memory.mask[action]
    return 0


@_call
def _assess(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return assess(memory, bot, weights, memory.views[0], bot.encoding) if memory.views[0].my_turn else state.NONE


@_call
def _choose_finely(memory: Record, bot: Record, weights: np.ndarray) -> int:
    level = memory.numbers[0]
    seed = memory.numbers[1] & 0xFFFF_FFFF
    usual = _assess(memory, bot, weights) if 0 <= level <= TOP_LEVEL * FINE else state.NONE
    if usual == state.NONE:
        return state.NONE
    action = level_action(memory.views[0], usual, level, seed)
    return action if memory.mask[action] else usual


@_call
def _choose(memory: Record, bot: Record, weights: np.ndarray) -> int:
    level = memory.numbers[0]
    memory.numbers[0] = min(max(level, state.NONE), TOP_LEVEL + 1) * FINE
    action = _choose_finely(memory, bot, weights)
    memory.numbers[0] = level
    return action


@subroutine
def _play_one_world(memory: Record, bot: Record, weights: np.ndarray, horizon: int) -> int:
    action = memory.numbers[0]
    seed = memory.numbers[1] & 0xFFFF_FFFF
    world = memory.numbers[2]
    if not legality.is_legal(memory.views[0], action):
        return state.NONE
    key = bits.mix(position_key(memory.views[0], seed), world) & 0x7FFF_FFFF_FFFF_FFFF
    play_out(memory, bot, weights, action, key, horizon)
    return 0


@_call
def _play_out(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return _play_one_world(memory, bot, weights, HORIZON)


@_call
def _play_to_the_end(memory: Record, bot: Record, weights: np.ndarray) -> int:
    return _play_one_world(memory, bot, weights, TO_THE_END)


@_call
def _rivals(memory: Record, bot: Record, weights: np.ndarray) -> int:
    usual = _assess(memory, bot, weights)
    if usual == state.NONE:
        return state.NONE
    entrants = memory.entrants
    list_entrants(memory.views[0], memory.floats[:], np.float64(bot.temperature), usual, entrants)
    for at in range(entrants.count):
        memory.numbers[at] = entrants.actions[at]
        memory.floats[2 * at] = entrants.priors[at, 0]
        memory.floats[2 * at + 1] = entrants.priors[at, 1]
    return entrants.count


@_call
def _explain_against(memory: Record, bot: Record, weights: np.ndarray) -> int:
    action = memory.numbers[0]
    rival = memory.numbers[1]
    if not legality.is_legal(memory.views[0], action):
        return state.NONE
    if rival != state.NONE and not legality.is_legal(memory.views[0], rival):
        return state.NONE
    give_reasons(memory.views[0], action, rival, bot.large, bot.worlds, memory.reasons)
    for reason in range(memory.reasons.count):
        for part in range(_REASON_PARTS):
            memory.numbers[reason * _REASON_PARTS + part] = memory.reasons.given[reason, part]
    return memory.reasons.count


@_call
def _explain(memory: Record, bot: Record, weights: np.ndarray) -> int:
    memory.numbers[1] = state.NONE
    return _explain_against(memory, bot, weights)


@_call
def _luck(memory: Record, bot: Record, weights: np.ndarray) -> int:
    view = memory.views[0]
    drawn = memory.numbers[0]
    others = read_cards(memory.numbers[1:])
    has_drawn = view.my_turn and view.phase == state.DISCARD and view.just_taken == state.NONE
    if not (has_drawn and 0 <= drawn < 52 and view.hand & bits.bit_of(drawn)) or others & ~unseen_cards(view):
        return state.NONE
    if bits.count(others) != view.stock_left:
        return state.NONE
    memory.floats[0] = luck_of_draw(memory, bot, drawn, others)
    return 0


@subroutine
def _label(cards: int, sets: int, loose: int, labels: np.ndarray) -> None:
    runs = run_cards(cards ^ sets)
    for card in range(52):
        bit = bits.bit_of(card)
        labels[card] = _IN_SET if sets & bit else _LOOSE if loose & bit else _IN_RUN if runs & bit else _LAID_OFF
        labels[card] *= cards & bit != 0


@_call
def _arrange(memory: Record, bot: Record, weights: np.ndarray) -> int:
    cards = read_cards(memory.numbers)
    if bits.count(cards) > 11:
        return refuse(memory, problems.BAD_NUMBER, bits.count(cards))
    sets, runs = best_melds(cards)
    _label(cards, sets, cards ^ sets ^ runs, memory.numbers)
    return problems.SOUND


@_call
def _lay_down(memory: Record, bot: Record, weights: np.ndarray) -> int:
    knocker = read_cards(memory.numbers)
    defender = read_cards(memory.numbers[_SECOND_HAND:])
    if knocker & defender:
        return refuse(memory, problems.THEIRS, bits.card_at(bits.lowest_place(knocker & defender)))
    if max(bits.count(knocker), bits.count(defender)) > 11:
        return refuse(memory, problems.BAD_NUMBER, max(bits.count(knocker), bits.count(defender)))
    sets, loose, defender_sets, defender_loose = lay_down(knocker, defender)
    _label(knocker, sets, loose, memory.numbers)
    _label(defender, defender_sets, defender_loose, memory.numbers[_SECOND_HAND:])
    return problems.SOUND


@_call
def _defend(memory: Record, bot: Record, weights: np.ndarray) -> int:
    cards = read_cards(memory.numbers)
    if bits.count(cards) > 11:
        return refuse(memory, problems.BAD_NUMBER, bits.count(cards))
    knockers_sets = read_cards(memory.numbers[_SECOND_HAND:])
    knockers_runs = read_cards(memory.numbers[2 * _SECOND_HAND :])
    sets, loose = best_defence(cards, knockers_sets, knockers_runs)
    _label(cards, sets, loose, memory.numbers)
    return problems.SOUND


@_call
def _look(memory: Record, bot: Record, weights: np.ndarray) -> int:
    table = memory.game
    numbers = memory.numbers
    view = memory.game.views[0]
    numbers[0] = table.to_move
    numbers[1] = 1 - view.dealer
    numbers[2] = table.scores[0]
    numbers[3] = table.scores[1]
    numbers[4] = table.hand_over
    numbers[5] = table.ending
    numbers[6] = table.hand_winner
    numbers[7] = table.points
    numbers[8] = table.match_over
    numbers[9] = table.match_winner
    numbers[10] = view.limit
    numbers[11] = view.multiplier
    numbers[12] = view.stock_left
    numbers[13] = view.move_count
    numbers[14] = view.upcard
    for card in range(52):
        numbers[_LOOK_DECK + card] = table.deck[card]
        numbers[_LOOK_HOLDERS + card] = (
            0 if view.hand & bits.bit_of(card) else 1 if table.views[1].hand & bits.bit_of(card) else state.NONE
        )
    for at in range(view.move_count):
        numbers[_LOOK_MOVES + at] = view.moves[at]
    return 0


@_call
def _new_game(memory: Record, bot: Record, weights: np.ndarray) -> int:
    table = memory.game
    seed = memory.numbers[ORIGINAL_FIELDS:]
    problem = read_rules(memory)
    if not problem:
        table.rules = memory.rules[0].fields
        table.key = bits.mix(seed[0], seed[1])
        table.hand_number = -1
        table.first_dealer = table.baselines[0] = table.baselines[1] = state.NONE
        step_table(table, NEW_MATCH, 0)
    return problem


@_call
def _play(memory: Record, bot: Record, weights: np.ndarray) -> int:
    view = memory.game.views[memory.game.to_move]
    action = memory.numbers[0]
    memory.numbers[2] = view.limit
    if not 0 <= action < state.ACTIONS:
        return refuse(memory, problems.OUT_OF_RANGE, action)
    problem, number = legality.move_problem(view, action) if view.my_turn else (problems.OVER, 0)
    if not problem:
        step_table(memory.game, PLAY, action)
    return refuse(memory, problem, number)


@_call
def _next_hand(memory: Record, bot: Record, weights: np.ndarray) -> int:
    if memory.game.hand_over:
        step_table(memory.game, NEXT_HAND, 0)
    return 0
