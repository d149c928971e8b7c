"""Check whether some deal could lead to a position."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine import problems
from gin_env.engine.bits import DECK, as_int, bit_of, card_at, count, lowest_place
from gin_env.engine.dealing import open_view
from gin_env.engine.house_rules import RULE_RANGES
from gin_env.engine.legality import turn_problem
from gin_env.engine.moves import see_move
from gin_env.engine.problems import SOUND
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    HAND_OVER,
    KNOCK,
    MAX_MOVES,
    ME,
    NONE,
    OPPONENT,
    STOCK,
    Record,
)

_MOST_POINTS_A_HAND = 4096  # a safe bound, under any rules


@kernel
def past_move_problem(view: Record, action: int) -> int:
    problem = turn_problem(view, action)
    if problem or action >= STOCK:
        return problem
    if action >= KNOCK:
        return problems.AFTER_KNOCK
    bit = bit_of(action)
    who = ME if view.my_turn else OPPONENT
    if bit & view.pile:
        return problems.IN_PILE
    if bit & view.known[1 - who]:
        return problems.THEIRS
    return problems.ALL_TAKEN if count(view.known[who] | bit) > 11 else SOUND


@kernel
def hand_problem(view: Record) -> tuple[int, int]:
    if view.phase == HAND_OVER:
        return problems.AFTER_DRAW, as_int(view.top)
    if not view.my_turn:
        return problems.THEIR_TURN, 0
    for problem, cards in (
        (problems.HELD_IN_PILE, view.hand & view.pile),
        (problems.HELD_BY_BOTH, view.hand & view.known[OPPONENT]),
        (problems.MISSING, view.known[ME] & ~view.hand),
    ):
        if cards:
            return problem, card_at(lowest_place(cards))
    size = count(view.hand)
    if view.phase == DISCARD:
        return SOUND if size == 11 else problems.NOT_ELEVEN, size
    return SOUND if size == 10 else problems.NOT_TEN, size


@kernel
def replay_moves(view: Record, actions: np.ndarray) -> tuple[int, int, int]:
    """Play the public moves into an opened view that holds the final hand.

    Returns (problem, its number, the index of the move at fault or NONE).
    """
    for at in range(len(actions)):
        action = actions[at]
        problem = past_move_problem(view, action)
        if problem:
            return problem, action % KNOCK, at
        see_move(view, action)
    problem, number = hand_problem(view)
    return problem, number, NONE


@kernel
def rule_out_of_range(numbers: np.ndarray) -> int:
    """Return the index of the first such field, or NONE."""
    for at in range(len(RULE_RANGES)):
        if not RULE_RANGES[at, 0] <= numbers[at] <= RULE_RANGES[at, 1]:
            return at
    return NONE


@kernel
def _is_sound(view: Record, again: Record) -> bool:
    """Tell whether replaying the view's own moves gives the same view."""
    if not (NONE <= view.upcard < 52 and 0 <= view.move_count <= MAX_MOVES and 0 <= view.dealer <= 1):
        return False
    again.rules = view.rules
    open_view(again, max(view.upcard, 0), view.dealer != 0)
    for at in range(view.move_count):
        action = view.moves[at]
        if action >= ACTIONS or past_move_problem(again, action % KNOCK if action < STOCK else action):
            return False
        see_move(again, action)
    over = view.phase == HAND_OVER
    most = view.rules.winning_score + (_MOST_POINTS_A_HAND if over else 0)
    same = view.my_turn == (again.my_turn and not over) and (over or view.phase == again.phase)
    same &= (view.upcard == again.upcard) & (view.top == again.top) & (view.just_taken == again.just_taken)
    same &= (view.limit == again.limit) & (view.multiplier == again.multiplier) & (view.pile == again.pile)
    same &= (view.stock_left == again.stock_left) & (view.turns == again.turns)
    for who in (ME, OPPONENT):
        same &= (view.known[who] == again.known[who]) & (view.discarded[who] == again.discarded[who])
        same &= (view.refused[who] == again.refused[who]) & (0 <= view.score[who] < most)
    misplaced = view.hand & (~DECK | view.pile | view.known[OPPONENT]) | view.known[ME] & ~view.hand
    return same and not misplaced and count(view.hand) == 10 + (again.phase == DISCARD and again.my_turn != 0)


@kernel
def first_unsound(views: np.ndarray, spare: np.ndarray, rules: np.ndarray) -> int:
    """Return the first view that no table could have given, or NONE. `spare` is a view and `rules` a NUMBERED_RULES."""
    for row in range(len(views)):
        rules[0].fields = views[row].rules
        if rule_out_of_range(rules[0].numbers) != NONE or not _is_sound(views[row], spare[0]):
            return row
    return NONE
