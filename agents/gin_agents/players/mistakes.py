"""A weaker level is the bot with lapses, in which it plays like a beginner, and below level 1 with blunders too.

WebAssembly runs the same kernels.
"""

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
    kernel,
    knock_discards,
    least_deadwood,
    lowest_place,
    mix,
    nth_card,
    position_key,
    useful_discards,
    value_at,
)

TOP_LEVEL, FINE = 5, 1000  # kernels count a level in thousandths
_LAPSES = np.array([1000, 1000, 740, 500, 260, 0, 0])  # in a thousand decisions, at each whole level
_BLUNDERS = 600  # in a thousand decisions at level 0, falling to none at level 1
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
    choices, best, least = knocks & loose if knocks else loose & useful_discards(view), usual, 1 << 30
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
def _blunder(view: Record, usual: int, noise: int) -> int:
    """It takes no notice of the pile, and throws any card that is not in a meld."""
    if view.phase != DISCARD:
        return PASS if view.phase == OFFER else STOCK
    sets, runs = best_melds(view.hand)
    loose = (view.hand ^ sets ^ runs) & useful_discards(view)
    return nth_card(loose, below(noise, count(loose))) if loose and not knock_discards(view) else usual


@kernel
def level_action(view: Record, usual: int, level: int, seed: int) -> int:
    """The bot's `usual` action, but for its lapses, which follow from the position and the seed."""
    noise, whole, part = position_key(view, seed), level // FINE, level % FINE
    lapses = (_LAPSES[whole] * (FINE - part) + _LAPSES[whole + 1] * part) // FINE
    if below(noise, 1000) >= lapses or view.phase == FORCED_DRAW:
        return usual
    shortfall = max(FINE - level, 0)  # squared, because the first few blunders cost the most
    if below(mix(noise, 64), 1000) < _BLUNDERS * shortfall * shortfall // (FINE * FINE):
        return _blunder(view, usual, mix(noise, 65))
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
def level_actions(views: np.ndarray, actions: np.ndarray, level: int, seed: int) -> None:
    for row in range(len(views)):
        actions[row] = level_action(views[row], actions[row], level, seed)
