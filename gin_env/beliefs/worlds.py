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
from gin_env.beliefs.network import (
    FINISHES,
    HOLDS,
    HOLDS_LOOSE,
    LARGE,
    LAYS_OFF,
    NEW_MELD,
    TABLE_GUESSES,
    WANTS,
    form_beliefs,
)
from gin_env.compiler.features import put
from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine.bits import COLUMN, below, count, lowest_place, mix
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.melds import best_melds, meld_partners, open_layoffs, paired_cards, ranks_of, runs_cost
from gin_env.engine.state import OPPONENT, Record, aligned_record

_SHAPE = (
    *("deadwood", "deadwood_squared", "loose", "gin", "one_loose", "two_loose", "three_loose", "four_loose"),
    *("seven_loose", "could_knock", "in_sets", "lone_cards", "lone_deadwood", "outs", "layoffs", "gin_outs"),
)
_HISTORY = ("known_loose", "discarded_melds", "refused_melds", "kept_higher", "kept_higher_alone", "discarded_pairs")
# How well the hand agrees with each of the belief network's guesses.
_AGREEMENT = (
    *("held_odds", "loose_odds", "wanted_odds", "new_meld_odds", "layoff_odds", "gin_odds", "off_the_guess"),
    *(
        "times_the_guess",
        "one_loose_odds",
        "two_loose_odds",
        "four_loose_odds",
        "knock_odds",
        "ten_odds",
        "twenty_odds",
    ),
)
FEATURES = _SHAPE + _HISTORY + _AGREEMENT
STAGE_STARTS = (0, 2, 4, 7, 10, 14, 19, 25)  # in both seats' turns
SWAPS = 500
_SIZE = len(FEATURES)
_DEADWOOD, _ONE_LOOSE, _TWO_LOOSE, _FOUR_LOOSE, _CAN_KNOCK, _TEN, _TWENTY = (
    TABLE_GUESSES.index(f"opponent_{name}")
    for name in (
        "deadwood",
        "loose_within_1",
        "loose_within_2",
        "loose_within_4",
        "can_knock",
        "within_10",
        "within_20",
    )
)
WEIGHTS_SHAPE = (len(STAGE_STARTS), _SIZE)
_STAGE_OF = np.searchsorted(STAGE_STARTS, np.arange(128), "right") - 1

WORKSPACE = np.dtype(
    [
        ("beliefs", LARGE.beliefs_type),
        ("evidence", EVIDENCE),
        ("odds", "f4", (LARGE.card_guesses, 64)),  # the guesses as log-odds; that of being loose is if it is held
        ("table_odds", "f4", (LARGE.table_guesses,)),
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
    for guess in range(len(guesses)):
        for place in range(64):
            work.odds[guess, place] = _log_odds(np.float64(guesses[guess, place]))
    for place in range(64):
        held = 1.0 if view.known[OPPONENT] >> place & 1 else np.float64(guesses[HOLDS, place])
        work.odds[HOLDS, place] = _log_odds(held)
        work.odds[HOLDS_LOOSE, place] = _log_odds(guesses[HOLDS_LOOSE, place] / (held + 1e-4))
    for guess in range(len(work.table_odds)):
        work.table_odds[guess] = _log_odds(np.float64(work.beliefs.table[guess]))


@kernel
def _total(by_place: np.ndarray, cards: int) -> np.float32:
    total = np.float32(0)
    while cards:
        total += by_place[lowest_place(cards) & 63]
        cards &= cards - 1
    return total


@kernel
def describe_hand(view: Record, work: Record, hand: int, held_odds: float) -> None:
    sets, runs = best_melds(hand)
    loose = hand ^ sets ^ runs
    lone = loose & ~paired_cards(loose)
    cards = count(loose)
    deadwood = runs_cost(loose) >> 4
    tens = deadwood * 0.1
    outs = meld_partners(loose) & ~hand
    layoffs = open_layoffs(sets, runs) & ~hand
    gin_outs = layoffs if cards == 1 else outs if cards <= 3 else 0  # near enough
    shape = (
        tens,
        tens * tens * 0.1,
        cards,
        cards == 0,
        cards <= 1,
        cards <= 2,
        cards <= 3,
        cards <= 4,
        cards <= 7,
        deadwood <= view.limit,
        count(sets) * 0.3,
        count(lone),
        (runs_cost(lone) >> 4) * 0.1,
        count(outs & ~view.pile) * 0.5,
        count(layoffs & ~view.pile) * 0.5,
        count(gin_outs & ~view.pile) * 0.5,
    )
    put(work.features, 0, shape)

    belief = work.evidence.belief
    partners = meld_partners(hand)
    last = belief.last_discards[0]
    history = (
        count(loose & view.known[OPPONENT]),
        _total(belief.discarded, partners & view.discarded[OPPONENT]),
        _total(belief.refused, partners & view.refused[OPPONENT]),
        count(ranks_of(loose) >> last) if 0 < last < 10 else 0,
        count(ranks_of(lone) >> last) if 0 < last < 10 else 0,
        _total(belief.discarded, view.discarded[OPPONENT] & ranks_of(loose) * COLUMN),
    )
    put(work.features, len(_SHAPE), history)

    guess = 6 * work.beliefs.table[_DEADWOOD]
    odds = work.table_odds
    agreement = (
        held_odds,
        _total(work.odds[HOLDS_LOOSE], loose),
        _total(work.odds[WANTS], (outs | layoffs) & ~view.pile) * 0.3,
        _total(work.odds[NEW_MELD], outs & ~view.pile) * 0.3,
        _total(work.odds[LAYS_OFF], layoffs) * 0.3,
        _total(work.odds[FINISHES], gin_outs & ~view.pile) * 0.3,
        abs(tens - guess),
        tens * guess * 0.1,
        (cards <= 1) * odds[_ONE_LOOSE],
        (cards <= 2) * odds[_TWO_LOOSE],
        (cards <= 4) * odds[_FOUR_LOOSE],
        (deadwood <= view.limit) * odds[_CAN_KNOCK],
        (deadwood <= 10) * odds[_TEN],
        (deadwood <= 20) * odds[_TWENTY],
    )
    put(work.features, len(_SHAPE) + len(_HISTORY), agreement)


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
    return np.float64(_total(work.odds[HOLDS], hidden))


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
        new_odds = odds + work.odds[HOLDS, places[into] & 63] - work.odds[HOLDS, places[out] & 63]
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
