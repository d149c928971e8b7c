"""The module's calls, as kernels over one record of memory. docs/web.md gives each call's arguments and results."""

import numpy as np

from gin_agents.exporting.wasm.network import LAYERS, SHAPE, run_network, subroutine
from gin_agents.players.constants import EXACT_STOCK, HORIZON, ILLEGAL_SCORE, POINTS_PER_UNIT, TIE, VALUE_SHARE
from gin_agents.players.mistakes import LEVELS, level_action
from gin_env.kernels import (
    ACTIONS,
    BELIEF,
    FORESIGHT_WORKSPACE,
    INSIGHT_WORKSPACE,
    KNOCK,
    LARGE,
    LOOKAHEAD_WORKSPACE,
    MAX_MOVES,
    ME,
    NEW_MATCH,
    NEXT_HAND,
    NONE,
    OPPONENT,
    OUT_OF_RANGE,
    PLAY,
    RULES,
    SMALL,
    TABLE,
    VIEW,
    WORLD_WEIGHTS_SHAPE,
    WORLD_WORKSPACE,
    Record,
    best_melds,
    bit_of,
    deal_hidden,
    keep_sure_wins,
    lay_down,
    mix,
    move_problem,
    open_view,
    position_key,
    replay_moves,
    run_cards,
    run_table,
    sample_hand,
    seat_view,
    study_view,
    widen,
    write_foresight,
    write_insight,
    write_lookahead,
    write_mask,
    write_planes,
)

CALLS = (
    "position",
    "legal",
    "assess",
    "choose",
    "play_out",
    "arrange",
    "lay_down",
    "new_game",
    "play",
    "next_hand",
    "look",
)
_POSITION, _LEGAL, _ASSESS, _CHOOSE, _PLAY_OUT, _ARRANGE, _LAY_DOWN, _NEW_GAME, _PLAY, _NEXT_HAND, _LOOK = range(
    len(CALLS)
)
ENCODINGS = ("planes", "lookahead", "insight", "foresight")
NUMBERS = 512
_RULE_COUNT = len(RULES.names or ())
_IN_SET, _IN_RUN, _LOOSE, _LAID_OFF = range(1, 5)

# What export adds to the engine. The network's weights follow it.
BOT = np.dtype(
    [
        ("shape", SHAPE),
        *((name, "<i4") for name in ("encoding", "duelling", "sure_wins", "plays_for_match")),
        ("lapses", "<i4", (LEVELS,)),
        ("small_belief", SMALL.weights_type),
        ("large_belief", LARGE.weights_type),
        ("worlds", "<f4", WORLD_WEIGHTS_SHAPE),
    ]
)
MEMORY = np.dtype(
    [
        ("numbers", "i4", (NUMBERS,)),  # a call's arguments, and then its results
        ("floats", "f4", (ACTIONS + 1,)),  # the scores, and then the value
        ("game", TABLE),  # a host keeps several games by copying this in and out
        ("views", VIEW, (2,)),  # the position that was last given, and a spare
        ("worlds", TABLE, (1,)),
        ("mask", "i1", (ACTIONS,)),
        ("moves", "u1", (MAX_MOVES,)),
        ("seen", "f4", (1024,)),
        ("belief", BELIEF),
        ("lookahead", LOOKAHEAD_WORKSPACE),
        ("insight", INSIGHT_WORKSPACE),
        ("foresight", FORESIGHT_WORKSPACE),
        ("sampling", WORLD_WORKSPACE),
        ("layers", LAYERS),
    ],
    align=True,
)


@subroutine
def _read_rules(numbers: np.ndarray, rules: Record) -> None:
    rules.knock_limit, rules.ace_means_gin, rules.spades_double, rules.gin_bonus = (
        numbers[0],
        numbers[1],
        numbers[2],
        numbers[3],
    )
    rules.undercut_bonus, rules.big_gin_bonus, rules.winning_score, rules.next_dealer = (
        numbers[4],
        numbers[5],
        numbers[6],
        numbers[7],
    )


