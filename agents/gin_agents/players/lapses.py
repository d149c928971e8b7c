"""A weaker level is the bot with lapses, in which it plays like a beginner, and below level 1 with blunders too.

WebAssembly runs the same kernels.
"""

import numpy as np

from gin_env.kernels import (
    Record,
    best_melds,
    bits,
    kernel,
    knock_discards,
    least_deadwood,
    position_key,
    state,
    useful_discards,
)

TOP_LEVEL = 5
FINE = 1000  # kernels count a level in thousandths
_LAPSES = np.array([1000, 1000, 740, 500, 260, 0, 0])  # in a thousand decisions, at each whole level
_BLUNDERS = 600  # in a thousand decisions at level 0, falling to none at level 1
_CARELESS_TURNS = 16  # until then, a beginner minds a king no more than an ace
_PAIR_WORTH = 16  # in points of deadwood, so that a beginner holds any pair
_BLUNDER_ODDS_KEY = 64  # keys 0 to 63 give each place its own noise
_BLUNDER_CARD_KEY = 65


@kernel
def _neighbours(cards: int, place: int) -> int:
    """Count those of `cards` that are of this card's rank, or next to it in suit."""
    bit = 1 << place
    rank = place & 15
    same_rank = (bits.COLUMN << rank) ^ bit
    next_in_suit = (bit << 1 | bit >> 1) & bits.DECK
    return bits.count(cards & (same_rank | next_in_suit))


@kernel
def _loose_cards(hand: int) -> int:
    sets, runs = best_melds(hand)
    return hand ^ sets ^ runs


@kernel
def _beginners_discard(view: Record, usual: int, noise: int) -> int:
    """It holds any pair, however high or dead, forgets what the opponent took, and knocks as soon as it may."""
    loose = _loose_cards(view.hand)
    knocks = knock_discards(view)
    choices = loose & (knocks if knocks else useful_discards(view))
    best = usual
    least = 1 << 30
    while choices:
        place = bits.lowest_place(choices)
        choices &= choices - 1
        if knocks:
            cost = least_deadwood(view.hand ^ 1 << place)
        else:
            fear = bits.value_at(place) if view.turns >= _CARELESS_TURNS else 0
            whim = bits.mix(noise, place) & 15
            cost = _PAIR_WORTH * _neighbours(loose, place) - fear + whim
        if cost < least:
            best = bits.card_at(place) + (state.KNOCK if knocks else 0)
            least = cost
    return best


@kernel
def _beginners_draw(view: Record, usual: int, noise: int) -> int:
    """It overlooks one in four of the cards that would make a meld, and takes half of those that only make a pair."""
    top = bits.bit_of(view.top)
    loose = _loose_cards(view.hand)
    if least_deadwood(view.hand | top) <= least_deadwood(view.hand):
        takes = noise & 3 != 0
    else:
        takes = _neighbours(loose, bits.lowest_place(top)) > 0 and noise & 1 == 0
    if takes:
        return state.TAKE
    return _declining(view) if loose else usual


@kernel
def _declining(view: Record) -> int:
    return state.PASS if view.phase == state.OFFER else state.STOCK


@kernel
def _blunder(view: Record, usual: int, noise: int) -> int:
    """It takes no notice of the pile, and throws any card that is not in a meld."""
    if view.phase != state.DISCARD:
        return _declining(view)
    loose = _loose_cards(view.hand) & useful_discards(view)
    if not loose or knock_discards(view):
        return usual
    return bits.nth_card(loose, bits.below(noise, bits.count(loose)))


@kernel
def level_action(view: Record, usual: int, level: int, seed: int) -> int:
    """Return the bot's `usual` action, but for its lapses, which follow from the position and the seed."""
    noise = position_key(view, seed)
    whole = level // FINE
    part = level % FINE
    lapses = (_LAPSES[whole] * (FINE - part) + _LAPSES[whole + 1] * part) // FINE
    if bits.below(noise, 1000) >= lapses or view.phase == state.FORCED_DRAW:
        return usual
    shortfall = max(FINE - level, 0)  # squared, because the first few blunders cost the most
    blunders = _BLUNDERS * shortfall * shortfall // (FINE * FINE)
    if bits.below(bits.mix(noise, _BLUNDER_ODDS_KEY), 1000) < blunders:
        return _blunder(view, usual, bits.mix(noise, _BLUNDER_CARD_KEY))
    if view.phase == state.DISCARD:
        return _beginners_discard(view, usual, noise)
    return _beginners_draw(view, usual, noise)


@kernel
def level_actions(views: np.ndarray, actions: np.ndarray, level: int, seed: int) -> None:
    for row in range(len(views)):
        actions[row] = level_action(views[row], actions[row], level, seed)
