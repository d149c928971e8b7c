"""Read a host's numbers. Nothing that is out of range gets past here.

Each reader returns a problem. The first two numbers are then the one that its message names, and the move at fault.
"""

import numpy as np

from gin_env.kernels import (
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
    snapshot_problem,
    state,
    subroutine,
    take_snapshot,
)

RULE_COUNT = len(RULE_FIELDS)

# Where each number lies, counted from the end of the rules. A set of cards is 52 flags.
_SCORES, _DEALER, _UPCARD, _HAND = 0, 2, 3, 4
_MOVE_COUNT, _MOVES = 56, 57  # a position goes on with these
_LIMIT, _JUST_TAKEN, _PHASE, _KNOWN, _PILE_SIZE, _PILE = 56, 57, 58, 59, 111, 112  # and a snapshot with these
_SNAPSHOT_RANGES = (
    (_LIMIT, state.NONE, 10),
    (_JUST_TAKEN, state.NONE, 51),
    (_PHASE, state.NONE, state.FORCED_DRAW),
    (_PILE_SIZE, 0, 52),
)
# The answer to a snapshot is the position that was rebuilt from it.
_OUT_DEALER, _OUT_UPCARD, _OUT_MOVE_COUNT, _OUT_RULES, _OUT_MOVES = 0, 1, 2, 3, 64
_OUT_GUESSED_UPCARD, _OUT_TOLD_UPCARD, _OUT_FOLLOWED = 61, 62, 63

_DEFAULTS = np.array(
    [state.NONE if each.default is None else 0 if each.choices else each.default for each in RULE_FIELDS]
)


@kernel
def refuse(memory: Record, problem: int, number: int) -> int:
    memory.numbers[0] = number
    memory.numbers[1] = state.NONE
    return problem


@subroutine
def read_more_rules(memory: Record) -> int:
    """Read the fields after the original ones. They hold until they are given again."""
    numbers = memory.numbers
    count = memory.numbers[0]
    if not 0 <= count <= RULE_COUNT - ORIGINAL_FIELDS:
        return refuse(memory, problems.BAD_NUMBER, count)
    for at in range(count):
        memory.more_rules[at] = numbers[1 + at]
    memory.more_rules_given = count
    return problems.SOUND


@subroutine
def read_rules(memory: Record) -> int:
    """Read the rules into `memory.rules[0]`."""
    rules = memory.rules[0].numbers
    for at in range(RULE_COUNT):
        later = at - ORIGINAL_FIELDS
        if later < 0:
            number = memory.numbers[at]
        elif later < memory.more_rules_given:
            number = memory.more_rules[later]
        else:
            number = _DEFAULTS[at]
        rules[at] = min(max(number, -2), 0x7FFF)
    wrong = rule_out_of_range(rules)
    return problems.SOUND if wrong == state.NONE else refuse(memory, problems.BAD_RULE, wrong)


@subroutine
def read_cards(flags: np.ndarray) -> int:
    cards = 0
    for card in range(52):
        cards |= bit_of(card) * (flags[card] != 0)
    return cards


@subroutine
def _read_table(memory: Record, least_dealer: int) -> int:
    """Read what a position and a snapshot both start with: the rules, two scores, the dealer and the upcard."""
    numbers = memory.numbers[ORIGINAL_FIELDS:]
    problem = read_rules(memory)
    if problem:
        return problem
    for who in (state.ME, state.OPPONENT):
        if not 0 <= numbers[_SCORES + who] < memory.rules[0].fields.winning_score:
            return refuse(memory, problems.BAD_SCORE, numbers[_SCORES + who])
    if not least_dealer <= numbers[_DEALER] <= 1:
        return refuse(memory, problems.BAD_NUMBER, numbers[_DEALER])
    may_lack_upcard = least_dealer == state.NONE or not shows_upcard(memory.rules[0].fields)
    if not (state.NONE if may_lack_upcard else 0) <= numbers[_UPCARD] < 52:
        return refuse(memory, problems.OUT_OF_RANGE, numbers[_UPCARD])
    return problems.SOUND


