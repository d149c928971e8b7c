"""A small network says what makes a hand likely in a position. `tools/fit_worlds.py` fitted its weights.

It is one more round on top of the large belief network. A hand's merit, which is its log-likelihood but for a constant,
is then a plain sum, so a chain can try hundreds of hands for one pass of the networks.
"""

import functools
import math
from pathlib import Path

import numpy as np

from gin_env.beliefs.evidence import (
    CARD_EVIDENCE,
    EVIDENCE,
    TABLE_EVIDENCE,
    gather_evidence,
    gather_order,
    list_by_card,
)
from gin_env.beliefs.network import LARGE, form_beliefs
from gin_env.compiler.jit import kernel, subroutine
from gin_env.compiler.matmul import multiply
from gin_env.engine.bits import DECK, count, place_of, sum_of
from gin_env.engine.melds import best_melds, gin_outs, loose_value, meld_partners, open_layoffs, paired_cards
from gin_env.engine.state import Record

# A card has a merit in each role that it may have for the opponent. So has each fact about the hand as a whole.
ROLES = ("held", "loose", "lone", "in_a_set", "out", "layoff", "gin_out", "partner")
FACTS = (
    *("deadwood", "deadwood_squared", "lone_deadwood", "could_knock", "within_4", "within_10", "within_20"),
    *("gin", "one_loose", "two_loose", "three_loose", "four_loose", "seven_loose", "no_lone"),
    *("root_of_live_outs", "root_of_live_gin_outs"),
)
WIDTH = LARGE.width
CARD_COLUMNS = 16  # the roles, filled out to a whole vector
TABLE_INPUTS = 2 * WIDTH + 1 + TABLE_EVIDENCE
_ROLES = len(ROLES)
_FACTS = len(FACTS)
_ZERO = np.float32(0)

WEIGHTS = np.dtype(
    [
        ("to_table", "<f4", (TABLE_INPUTS, WIDTH)),
        ("from_table", "<f4", (WIDTH, WIDTH)),
        ("table_head", "<f4", (WIDTH, _FACTS)),
        ("from_neighbours", "<f4", (3, WIDTH, WIDTH)),
        ("from_evidence", "<f4", (CARD_EVIDENCE, WIDTH)),
        ("card_head", "<f4", (WIDTH, CARD_COLUMNS)),
    ]
)
WORKSPACE = np.dtype(
    [
        ("beliefs", LARGE.beliefs_type),
        ("evidence", EVIDENCE),
        ("table_inputs", "f4", (TABLE_INPUTS,)),
        ("table_state", "f4", (WIDTH,)),
        ("card_evidence", "f4", (52 * CARD_EVIDENCE,)),
        ("card_states", "f4", (52 * WIDTH,)),
        ("card_outputs", "f4", (52 * CARD_COLUMNS,)),
        ("card_merits", "f4", (_ROLES, 64)),  # by place
        ("fact_merits", "f4", (_FACTS,)),
        ("places", "i8", (52,)),  # of the unseen cards; the chain's hand holds the first ones
    ],
    align=True,
)


@functools.cache
def load_world_weights() -> np.ndarray:
    return np.fromfile(Path(__file__).with_name("worlds.bin"), WEIGHTS)


@kernel
def _study_table(weights: Record, work: Record) -> None:
    for at in range(2 * WIDTH + 1):
        work.table_inputs[at] = work.beliefs.table_state[at]
    for at in range(TABLE_EVIDENCE):
        work.table_inputs[2 * WIDTH + 1 + at] = work.evidence.table[at]
    multiply(work.table_inputs, weights.to_table, work.table_state)
    for unit in range(WIDTH):
        work.table_state[unit] = max(work.table_state[unit], _ZERO)
    multiply(work.table_state, weights.table_head, work.fact_merits)


@kernel
def _study_cards(weights: Record, work: Record) -> None:
    beliefs = work.beliefs
    list_by_card(work.evidence, CARD_EVIDENCE, work.card_evidence[:])
    multiply(work.card_evidence, weights.from_evidence, work.card_states)
    multiply(beliefs.inputs, weights.from_neighbours, beliefs.sums)
    multiply(work.table_state, weights.from_table, beliefs.biases)
    for card in range(52):
        for unit in range(WIDTH):
            at = card * WIDTH + unit
            total = work.card_states[at] + beliefs.sums[at] + beliefs.biases[unit]
            work.card_states[at] = beliefs.inputs[at] + max(total, _ZERO)
    multiply(work.card_states, weights.card_head, work.card_outputs)
    for card in range(52):
        for role in range(_ROLES):
            work.card_merits[role, place_of(card) & 63] = work.card_outputs[card * CARD_COLUMNS + role]


@subroutine
def study_view(view: Record, belief_weights: Record, weights: Record, work: Record) -> None:
    """Work out the merits that all the hands for this view share. `work` must start as zeros."""
    gather_evidence(view, work.evidence)
    gather_order(view, work.evidence)
    form_beliefs(work.evidence, belief_weights, work.beliefs)
    _study_table(weights, work)
    _study_cards(weights, work)


@kernel
def describe_hand(view: Record, hand: int) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """Return (the cards in each of the ROLES, the FACTS)."""
    sets, runs = best_melds(hand)
    loose = hand ^ sets ^ runs
    lone = loose & ~paired_cards(loose)
    cards = count(loose)
    deadwood = loose_value(loose)
    # Cards in the pile are among its outs too, since a hand is unlikely if the opponent spurned what it needs.
    outs = meld_partners(loose) & ~hand
    layoffs = open_layoffs(sets, runs)
    for_gin = gin_outs(hand, DECK) if cards <= 4 else 0
    facts = (
        deadwood * 0.1,
        deadwood * deadwood * 0.001,
        loose_value(lone) * 0.1,
        1.0 * (deadwood <= view.limit),
        1.0 * (deadwood <= 4),
        1.0 * (deadwood <= 10),
        1.0 * (deadwood <= 20),
        1.0 * (cards == 0),
        1.0 * (cards <= 1),
        1.0 * (cards <= 2),
        1.0 * (cards <= 3),
        1.0 * (cards <= 4),
        1.0 * (cards <= 7),
        1.0 * (lone == 0),
        math.sqrt(count(outs & ~view.pile)),
        math.sqrt(count(for_gin & ~view.pile)),
    )
    return (hand, loose, lone, sets, outs, layoffs, for_gin, meld_partners(hand)), facts


@kernel
def merit_of(view: Record, work: Record, hand: int) -> float:
    """Call `study_view` first."""
    roles, facts = describe_hand(view, hand)
    total = 0.0
    for fact in range(_FACTS):
        total += work.fact_merits[fact] * facts[fact]
    for role in range(_ROLES):
        total += sum_of(work.card_merits[role], roles[role])
    return total
