"""The belief networks: fixed networks that guess the opponent's hand from public evidence.

Each card has `width` numbers. In each round it hears from the cards one and two away in its suit, from its rank, and
from the whole table. `tools/fit_belief_network.py` fitted the weights. They are part of the encodings that use them, so
new weights mean a new encoding.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from gin_env.beliefs.evidence import CARD_EVIDENCE, TABLE_EVIDENCE
from gin_env.engine.bits import DECK
from gin_env.engine.jit import kernel
from gin_env.engine.lanes import multiplier
from gin_env.engine.state import Record

# Chances that the opponent holds a card; holds it unmelded; discards it next; and, if it lacks the card, that the card
# would meld for it, give it gin, or lay off on its melds. Then those of the large network alone: that it discards the
# card within three turns, or that the card would make it a new meld, or let it knock.
HOLDS, HOLDS_LOOSE, DISCARDS_NEXT, WANTS, FINISHES, LAYS_OFF, DISCARDS_SOON, NEW_MELD, LETS_KNOCK = range(9)
DEADWOOD_STEPS, LOOSE_STEPS = (2, 4, 7, 10, 20), (1, 2, 4)
TABLE_GUESSES = (
    *(f"opponent_within_{step}" for step in DEADWOOD_STEPS),
    *("opponent_deadwood", "opponent_loose_cards", "opponent_gin_outs"),
    *(f"opponent_loose_within_{step}" for step in LOOSE_STEPS),
    *("opponent_can_knock", "opponent_knock_outs"),
)


@dataclass(frozen=True)
class Design:
    """A network's sizes. It reads the first so many kinds of evidence, and makes the first so many guesses."""

    file: str
    width: int
    rounds: int
    card_evidence: int
    table_evidence: int
    card_guesses: int
    table_guesses: int

    @cached_property
    def weights_type(self) -> np.dtype:
        """Matrices are (inputs, outputs), with a constant 1 as the last input; those over all cards are the reverse."""
        width, rounds = self.width, self.rounds
        return np.dtype(
            [
                ("from_evidence", "<f4", (width, self.card_evidence)),
                ("from_neighbours", "<f4", (rounds, width, 3 * width)),
                ("from_rank", "<f4", (rounds, width, width)),
                ("card_head", "<f4", (self.card_guesses, width)),
                ("to_table", "<f4", (rounds + 2, self.table_evidence + width + 1, 2 * width)),
                ("from_table", "<f4", (rounds + 1, 2 * width + 1, width)),
                ("table_head", "<f4", (2 * width + 1, width)),  # the table's guesses, then a bias for each about cards
            ]
        )

    @cached_property
    def beliefs_type(self) -> np.dtype:
        """`cards`, by place, and `table` are the guesses. The rest is working space."""
        width = self.width
        return np.dtype(
            [
                ("cards", "f4", (self.card_guesses, 64)),
                ("heard", "f4", (3 * width, 64)),  # each card's own state, then the sums of those one and two away
                ("ranks", "f4", (width, 16)),
                ("sums", "f4", (width, 64)),
                ("rank_sums", "f4", (width, 16)),
                ("biases", "f4", (width,)),
                ("table_sums", "f4", (2 * width,)),
                ("padded", "f4", (width * 64 + 4,)),
                ("pooled", "f4", (self.table_evidence + width + 1,)),
                ("table_state", "f4", (2 * width + 1,)),
                ("table", "f4", (self.table_guesses,)),
            ],
            align=True,
        )

    @cached_property
    def weights(self) -> np.ndarray:
        return np.fromfile(Path(__file__).with_name(self.file), self.weights_type)


SMALL = Design("small.bin", 16, 3, card_evidence=20, table_evidence=12, card_guesses=6, table_guesses=8)
LARGE = Design("large.bin", 32, 4, CARD_EVIDENCE, TABLE_EVIDENCE, LETS_KNOCK + 1, len(TABLE_GUESSES))
_IS_CARD = np.array([DECK >> place & 1 for place in range(64)], np.float32)
_ZERO = np.float32(0)
_over_places, _over_ranks, _over_units = multiplier(64), multiplier(16), multiplier()
_SUITS, _TO_SUITS, _ZEROS = np.full(4, 0.5, np.float32), np.ones((4, 1), np.float32), (_ZERO,) * 4


