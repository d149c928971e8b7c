"""Reading a host's numbers. Nothing that is out of range gets past here.

Each reader returns a problem. The first two numbers are then the one that its message names, and the move at fault.
"""

import numpy as np

from gin_env.kernels import (
    ACTIONS,
    FORCED_DRAW,
    MAX_MOVES,
    ME,
    NONE,
    OPPONENT,
    ORIGINAL_FIELDS,
    RULE_FIELDS,
    Record,
    bit_of,
    kernel,
    open_view,
    problems,
    replay_moves,
    rule_out_of_range,
    shows_upcard,
    subroutine,
    take_snapshot,
)

RULE_COUNT = len(RULE_FIELDS)
_FOLLOWED_AT = 63  # just before the moves
_DEFAULTS = np.array([NONE if each.default is None else 0 if each.choices else each.default for each in RULE_FIELDS])


@kernel
def refuse(memory: Record, problem: int, number: int) -> int:
    memory.numbers[0], memory.numbers[1] = number, NONE
    return problem


@subroutine
def read_more_rules(memory: Record) -> int:
    """The fields after the original ones. They hold until they are given again."""
    numbers, count = memory.numbers, memory.numbers[0]
    if not 0 <= count <= RULE_COUNT - ORIGINAL_FIELDS:
        return refuse(memory, problems.BAD_NUMBER, count)
    for at in range(count):
        memory.more_rules[at] = numbers[1 + at]
    memory.more_rules_given = count
    return problems.SOUND


@subroutine
def read_rules(memory: Record) -> int:
    """Into `memory.rules[0]`."""
    rules = memory.rules[0].numbers
    for at in range(RULE_COUNT):
        later = at - ORIGINAL_FIELDS
        number = (
            memory.numbers[at]
            if later < 0
            else memory.more_rules[later]
            if later < memory.more_rules_given
            else _DEFAULTS[at]
        )
        rules[at] = min(max(number, -2), 0x7FFF)
    wrong = rule_out_of_range(rules)
    return problems.SOUND if wrong == NONE else refuse(memory, problems.BAD_RULE, wrong)


@subroutine
def read_cards(flags: np.ndarray) -> int:
    cards = 0
    for card in range(52):
        cards |= bit_of(card) * (flags[card] != 0)
    return cards


@subroutine
def _read_table(memory: Record, least_dealer: int) -> int:
    """What a position and a snapshot both start with: the rules, two scores, the dealer and the upcard."""
    numbers, problem = memory.numbers[ORIGINAL_FIELDS:], read_rules(memory)
    if problem:
        return problem
    for who in (ME, OPPONENT):
        if not 0 <= numbers[who] < memory.rules[0].fields.winning_score:
            return refuse(memory, problems.BAD_SCORE, numbers[who])
    if not least_dealer <= numbers[2] <= 1:
        return refuse(memory, problems.BAD_NUMBER, numbers[2])
    may_lack_upcard = least_dealer == NONE or not shows_upcard(memory.rules[0].fields)
    if not (NONE if may_lack_upcard else 0) <= numbers[3] < 52:
        return refuse(memory, problems.OUT_OF_RANGE, numbers[3])
    return problems.SOUND


@subroutine
def read_position(memory: Record) -> int:
    numbers, view = memory.numbers[ORIGINAL_FIELDS:], memory.views[0]
    view.my_turn, problem, count = False, _read_table(memory, 0), numbers[56]
    if problem or not 0 <= count <= MAX_MOVES:
        return problem if problem else refuse(memory, problems.BAD_NUMBER, count)
    for at in range(count):
        if not 0 <= numbers[57 + at] < ACTIONS:
            memory.numbers[0], memory.numbers[1] = numbers[57 + at], at
            return problems.OUT_OF_RANGE
        memory.moves[at] = numbers[57 + at]
    view.rules, view.hand = memory.rules[0].fields, read_cards(numbers[4:])
    view.score[ME], view.score[OPPONENT] = numbers[0], numbers[1]
    open_view(view, max(numbers[3], 0), numbers[2] != 0)
    problem, memory.numbers[0], memory.numbers[1] = replay_moves(view, memory.moves[:count])
    memory.numbers[2], view.my_turn = view.limit, view.my_turn * (problem == 0)
    return problem


@subroutine
def read_snapshot(memory: Record, seat: Record) -> int:
    numbers, given = memory.numbers[ORIGINAL_FIELDS:], seat.given
    memory.views[0].my_turn, problem = False, _read_table(memory, NONE)
    if problem:
        return problem
    for at, least, most in ((56, NONE, 10), (57, NONE, 51), (58, NONE, FORCED_DRAW), (111, 0, 52)):
        if not least <= numbers[at] <= most:
            return refuse(memory, problems.BAD_NUMBER, numbers[at])
    for at in range(numbers[111]):
        if not 0 <= numbers[112 + at] < 52:
            return refuse(memory, problems.OUT_OF_RANGE, numbers[112 + at])
        given.pile[at] = numbers[112 + at]
    given.rules, given.hand, given.known = memory.rules[0].fields, read_cards(numbers[4:]), read_cards(numbers[59:])
    given.score[ME], given.score[OPPONENT], given.dealer, given.upcard = numbers[0], numbers[1], numbers[2], numbers[3]
    given.limit, given.just_taken, given.phase, given.pile_size = numbers[56], numbers[57], numbers[58], numbers[111]
    problem, number = take_snapshot(seat)
    if problem:
        return refuse(memory, problem, number)
    memory.views[0] = seat.seen
    _write_position(memory, seat.seen)
    memory.numbers[_FOLLOWED_AT] = seat.followed
    return problems.SOUND


@kernel
def _write_position(memory: Record, view: Record) -> None:
    """The dealer, the upcard, the number of moves, every field of the rules, and the moves."""
    numbers, memory.rules[0].fields = memory.numbers, view.rules
    numbers[0], numbers[1], numbers[2] = view.dealer, view.upcard, view.move_count
    for at in range(RULE_COUNT):
        numbers[3 + at] = memory.rules[0].numbers[at]
    for at in range(view.move_count):
        numbers[64 + at] = view.moves[at]
