"""One seat's knowledge: how public moves change it, and which moves it allows."""

import numpy as np

from gin_env.engine.bits import DECK, bit_of, card_at, lowest_place
from gin_env.engine.jit import kernel
from gin_env.engine.melds import least_cost_after_discard, least_deadwood
from gin_env.engine.rules import OPENS_WITH_ELEVEN, OPENS_WITH_OFFER, WALL
from gin_env.engine.scoring import knock_limit, multiplier, upcard_sets_limit
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    DRAW,
    FORCED_DRAW,
    HAND_OVER,
    KNOCK,
    MAX_MOVES,
    MAX_TURNS,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    PASS,
    STOCK,
    STOCK_SIZE,
    TAKE,
    Record,
)


@kernel
def shows_upcard(rules: Record) -> bool:
    """An eleventh card is dealt face up only if the rules need to see it."""
    return rules.opening != OPENS_WITH_ELEVEN or upcard_sets_limit(rules) or rules.spades_double != 0


@kernel
def open_view(view: Record, upcard: int, dealer: bool) -> None:
    """Start a hand. The caller fills in the rules first, and the hand and the score."""
    view.upcard = view.top = upcard
    view.pile = bit_of(upcard)
    view.dealer = dealer
    view.my_turn = not dealer
    view.phase = OFFER if view.rules.opening == OPENS_WITH_OFFER else DRAW
    view.just_taken = NONE
    view.limit = knock_limit(view.rules, upcard)
    view.multiplier = multiplier(view.rules, upcard)
    view.stock_left = STOCK_SIZE
    view.turns = view.move_count = 0
    for at in range(MAX_MOVES):  # the last hand's are public, but a view should be a function of its position
        view.moves[at] = 0
    for who in (ME, OPPONENT):
        view.known[who] = view.discarded[who] = view.refused[who] = 0
    if view.rules.opening == OPENS_WITH_ELEVEN:  # the upcard is the non-dealer's eleventh card
        view.phase, view.top, view.pile = DISCARD, NONE, 0
        if shows_upcard(view.rules):
            view.known[OPPONENT if dealer else ME] = bit_of(upcard)
        else:
            view.upcard = NONE


@kernel
def see_move(view: Record, action: int) -> None:
    """Apply the public side of a legal move. The seat's own cards are the caller's business."""
    who = ME if view.my_turn else OPPONENT
    view.moves[view.move_count] = action
    view.move_count += 1
    if action == PASS:
        view.refused[who] |= bit_of(view.top)
        view.phase = OFFER if view.move_count == 1 else FORCED_DRAW
        view.my_turn = not view.my_turn
    elif action == STOCK:
        view.refused[who] |= bit_of(view.top)
        view.stock_left -= 1
        view.phase = DISCARD
    elif action == TAKE:
        view.known[who] |= bit_of(view.top)
        view.pile ^= bit_of(view.top)
        view.just_taken, view.top = view.top, NONE
        view.phase = DISCARD
    else:
        card = action % KNOCK
        view.known[who] &= ~bit_of(card)
        view.discarded[who] |= bit_of(card)
        view.pile |= bit_of(card)
        view.just_taken, view.top = NONE, card
        view.turns += 1
        ended = action >= KNOCK or view.stock_left == view.rules.stock_wall or view.turns == MAX_TURNS
        view.phase = HAND_OVER if ended else DRAW
        view.my_turn = not view.my_turn and not ended


@kernel
def unseen_cards(view: Record) -> int:
    """The stock, and the opponent's cards that did not come from the pile."""
    return DECK & ~(view.hand | view.pile | view.known[OPPONENT])


@kernel
def usual_stock(view: Record) -> int:
    """The stock that would be as near its end under the usual wall, which is what bots know."""
    return view.stock_left + WALL - view.rules.stock_wall


@kernel
def nearness_to_winning(view: Record, who: int) -> float:
    """1 at the finish and 1/2 at 25 points from it: the resolution is where the score changes decisions."""
    return 25 / (25 + max(view.rules.winning_score - view.score[who], 0) / view.multiplier)


@kernel
def useful_discards(view: Record) -> int:
    """All but the card just taken. Bots that threw it back, where the rules allow that, could go round in circles."""
    return view.hand if view.just_taken == NONE else view.hand & ~bit_of(view.just_taken)


@kernel
def discardable(view: Record) -> int:
    return view.hand if view.rules.rediscard else useful_discards(view)


@kernel
def knock_discards(view: Record) -> int:
    """The cards that may be discarded with a knock."""
    if least_cost_after_discard(view.hand) >> 4 > view.limit:
        return 0
    cards, knocks = discardable(view), 0
    while cards:
        bit = cards & -cards
        cards ^= bit
        if least_deadwood(view.hand ^ bit) <= view.limit:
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
    return action < KNOCK or least_deadwood(view.hand ^ bit_of(action - KNOCK)) <= view.limit


@kernel
def write_mask(view: Record, mask: np.ndarray) -> None:
    """A seat with nothing to decide gets `pass`, because samplers misbehave on an empty mask."""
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