@kernel
def _hear_table(to_table: np.ndarray, from_table: np.ndarray, beliefs: Record) -> None:
    """Pool the cards by rank and then as a whole, and turn that into a bias for each unit."""
    width = len(beliefs.biases)
    for unit in range(width):
        _over_ranks(_SUITS, beliefs.heard[unit], _ZERO, beliefs.ranks[unit])
        beliefs.pooled[len(beliefs.pooled) - 1 - width + unit] = beliefs.ranks[unit].sum() * np.float32(2 / 13)
    _over_units(beliefs.pooled, to_table, _ZERO, beliefs.table_sums)
    for unit in range(2 * width):
        beliefs.table_state[unit] = max(beliefs.table_sums[unit], _ZERO)
    _over_units(beliefs.table_state, from_table, _ZERO, beliefs.biases)


@kernel
def _sum_inputs(weights: np.ndarray, inputs: np.ndarray, beliefs: Record) -> None:
    """Two units at a time, or each addition would wait for the last."""
    for unit in range(0, len(beliefs.biases), 2):
        _over_places(weights[unit:], inputs, (beliefs.biases[unit], beliefs.biases[unit + 1]), beliefs.sums[unit:])


@kernel
def _hear_cards(from_neighbours: np.ndarray, from_rank: np.ndarray, beliefs: Record) -> None:
    heard, padded, width = beliefs.heard, beliefs.padded, len(beliefs.biases)
    for unit in range(width):
        for place in range(64):
            padded[64 * unit + place + 2] = heard[unit, place]
    for unit in range(width):
        for place in range(64):
            heard[width + unit, place] = padded[64 * unit + place + 1] + padded[64 * unit + place + 3]
            heard[2 * width + unit, place] = padded[64 * unit + place] + padded[64 * unit + place + 4]
    _sum_inputs(from_neighbours, heard, beliefs)
    for unit in range(0, width, 4):
        _over_ranks(from_rank[unit:], beliefs.ranks, _ZEROS, beliefs.rank_sums[unit:])
    for unit in range(width):
        _over_ranks(_TO_SUITS, beliefs.rank_sums[unit], _ZEROS, padded[64 * unit + 2 :])
    for unit in range(width):
        for place in range(64):
            beliefs.sums[unit, place] += padded[64 * unit + place + 2]


@kernel
def _absorb(beliefs: Record) -> None:
    for unit in range(len(beliefs.biases)):
        for place in range(64):
            beliefs.heard[unit, place] += max(beliefs.sums[unit, place], _ZERO) * _IS_CARD[place]


@kernel
def _chance(logit: np.float32) -> np.float32:
    """The logistic function. Repeated squaring stands in for `exp`, because it vectorises."""
    odds = np.float32(1) - min(max(logit, np.float32(-20)), np.float32(20)) * np.float32(1 / 1024)
    for _ in range(10):
        odds *= odds
    return np.float32(1) / (np.float32(1) + odds)


@kernel
def form_beliefs(evidence: Record, weights: Record, beliefs: Record) -> None:
    """`beliefs` must start as zeros. A guess about a card is raw: the caller rules out what the view makes certain."""
    width, rounds, guesses = len(beliefs.biases), len(weights.from_rank), len(beliefs.table)
    for at in range(len(beliefs.pooled) - 1 - width):
        beliefs.pooled[at] = evidence.table[at]
    beliefs.pooled[-1] = beliefs.table_state[-1] = 1
    for unit in range(width):
        for place in range(64):
            beliefs.heard[unit, place] = 0
    for at in range(rounds + 1):
        _hear_table(weights.to_table[at], weights.from_table[at], beliefs)
        if at:
            _hear_cards(weights.from_neighbours[at - 1], weights.from_rank[at - 1], beliefs)
        else:
            _sum_inputs(weights.from_evidence, evidence.cards, beliefs)
        _absorb(beliefs)
    _hear_table(weights.to_table[rounds + 1], weights.table_head, beliefs)
    for guess in range(guesses):
        beliefs.table[guess] = _chance(beliefs.biases[guess])
    for guess in range(len(beliefs.cards)):
        _over_places(weights.card_head[guess], beliefs.heard, beliefs.biases[guesses + guess], beliefs.cards[guess])
        for place in range(64):
            beliefs.cards[guess, place] = _chance(beliefs.cards[guess, place])
