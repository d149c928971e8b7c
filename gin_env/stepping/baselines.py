"""These simple players move without leaving compiled code.

They live in the engine so that a simulator can seat them without leaving compiled code.
"""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import below, bit_of, count, lowest_place, nth_card, value_at
from gin_env.engine.legality import discardable, knock_discards, useful_discards
from gin_env.engine.melds import least_deadwood, meld_partners, meldable_cards
from gin_env.engine.state import DISCARD, FORCED_DRAW, KNOCK, OFFER, PASS, STOCK, TAKE, Record

BASELINES = ("random", "greedy", "gin-hunter")
RANDOM, GREEDY, GIN_HUNTER = range(3)


@kernel
def baseline_action(kind: int, view: Record, noise: int) -> int:
    if view.phase == FORCED_DRAW:
        return STOCK
    if view.phase != DISCARD:
        wanted = below(noise, 2) if kind == RANDOM else meld_partners(view.hand) & bit_of(view.top)
        if wanted:
            return TAKE
        return PASS if view.phase == OFFER else STOCK
    if kind == RANDOM:
        return _random_discard(view, noise)
    return _least_deadwood_discard(view, noise, view.limit if kind == GREEDY else 0)


@kernel
def _random_discard(view: Record, noise: int) -> int:
    discards = discardable(view)
    knocks = knock_discards(view)
    pick = below(noise, count(discards) + count(knocks))
    return nth_card(discards, pick) if pick < count(discards) else KNOCK + nth_card(knocks, pick - count(discards))


@kernel
def _least_deadwood_discard(view: Record, noise: int, knock_at: int) -> int:
    cards = useful_discards(view)
    best = 0
    least = 1000
    whole = least_deadwood(view.hand)
    meldable = meldable_cards(view.hand)
    while cards:
        bit = cards & -cards
        cards ^= bit
        # A card that is in no meld takes just its own value away.
        left = least_deadwood(view.hand ^ bit) if meldable & bit else whole - value_at(lowest_place(bit))
        best = bit if left < least else best | bit if left == least else best
        least = min(least, left)
    card = nth_card(best, below(noise, count(best)))
    return KNOCK + card if least <= knock_at else card


@kernel
def baseline_actions(kind: int, views: np.ndarray, noise: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(views)):
        actions[row] = baseline_action(kind, views[row], noise[row])
