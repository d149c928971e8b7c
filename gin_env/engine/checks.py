"""Whether some deal could lead to a position."""

import numpy as np

from gin_env.engine import problems
from gin_env.engine.bits import DECK, as_int, bit_of, card_at, count, lowest_place
from gin_env.engine.jit import kernel
from gin_env.engine.melds import least_deadwood
from gin_env.engine.problems import SOUND
from gin_env.engine.rules import RULE_RANGES
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    DRAW,
    FORCED_DRAW,
    HAND_OVER,
    KNOCK,
    MAX_MOVES,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    PASS,
    STOCK,
    TAKE,
    Record,
)
from gin_env.engine.view import open_view, see_move


@kernel
def _turn_problem(view: Record, action: int) -> int:
    """What is wrong with a move, as far as both players can tell from whose turn it is."""
    if view.phase == HAND_OVER:
        return problems.OVER
    if view.phase == OFFER:
        return SOUND if action in (TAKE, PASS) else problems.OFFER_DUE
    if view.phase == FORCED_DRAW:
        return SOUND if action == STOCK else problems.STOCK_DUE
    if view.phase == DRAW:
        return SOUND if action in (STOCK, TAKE) else problems.DRAW_DUE
    if action >= STOCK:
        return problems.DISCARD_DUE
    return problems.JUST_TAKEN if action % KNOCK == view.just_taken and not view.rules.rediscard else SOUND


@kernel
def move_problem(view: Record, action: int) -> tuple[int, int]:
    """(problem, its number) for the seat's own move."""
    card, problem = action % KNOCK, _turn_problem(view, action)
    if problem or action >= STOCK:
        return problem, card
    if not view.hand & bit_of(card):
        return problems.NOT_HELD, card
    left = least_deadwood(view.hand ^ bit_of(card))
    return problems.OVER_LIMIT if action >= KNOCK and left > view.limit else SOUND, left


@kernel
def past_move_problem(view: Record, action: int) -> int:
    problem = _turn_problem(view, action)
    if problem or action >= STOCK:
        return problem
    if action >= KNOCK:
        return problems.AFTER_KNOCK
    bit, who = bit_of(action), ME if view.my_turn else OPPONENT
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
    clashes = (view.hand & view.pile, view.hand & view.known[OPPONENT], view.known[ME] & ~view.hand)
    for at in range(len(clashes)):
        if clashes[at]:
            return problems.HELD_IN_PILE + at, card_at(lowest_place(clashes[at]))
    drawn = view.phase == DISCARD
    return SOUND if count(view.hand) == 10 + drawn else problems.NOT_TEN + drawn, count(view.hand)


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
    """The index of the first such field, or NONE."""
    for at in range(len(RULE_RANGES)):
        if not RULE_RANGES[at, 0] <= numbers[at] <= RULE_RANGES[at, 1]:
            return at
    return NONE


@kernel
def _is_sound(view: Record, again: Record) -> bool:
    """Whether replaying the view's own moves gives the same view."""
    if not (NONE <= view.upcard < 52 and 0 <= view.move_count <= MAX_MOVES and 0 <= view.dealer <= 1):
        return False
    again.rules = view.rules
    open_view(again, max(view.upcard, 0), view.dealer != 0)
    for at in range(view.move_count):
        action = view.moves[at]
        if action >= ACTIONS or past_move_problem(again, action % KNOCK if action < STOCK else action):
            return False
        see_move(again, action)
    over, most = view.phase == HAND_OVER, view.rules.winning_score + 4096 * (view.phase == HAND_OVER)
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
    """The first view that no table could have given, or NONE. `spare` is a view and `rules` a NUMBERED_RULES."""
    for row in range(len(views)):
        rules[0].fields = views[row].rules
        if rule_out_of_range(rules[0].numbers) != NONE or not _is_sound(views[row], spare[0]):
            return row
    return NONE
