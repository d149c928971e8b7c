"""Sample whole hands that the opponent may hold.

Card-by-card odds cannot make melds, so they give the opponent far too much deadwood. Here a hand's likelihood depends
on all ten cards, as `merits.py` says, and a Metropolis chain swaps one card at a time.
"""

import numpy as np

from gin_env.beliefs.merits import WORKSPACE, load_world_weights, merit_of, study_view
from gin_env.beliefs.network import LARGE
from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine.bits import below, count, lowest_place, mix
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.state import OPPONENT, Record, aligned_record

SWAPS = 500


@kernel
def _accepts(change: float, noise: int) -> bool:
    """Accept with the chance exp(change), found by repeated squaring."""
    chance = 1 + max(min(change, 0.0), -32.0) / 256
    for _ in range(8):
        chance *= chance
    return (noise & 0xFFFF) < chance * 0x10000


@subroutine
def sample_hand(view: Record, work: Record, key: int) -> int:
    """Draw the opponent's ten cards, from a chain of their own that starts at a uniform hand.

    Call `study_view` first.
    """
    places = work.places
    known = view.known[OPPONENT]
    cards = unseen_cards(view)
    size = count(unseen_cards(view))
    held = 10 - count(known)
    for seen in range(size):
        at = below(mix(key, seen), seen + 1)
        places[seen] = places[at]
        places[at] = lowest_place(cards)
        cards &= cards - 1
    hand = known
    for at in range(held):
        hand |= 1 << places[at]
    merit = merit_of(view, work, hand)
    for swap in range(SWAPS if 0 < held < size else 0):
        noise = mix(key, 64 + swap)
        out = swap % held
        into = held + below(noise, size - held)
        new_hand = hand ^ 1 << places[out] ^ 1 << places[into]
        new_merit = merit_of(view, work, new_hand)
        if _accepts(new_merit - merit, noise):
            hand = new_hand
            merit = new_merit
            places[out], places[into] = places[into], places[out]
    return hand


@kernel
def _sample_hands(
    views: np.ndarray,
    keys: np.ndarray,
    network: np.ndarray,
    weights: np.ndarray,
    workspace: np.ndarray,
    hands: np.ndarray,
) -> None:
    for row in range(len(views)):
        study_view(views[row], network[0], weights[0], workspace[0])
        for world in range(keys.shape[1]):
            hands[row, world] = sample_hand(views[row], workspace[0], keys[row, world])


def sample_hands(views: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Draw an opponent's hand for each of the (views, worlds) keys, as a set of cards."""
    hands = np.empty(keys.shape, np.int64)
    _sample_hands(
        views, np.ascontiguousarray(keys), LARGE.weights, load_world_weights(), aligned_record(WORKSPACE), hands
    )
    return hands
