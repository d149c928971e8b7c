"""Say which moves are legal, as a test, as a mask and as a reason.

A knock is legal if the discard is, and the ten cards left have deadwood within the limit: see `may_knock_with`.
"""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine import problems
from gin_env.engine.bits import bit_of, card_at, lowest_place
from gin_env.engine.melds import deadwood_of, least_cost_after_discard, least_deadwood
from gin_env.engine.problems import SOUND
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    DRAW,
    FORCED_DRAW,
    HAND_OVER,
    KNOCK,
    NONE,
    OFFER,
    PASS,
    STOCK,
    TAKE,
    Record,
)


@kernel
def useful_discards(view: Record) -> int:
    """Return all but the card just taken.

    Bots that threw it back, where the rules allow that, could go round in circles.
    """
    return view.hand if view.just_taken == NONE else view.hand & ~bit_of(view.just_taken)


@kernel
def discardable(view: Record) -> int:
    return view.hand if view.rules.rediscard else useful_discards(view)


@kernel
def may_knock_with(view: Record, discard: int) -> bool:
    """Tell whether the hand is within the knock limit without this card, which is given as a bit."""
    return least_deadwood(view.hand ^ discard) <= view.limit


@kernel
def knock_discards(view: Record) -> int:
    """Return the cards that may be discarded with a knock."""
    if deadwood_of(least_cost_after_discard(view.hand)) > view.limit:  # a shortcut: even the best discard fails
        return 0
    cards = discardable(view)
    knocks = 0
    while cards:
        bit = cards & -cards
        cards ^= bit
        if may_knock_with(view, bit):
            knocks |= bit
    return knocks


@kernel
def is_legal(view: Record, action: int) -> bool:
    if not view.my_turn:
        return False
    if view.phase == OFFER:
        return action in (TAKE, PASS)
    if view.phase != DISCARD:
        return action == STOCK or (action == TAKE and view.phase == DRAW)
    if action < 0 or action >= STOCK or not discardable(view) & bit_of(action % KNOCK):
        return False
    return action < KNOCK or may_knock_with(view, bit_of(action - KNOCK))


@kernel
def write_mask(view: Record, mask: np.ndarray) -> None:
    """Mark the legal actions. A seat with no move to make gets `pass`, as samplers misbehave on an empty mask."""
    for action in range(ACTIONS):
        mask[action] = 0
    if view.my_turn and view.phase == DISCARD:
        for offset, cards in ((0, discardable(view)), (KNOCK, knock_discards(view))):
            while cards:
                mask[offset + card_at(lowest_place(cards))] = 1
                cards &= cards - 1
    else:
        mask[STOCK] = is_legal(view, STOCK)
        mask[TAKE] = is_legal(view, TAKE)
        mask[PASS] = is_legal(view, PASS) or not view.my_turn


@kernel
def write_masks(views: np.ndarray, masks: np.ndarray) -> None:
    for row in range(len(views)):
        write_mask(views[row], masks[row])


@kernel
def turn_problem(view: Record, action: int) -> int:
    """Return what is wrong with a move, as far as both players can tell from whose turn it is."""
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
    """Return (problem, its number) for the seat's own move."""
    card = action % KNOCK
    problem = turn_problem(view, action)
    if problem or action >= STOCK:
        return problem, card
    if not view.hand & bit_of(card):
        return problems.NOT_HELD, card
    is_over_limit = action >= KNOCK and not may_knock_with(view, bit_of(card))
    return problems.OVER_LIMIT if is_over_limit else SOUND, least_deadwood(view.hand ^ bit_of(card))


@kernel
def write_mover_masks(tables: np.ndarray, rows: np.ndarray, masks: np.ndarray) -> None:
    for at in range(len(rows)):
        table = tables[rows[at]]
        write_mask(table.views[table.to_move], masks[at])
