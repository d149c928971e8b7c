"""A weaker level is the bot with lapses, in which it plays like a beginner. WebAssembly runs the same kernels."""

import numpy as np

from gin_env.kernels import (
    COLUMN,
    DECK,
    DISCARD,
    FORCED_DRAW,
    KNOCK,
    OFFER,
    PASS,
    STOCK,
    TAKE,
    Record,
    below,
    best_melds,
    bit_of,
    card_at,
    count,
    discardable,
    kernel,
    knock_discards,
    least_deadwood,
    lowest_place,
    mix,
    position_key,
    value_at,
)

LEVELS = 5
_CARELESS_TURNS = 16  # until then, a beginner minds a king no more than an ace


@kernel
def _neighbours(cards: int, place: int) -> int:
    """How many of `cards` are of this card's rank, or next to it in suit."""
    bit = 1 << place
    return count(cards & ((COLUMN << (place & 15)) ^ bit | (bit << 1 | bit >> 1) & DECK))


@kernel
def _beginners_discard(view: Record, usual: int, noise: int) -> int:
    """It holds any pair, however high or dead, forgets what the opponent took, and knocks as soon as it may."""
    sets, runs = best_melds(view.hand)
    loose, knocks = view.hand ^ sets ^ runs, knock_discards(view)
    choices, best, least = knocks & loose if knocks else loose & discardable(view), usual, 1 << 30
    while choices:
        place = lowest_place(choices)
        choices &= choices - 1
        fear = value_at(place) if view.turns >= _CARELESS_TURNS else 0
        attachment = 16 * _neighbours(loose, place) - fear + (mix(noise, place) & 15)
        merit = least_deadwood(view.hand ^ 1 << place) if knocks else attachment
        if merit < least:
            best, least = card_at(place) + KNOCK * (knocks != 0), merit
    return best


@kernel
def level_action(view: Record, usual: int, lapses: int, seed: int) -> int:
    """The bot's `usual` action, but for `lapses` in a thousand, which follow from the position and the seed."""
    noise = position_key(view, seed)
    if below(noise, 1000) >= lapses or view.phase == FORCED_DRAW:
        return usual
    if view.phase == DISCARD:
        return _beginners_discard(view, usual, noise)
    top, (sets, runs) = bit_of(view.top), best_melds(view.hand)
    loose = view.hand ^ sets ^ runs
    # It overlooks one in four of the cards that would make a meld, and takes half of those that only make a pair.
    melds = least_deadwood(view.hand | top) <= least_deadwood(view.hand)
    if noise & 3 != 0 if melds else _neighbours(loose, lowest_place(top)) > 0 and noise & 1 == 0:
        return TAKE
    return usual if not loose else PASS if view.phase == OFFER else STOCK


@kernel
def level_actions(views: np.ndarray, actions: np.ndarray, lapses: int, seed: int) -> None:
    for row in range(len(views)):
        actions[row] = level_action(views[row], actions[row], lapses, seed)
