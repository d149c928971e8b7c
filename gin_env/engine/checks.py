"""Whether some deal could lead to a position. Python and WebAssembly word the problems from the same table."""

import numpy as np

from gin_env.engine.bits import bit_of, card_at, count, lowest_place, widen
from gin_env.engine.jit import kernel
from gin_env.engine.melds import least_deadwood
from gin_env.engine.state import (
    DISCARD,
    DRAW,
    FORCED_DRAW,
    HAND_OVER,
    KNOCK,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    PASS,
    STOCK,
    TAKE,
    Record,
)
from gin_env.engine.view import see_move

# Each problem comes with one number, which its message shows as it is or as the card of that index.
PROBLEMS = (
    "",
    "the hand is over",
    "the move due is 'take' or 'pass'",
    "the move due is 'stock'",
    "the move due is 'stock' or 'take'",
    "a discard or a knock is due",
    "{card} was just taken from the pile",
    "a knock ends the hand, so nobody is to move",
    "{card} is already in the discard pile",
    "the other player holds {card}",
    "that player's eleven cards all came from the pile, and this is not one of them",
    "{card} is not in the hand",
    "it leaves deadwood {number}, over the limit of {limit}",
    "the hand ended in a draw with 'discard {card}'",
    "after these moves it is the opponent's turn: check 'dealer' and 'moves'",
    "{card} is in the hand and in the discard pile",
    "{card} is in the hand, but the opponent took it",
    "{card} was taken from the pile and never discarded, but is not in the hand",
    "the hand must have 10 cards after these moves, not {number}",
    "the hand must have 11 cards after these moves, not {number}",
    "there is no card or action numbered {number}",
)
SOUND, _OVER, _OFFER_DUE, _STOCK_DUE, _DRAW_DUE, _DISCARD_DUE, _JUST_TAKEN = range(7)
_KNOCKED, _IN_PILE, _THEIRS, _ALL_TAKEN, _NOT_HELD, _OVER_LIMIT = range(7, 13)
_DRAWN, _THEIR_TURN, _HELD_IN_PILE, _HELD_BY_BOTH, _MISSING, _NOT_TEN, _NOT_ELEVEN = range(13, 20)
OUT_OF_RANGE = len(PROBLEMS) - 1  # only a host of the WebAssembly module can give such numbers


@kernel
def _turn_problem(view: Record, action: int) -> int:
    """What is wrong with a move, as far as both players can tell from whose turn it is."""
    if view.phase == HAND_OVER:
        return _OVER
    if view.phase == OFFER:
        return SOUND if action in (TAKE, PASS) else _OFFER_DUE
    if view.phase == FORCED_DRAW:
        return SOUND if action == STOCK else _STOCK_DUE
    if view.phase == DRAW:
        return SOUND if action in (STOCK, TAKE) else _DRAW_DUE
    if action >= STOCK:
        return _DISCARD_DUE
    return _JUST_TAKEN if action % KNOCK == view.just_taken else SOUND


@kernel
def move_problem(view: Record, action: int) -> tuple[int, int]:
    """(problem, its number) for the seat's own move."""
    card, problem = action % KNOCK, _turn_problem(view, action)
    if problem or action >= STOCK:
        return problem, card
    if not view.hand & bit_of(card):
        return _NOT_HELD, card
    left = least_deadwood(view.hand ^ bit_of(card))
    return _OVER_LIMIT if action >= KNOCK and left > view.limit else SOUND, left


@kernel
def _past_move_problem(view: Record, action: int) -> int:
    problem = _turn_problem(view, action)
    if problem or action >= STOCK:
        return problem
    if action >= KNOCK:
        return _KNOCKED
    bit, who = bit_of(action), ME if view.my_turn else OPPONENT
    if bit & view.pile:
        return _IN_PILE
    if bit & view.known[1 - who]:
        return _THEIRS
    return _ALL_TAKEN if count(view.known[who] | bit) > 11 else SOUND


@kernel
def _hand_problem(view: Record) -> tuple[int, int]:
    if view.phase == HAND_OVER:
        return _DRAWN, widen(view.top)
    if not view.my_turn:
        return _THEIR_TURN, 0
    clashes = (view.hand & view.pile, view.hand & view.known[OPPONENT], view.known[ME] & ~view.hand)
    for at in range(len(clashes)):
        if clashes[at]:
            return _HELD_IN_PILE + at, card_at(lowest_place(clashes[at]))
    drawn = view.phase == DISCARD
    return SOUND if count(view.hand) == 10 + drawn else _NOT_TEN + drawn, count(view.hand)


@kernel
def replay_moves(view: Record, actions: np.ndarray) -> tuple[int, int, int]:
    """Play the public moves into an opened view that holds the final hand.

    Returns (problem, its number, the index of the move at fault or NONE).
    """
    for at in range(len(actions)):
        action = widen(actions[at])
        problem = _past_move_problem(view, action)
        if problem:
            return problem, action % KNOCK, at
        see_move(view, action)
    problem, number = _hand_problem(view)
    return problem, number, NONE