@subroutine
def read_position(memory: Record) -> int:
    numbers = memory.numbers[ORIGINAL_FIELDS:]
    view = memory.views[0]
    view.my_turn = False
    problem = _read_table(memory, 0)
    count = numbers[_MOVE_COUNT]
    if problem or not 0 <= count <= state.MAX_MOVES:
        return problem if problem else refuse(memory, problems.BAD_NUMBER, count)
    for at in range(count):
        if not 0 <= numbers[_MOVES + at] < state.ACTIONS:
            memory.numbers[0] = numbers[_MOVES + at]
            memory.numbers[1] = at
            return problems.OUT_OF_RANGE
        memory.moves[at] = numbers[_MOVES + at]
    view.rules = memory.rules[0].fields
    view.hand = read_cards(numbers[_HAND:])
    view.score[state.ME] = numbers[_SCORES + state.ME]
    view.score[state.OPPONENT] = numbers[_SCORES + state.OPPONENT]
    open_view(view, max(numbers[_UPCARD], 0), numbers[_DEALER] != 0)
    problem, memory.numbers[0], memory.numbers[1] = replay_moves(view, memory.moves[:count])
    memory.numbers[2] = view.limit
    view.my_turn = view.my_turn * (problem == 0)
    return problem


@subroutine
def _read_given(memory: Record, seat: Record) -> int:
    numbers = memory.numbers[ORIGINAL_FIELDS:]
    given = seat.given
    memory.views[0].my_turn = False
    problem = _read_table(memory, state.NONE)
    if problem:
        return problem
    for at, least, most in _SNAPSHOT_RANGES:
        if not least <= numbers[at] <= most:
            return refuse(memory, problems.BAD_NUMBER, numbers[at])
    for at in range(numbers[_PILE_SIZE]):
        if not 0 <= numbers[_PILE + at] < 52:
            return refuse(memory, problems.OUT_OF_RANGE, numbers[_PILE + at])
        given.pile[at] = numbers[_PILE + at]
    given.rules = memory.rules[0].fields
    given.hand = read_cards(numbers[_HAND:])
    given.known = read_cards(numbers[_KNOWN:])
    given.score[state.ME] = numbers[_SCORES + state.ME]
    given.score[state.OPPONENT] = numbers[_SCORES + state.OPPONENT]
    given.dealer = numbers[_DEALER]
    given.upcard = numbers[_UPCARD]
    given.limit = numbers[_LIMIT]
    given.just_taken = numbers[_JUST_TAKEN]
    given.phase = numbers[_PHASE]
    given.pile_size = numbers[_PILE_SIZE]
    return problems.SOUND


@subroutine
def read_last_snapshot(memory: Record, seat: Record) -> int:
    """Take it for the one that the seat last followed."""
    problem = _read_given(memory, seat)
    if problem:
        return problem
    problem, number = snapshot_problem(seat.given)
    if problem:
        return refuse(memory, problem, number)
    seat.last = seat.given
    seat.remembers = True
    return problems.SOUND


@subroutine
def read_snapshot(memory: Record, seat: Record) -> int:
    problem = _read_given(memory, seat)
    if problem:
        return problem
    problem, number = take_snapshot(seat)
    if problem:
        return refuse(memory, problem, number)
    memory.views[0] = seat.seen
    _write_position(memory, seat.seen)
    memory.numbers[_OUT_GUESSED_UPCARD] = seat.guessed_upcard
    memory.numbers[_OUT_TOLD_UPCARD] = seat.told_upcard
    memory.numbers[_OUT_FOLLOWED] = seat.followed
    return problems.SOUND


@kernel
def _write_position(memory: Record, view: Record) -> None:
    """Write the dealer, the upcard, the number of moves, every field of the rules, and the moves."""
    numbers = memory.numbers
    memory.rules[0].fields = view.rules
    numbers[_OUT_DEALER] = view.dealer
    numbers[_OUT_UPCARD] = view.upcard
    numbers[_OUT_MOVE_COUNT] = view.move_count
    for at in range(RULE_COUNT):
        numbers[_OUT_RULES + at] = memory.rules[0].numbers[at]
    for at in range(view.move_count):
        numbers[_OUT_MOVES + at] = view.moves[at]
