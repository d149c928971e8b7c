"""Sample whole hands that the opponent may hold.

Card-by-card odds cannot make melds, so they give the opponent far too much deadwood. Here a hand's likelihood is
log-linear in features of all ten cards, and a Metropolis chain swaps one card at a time. `tools/fit_worlds.py` fitted
the weights for each stage of a hand.
"""

import functools
import math
from pathlib import Path

import numpy as np

from gin_env.beliefs.evidence import EVIDENCE, gather_evidence, gather_order
from gin_env.beliefs.network import HOLDS, HOLDS_LOOSE, LARGE, TABLE_GUESSES, form_beliefs
from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine.bits import below, count, lowest_place, mix, value_at
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.melds import best_melds, meld_partners, ranks_of
from gin_env.engine.state import OPPONENT, Record, aligned_record

FEATURES = (
    *("held_odds", "loose_odds", "deadwood", "deadwood_squared", "off_the_guess", "times_the_guess", "loose"),
    *("gin", "one_loose", "two_loose", "three_loose", "four_loose", "seven_loose", "could_knock", "known_loose"),
    *("discarded_melds", "refused_melds", "outs", "kept_higher"),
)
STAGE_STARTS = (0, 2, 4, 7, 10, 14, 19, 25)  # in both seats' turns
SWAPS = 500
_SIZE = len(FEATURES)
_GUESSED_DEADWOOD = TABLE_GUESSES.index("opponent_deadwood")
WEIGHTS_SHAPE = (len(STAGE_STARTS), _SIZE)
_STAGE_OF = np.searchsorted(STAGE_STARTS, np.arange(128), "right") - 1

WORKSPACE = np.dtype(
    [
        ("beliefs", LARGE.beliefs_type),
        ("evidence", EVIDENCE),
        ("odds", "f4", (2, 64)),  # by place: the log-odds that the card is held, and that it is loose if so
        ("features", "f4", (_SIZE,)),
        ("places", "i8", (52,)),  # of the unseen cards; the chain's hand holds the first ones
    ],
    align=True,
)


@functools.cache
def load_world_weights() -> np.ndarray:
    return np.fromfile(Path(__file__).with_name("worlds.bin"), "<f4").reshape(WEIGHTS_SHAPE)


@kernel
def _log_odds(chance: float) -> float:
    """This is near enough, and does without `log`, which WebAssembly lacks: the fourth root stands in for it."""
    root = math.sqrt(math.sqrt((chance + 0.01) / (1.01 - min(chance, 1.0))))
    return 2 * (root - 1 / root)


@subroutine
def study_view(view: Record, network_weights: Record, work: Record) -> None:
    """Work out what all the hands for this view share. `work` must start as zeros."""
    gather_evidence(view, work.evidence)
    gather_order(view, work.evidence)
    form_beliefs(work.evidence, network_weights, work.beliefs)
    guesses = work.beliefs.cards
    for place in range(64):
        held = 1.0 if view.known[OPPONENT] >> place & 1 else np.float64(guesses[HOLDS, place])
        work.odds[0, place] = _log_odds(held)
        work.odds[1, place] = _log_odds(guesses[HOLDS_LOOSE, place] / (held + 1e-4))


@kernel
def describe_hand(view: Record, work: Record, hand: int, held_odds: float) -> None:
    sets, runs = best_melds(hand)
    loose = hand ^ sets ^ runs
    belief = work.evidence.belief
    out = work.features
    rest = loose
    deadwood = 0
    loose_odds = np.float32(0)
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        deadwood += value_at(place)
        loose_odds += work.odds[1, place]
    partners = meld_partners(hand)
    cards = count(loose)
    tens = deadwood * 0.1
    guess = 6 * work.beliefs.table[_GUESSED_DEADWOOD]
    out[0] = held_odds
    out[1] = loose_odds
    out[2] = tens
    out[3] = tens * tens * 0.1
    out[4] = abs(tens - guess)
    out[5] = tens * guess * 0.1
    out[6] = cards
    out[7] = cards == 0
    out[8] = cards <= 1
    out[9] = cards <= 2
    out[10] = cards <= 3
    out[11] = cards <= 4
    out[12] = cards <= 7
    out[13] = deadwood <= view.limit
    out[14] = count(loose & view.known[OPPONENT])
    rest = partners & (view.discarded[OPPONENT] | view.refused[OPPONENT])
    discarded = np.float32(0)
    refused = np.float32(0)
    while rest:
        discarded += belief.discarded[lowest_place(rest) & 63]
        refused += belief.refused[lowest_place(rest) & 63]
        rest &= rest - 1
    out[15] = discarded
    out[16] = refused
    out[17] = count(meld_partners(loose) & ~view.pile) * 0.5
    out[18] = count(ranks_of(loose) >> belief.last_discards[0]) if 0 < belief.last_discards[0] < 10 else 0


@kernel
def _merit(view: Record, work: Record, weights: np.ndarray, hand: int, held_odds: float) -> float:
    describe_hand(view, work, hand, held_odds)
    total = np.float32(0)
    for feature in range(_SIZE):
        total += weights[feature] * work.features[feature]
    return np.float64(total)


@kernel
def _accepts(change: float, noise: int) -> bool:
    """Accept with the chance exp(change), found by repeated squaring."""
    chance = 1 + max(min(change, 0.0), -32.0) / 256
    for _ in range(8):
        chance *= chance
    return (noise & 0xFFFF) < chance * 0x10000


@kernel
def held_odds_of(work: Record, hidden: int) -> float:
    total = 0.0
    while hidden:
        total += work.odds[0, lowest_place(hidden) & 63]
        hidden &= hidden - 1
    return total


@subroutine
def sample_hand(view: Record, work: Record, world_weights: np.ndarray, key: int) -> int:
    """Draw the opponent's ten cards, from a chain of their own that starts at a uniform hand.

    Call `study_view` first.
    """
    weights = world_weights[_STAGE_OF[view.turns]]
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
    odds = held_odds_of(work, hand ^ known)
    merit = _merit(view, work, weights, hand, odds)
    for swap in range(SWAPS if 0 < held < size else 0):
        noise = mix(key, 64 + swap)
        out = swap % held
        into = held + below(noise, size - held)
        new_hand = hand ^ 1 << places[out] ^ 1 << places[into]
        new_odds = odds + work.odds[0, places[into] & 63] - work.odds[0, places[out] & 63]
        new_merit = _merit(view, work, weights, new_hand, new_odds)
        if _accepts(new_merit - merit, noise):
            hand = new_hand
            odds = new_odds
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
        study_view(views[row], network[0], workspace[0])
        for world in range(keys.shape[1]):
            hands[row, world] = sample_hand(views[row], workspace[0], weights, keys[row, world])


def sample_hands(views: np.ndarray, keys: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Draw an opponent's hand for each of the (views, worlds) keys, as a set of cards."""
    hands = np.empty(keys.shape, np.int64)
    weights = load_world_weights() if weights is None else weights
    _sample_hands(views, np.ascontiguousarray(keys), LARGE.weights, weights, aligned_record(WORKSPACE), hands)
    return hands