@subroutine
def _read_cards(flags: np.ndarray) -> int:
    cards = 0
    for card in range(52):
        cards |= bit_of(card) * (flags[card] != 0)
    return cards


@subroutine
def _read_position(memory: Record) -> int:
    numbers, view = memory.numbers[_RULE_COUNT:], memory.views[0]
    _read_rules(memory.numbers, view.rules)
    view.score[ME], view.score[OPPONENT], view.hand = numbers[0], numbers[1], _read_cards(numbers[4:])
    count, view.my_turn = min(max(numbers[56], 0), MAX_MOVES), False
    if not 0 <= numbers[3] < 52:
        memory.numbers[0], memory.numbers[1] = numbers[3], NONE
        return OUT_OF_RANGE
    for at in range(count):
        if not 0 <= numbers[57 + at] < ACTIONS:
            memory.numbers[0], memory.numbers[1] = numbers[57 + at], at
            return OUT_OF_RANGE
        memory.moves[at] = numbers[57 + at]
    open_view(view, widen(numbers[3]), numbers[2] != 0)
    problem, memory.numbers[0], memory.numbers[1] = replay_moves(view, memory.moves[:count])
    memory.numbers[2], view.my_turn = view.limit, view.my_turn * (problem == 0)
    return problem


@subroutine
def _assess(memory: Record, bot: Record, weights: np.ndarray, view: Record) -> int:
    """`ScoringPlayer.assess` and `best_actions`."""
    seen, scores, mask = memory.seen[: bot.shape.size], memory.floats, memory.mask
    if bot.encoding == 0:
        write_planes(view, seen)
    elif bot.encoding == 1:
        write_lookahead(view, memory.belief, memory.lookahead, seen)
    elif bot.encoding == 2:
        write_insight(view, bot.small_belief, memory.insight, seen)
    else:
        write_foresight(view, bot.large_belief, memory.foresight, seen)
    value, best = run_network(bot.shape, weights, seen, memory.layers, scores), ILLEGAL_SCORE
    write_mask(view, mask)
    if bot.sure_wins:
        keep_sure_wins(view, mask)
    for action in range(ACTIONS):
        best = max(best, scores[action]) if mask[action] else best
    chosen = NONE
    for action in range(ACTIONS):
        chosen = action if chosen == NONE and mask[action] and scores[action] >= best - TIE else chosen
        scores[action] = scores[action] + (value - best) * bot.duelling if mask[action] else ILLEGAL_SCORE
    scores[ACTIONS] = value * POINTS_PER_UNIT
    return chosen


@subroutine
def _play_out(memory: Record, bot: Record, weights: np.ndarray, action: int, key: int) -> float:
    """One world of `search.playouts`, in points."""
    start, table = memory.views[0], memory.worlds[0]
    table.views[0], table.views[1] = start, start
    table.baselines[0] = table.baselines[1] = NONE
    seat_view(table, start)
    study_view(start, bot.large_belief, memory.sampling)
    deal_hidden(table, ~key, sample_hand(start, memory.sampling, bot.worlds, key))
    points, left, decisions = 0.0, 1.0, 0
    while True:
        final = run_table(table, widen(PLAY), action)
        if table.hand_over:
            return points + left * final
        valued = table.to_move == 0 and start.stock_left > EXACT_STOCK
        memory.views[1] = table.views[table.to_move]
        view = memory.views[1]
        for again in range(1 + (valued and bot.plays_for_match and view.score[ME] + view.score[OPPONENT] > 0)):
            chosen = _assess(memory, bot, weights, view)
            action = action if again else chosen
            view.score[ME] = view.score[OPPONENT] = 0
        if valued:
            decisions += 1
            share = left * (VALUE_SHARE if decisions < HORIZON else 1.0)
            points, left = points + share * memory.floats[ACTIONS], left - share
            if decisions == HORIZON:
                return points


