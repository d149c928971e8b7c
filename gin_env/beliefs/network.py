"""The belief network: a small fixed network that guesses the opponent's hand from public evidence.

Each card has `WIDTH` numbers. In each of `ROUNDS` it hears from the cards one and two away in its suit, from its rank,
and from the whole table. `tools/fit_belief_network.py` fitted the weights. They are part of the `insight` encoding,
so new weights mean a new version of it.
"""

import functools
from pathlib import Path

import numpy as np

from gin_env.beliefs.evidence import CARD_EVIDENCE, TABLE_EVIDENCE
from gin_env.engine.bits import DECK
from gin_env.engine.jit import kernel
from gin_env.engine.lanes import multiplier
from gin_env.engine.state import Record

WIDTH, TABLE_WIDTH, ROUNDS = 16, 32, 3
# Chances that the opponent holds a card; holds it unmelded; discards it next; and, if it lacks the card, that the card
# would meld for it, give it gin, or lay off on its melds.
HOLDS, HOLDS_LOOSE, DISCARDS_NEXT, WANTS, FINISHES, LAYS_OFF = range(CARD_GUESSES := 6)
DEADWOOD_STEPS = (2, 4, 7, 10, 20)
TABLE_GUESSES = (
    *(f"opponent_within_{step}" for step in DEADWOOD_STEPS),
    *("opponent_deadwood", "opponent_loose_cards", "opponent_gin_outs"),
)
_GUESSES = len(TABLE_GUESSES)

# Matrices are (inputs, outputs), and their last input is a constant 1; but those over all cards are (outputs, inputs).
WEIGHTS = np.dtype(
    [
        ("from_evidence", "<f4", (WIDTH, CARD_EVIDENCE)),
        ("from_neighbours", "<f4", (ROUNDS, WIDTH, 3 * WIDTH)),
        ("from_rank", "<f4", (ROUNDS, WIDTH, WIDTH)),
        ("card_head", "<f4", (CARD_GUESSES, WIDTH)),
        ("to_table", "<f4", (ROUNDS + 2, TABLE_EVIDENCE + WIDTH + 1, TABLE_WIDTH)),
        ("from_table", "<f4", (ROUNDS + 1, TABLE_WIDTH + 1, WIDTH)),
        ("table_head", "<f4", (TABLE_WIDTH + 1, WIDTH)),  # the table's guesses, then a bias for each about cards
    ]
)
BELIEFS = np.dtype(
    [
        ("cards", "f4", (CARD_GUESSES, 64)),  # by place
        ("table", "f4", (_GUESSES,)),
        # The rest is working space.
        ("heard", "f4", (3 * WIDTH, 64)),  # each card's own state, then the sums of those one and two away
        ("ranks", "f4", (WIDTH, 16)),
        ("sums", "f4", (WIDTH, 64)),
        ("rank_sums", "f4", (WIDTH, 16)),
        ("biases", "f4", (WIDTH,)),
        ("padded", "f4", (WIDTH * 64 + 4,)),
        ("pooled", "f4", (TABLE_EVIDENCE + WIDTH + 1,)),
        ("table_state", "f4", (TABLE_WIDTH + 1,)),
    ],
    align=True,
)
_IS_CARD = np.array([DECK >> place & 1 for place in range(64)], np.float32)
_ZERO = np.float32(0)
_over_places, _over_ranks, _over_width, _over_table = map(multiplier, (64, 16, WIDTH, TABLE_WIDTH))
_SUITS = np.full(4, 0.5, np.float32)


@functools.cache
def load_weights() -> np.ndarray:
    return np.frombuffer(Path(__file__).with_name("network.bin").read_bytes(), WEIGHTS).copy()


@kernel
def _hear_table(to_table: np.ndarray, from_table: np.ndarray, beliefs: Record) -> None:
    """Pool the cards by rank and then as a whole, and turn that into a bias for each unit."""
    for unit in range(WIDTH):
        _over_ranks(_SUITS, beliefs.heard[unit], _ZERO, beliefs.ranks[unit])
        beliefs.pooled[TABLE_EVIDENCE + unit] = beliefs.ranks[unit].sum() * np.float32(2 / 13)
    _over_table(beliefs.pooled, to_table, _ZERO, beliefs.table_state)
    for unit in range(TABLE_WIDTH):
        beliefs.table_state[unit] = max(beliefs.table_state[unit], _ZERO)
    _over_width(beliefs.table_state, from_table, _ZERO, beliefs.biases)


@kernel
def _hear_cards(from_neighbours: np.ndarray, from_rank: np.ndarray, beliefs: Record) -> None:
    heard, padded = beliefs.heard, beliefs.padded
    for unit in range(WIDTH):
        for place in range(64):
            padded[64 * unit + place + 2] = heard[unit, place]
    for unit in range(WIDTH):
        for place in range(64):
            heard[WIDTH + unit, place] = padded[64 * unit + place + 1] + padded[64 * unit + place + 3]
            heard[2 * WIDTH + unit, place] = padded[64 * unit + place] + padded[64 * unit + place + 4]
    for unit in range(WIDTH):
        _over_places(from_neighbours[unit], heard, beliefs.biases[unit], beliefs.sums[unit])
        _over_ranks(from_rank[unit], beliefs.ranks, _ZERO, beliefs.rank_sums[unit])
    for unit in range(WIDTH):
        for suit in range(4):
            for rank in range(16):
                beliefs.sums[unit, 16 * suit + rank] += beliefs.rank_sums[unit, rank]


@kernel
def _absorb(beliefs: Record) -> None:
    for unit in range(WIDTH):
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
    for at in range(TABLE_EVIDENCE):
        beliefs.pooled[at] = evidence.table[at]
    beliefs.pooled[TABLE_EVIDENCE + WIDTH] = beliefs.table_state[TABLE_WIDTH] = 1
    for unit in range(WIDTH):
        for place in range(64):
            beliefs.heard[unit, place] = 0
    for at in range(ROUNDS + 1):
        _hear_table(weights.to_table[at], weights.from_table[at], beliefs)
        if at:
            _hear_cards(weights.from_neighbours[at - 1], weights.from_rank[at - 1], beliefs)
        else:
            for unit in range(WIDTH):
                _over_places(weights.from_evidence[unit], evidence.cards, beliefs.biases[unit], beliefs.sums[unit])
        _absorb(beliefs)
    _hear_table(weights.to_table[ROUNDS + 1], weights.table_head, beliefs)
    for guess in range(_GUESSES):
        beliefs.table[guess] = _chance(beliefs.biases[guess])
    for guess in range(CARD_GUESSES):
        _over_places(weights.card_head[guess], beliefs.heard, beliefs.biases[_GUESSES + guess], beliefs.cards[guess])
        for place in range(64):
            beliefs.cards[guess, place] = _chance(beliefs.cards[guess, place])