@subroutine
def _label(cards: int, sets: int, loose: int, labels: np.ndarray) -> None:
    runs = run_cards(cards ^ sets)
    for card in range(52):
        bit = bit_of(card)
        labels[card] = _IN_SET if sets & bit else _LOOSE if loose & bit else _IN_RUN if runs & bit else _LAID_OFF
        labels[card] *= cards & bit != 0


@subroutine
def _look(table: Record, numbers: np.ndarray) -> None:
    view = table.views[0]
    numbers[0], numbers[1], numbers[2], numbers[3] = table.to_move, 1 - view.dealer, table.scores[0], table.scores[1]
    numbers[4], numbers[5], numbers[6], numbers[7] = table.hand_over, table.ending, table.hand_winner, table.points
    numbers[8], numbers[9], numbers[10], numbers[11] = table.match_over, table.match_winner, view.limit, view.multiplier
    numbers[12], numbers[13] = view.stock_left, view.move_count
    for card in range(52):
        numbers[16 + card] = table.deck[card]
        numbers[68 + card] = 0 if view.hand & bit_of(card) else 1 if table.views[1].hand & bit_of(card) else NONE
    for at in range(view.move_count):
        numbers[120 + at] = view.moves[at]


@subroutine
def _game_call(memory: Record, call: int) -> int:
    table, numbers = memory.game, memory.numbers
    order, action = NEXT_HAND if table.hand_over else PLAY, widen(numbers[0])
    if call == _NEW_GAME:
        _read_rules(numbers, table.rules)
        table.key, table.hand_number, order = mix(widen(numbers[8]), widen(numbers[9])), -1, NEW_MATCH
        table.first_dealer = table.baselines[0] = table.baselines[1] = NONE
    elif call == _PLAY:
        view = table.views[table.to_move]
        numbers[1], numbers[2] = NONE, view.limit
        if not 0 <= action < ACTIONS:
            return OUT_OF_RANGE
        problem, numbers[0] = move_problem(view, action)
        if problem:
            return problem
    elif not table.hand_over:
        return 0
    run_table(table, widen(order), action)
    return 0


@subroutine
def call_module(call: int, memory: Record, bot: Record, weights: np.ndarray) -> int:
    numbers, view = memory.numbers, memory.views[0]
    if call == _POSITION:
        return _read_position(memory)
    if call in (_NEW_GAME, _PLAY, _NEXT_HAND):
        return _game_call(memory, call)
    if call == _LOOK:
        _look(memory.game, numbers)
    elif call == _ARRANGE:
        cards = _read_cards(numbers)
        sets, runs = best_melds(cards)
        _label(cards, sets, cards ^ sets ^ runs, numbers)
    elif call == _LAY_DOWN:
        knocker, defender = _read_cards(numbers), _read_cards(numbers[KNOCK:])
        sets, loose, defender_sets, defender_loose = lay_down(knocker, defender)
        _label(knocker, sets, loose, numbers)
        _label(defender, defender_sets, defender_loose, numbers[KNOCK:])
    elif not view.my_turn:
        return NONE
    elif call == _LEGAL:
        write_mask(view, memory.mask)
        for action in range(ACTIONS):
            numbers[action] = memory.mask[action]
    elif call == _PLAY_OUT:
        key = mix(position_key(view, widen(np.uint32(numbers[1]))), widen(numbers[2])) & 0x7FFF_FFFF_FFFF_FFFF
        memory.floats[0] = _play_out(memory, bot, weights, widen(numbers[0]), key)
    else:
        usual = _assess(memory, bot, weights, view)
        if call == _ASSESS or usual == NONE:
            return usual
        action = level_action(
            view, usual, widen(bot.lapses[min(max(numbers[0], 1), LEVELS) - 1]), widen(np.uint32(numbers[1]))
        )
        return action if memory.mask[action] else usual
    return 0
