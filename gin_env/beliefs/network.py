"""The belief networks are fixed networks that guess the opponent's hand from public evidence.

Each card has `width` numbers. Each round adds to them from the cards one and two away in its suit, from its rank, and
from the whole table. `tools/fit_belief_network.py` fitted the weights, and `tools/distill_belief_network.py` the narrow
network's. They are part of the encodings that use them, so new weights mean a new encoding.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from gin_env.beliefs.evidence import CARD_EVIDENCE, TABLE_EVIDENCE, list_by_card
from gin_env.compiler.jit import kernel
from gin_env.compiler.matmul import multiply
from gin_env.engine.state import Record, aligned_record

# Chances that the opponent holds a card; holds it unmelded; discards it next; and, if it lacks the card, that the card
# would meld for it, give it gin, or lay off on its melds. Then those that the small network lacks: that it discards the
# card within three turns, or that the card would make it a new meld, or let it knock.
HOLDS, HOLDS_LOOSE, DISCARDS_NEXT, WANTS, FINISHES, LAYS_OFF, DISCARDS_SOON, NEW_MELD, LETS_KNOCK = range(9)
DEADWOOD_STEPS = (2, 4, 7, 10, 20)
LOOSE_STEPS = (1, 2, 4)
TABLE_GUESSES = (
    *(f"opponent_within_{step}" for step in DEADWOOD_STEPS),
    *("opponent_deadwood", "opponent_loose_cards", "opponent_gin_outs"),
    *(f"opponent_loose_within_{step}" for step in LOOSE_STEPS),
    *("opponent_can_knock", "opponent_knock_outs"),
)
_VECTOR = 16  # a product's columns come in multiples of this, so the guesses about a card are filled out to it


@dataclass(frozen=True)
class Architecture:
    """These are a network's sizes.

    It reads the first so many kinds of evidence, and makes the first so many guesses.
    """

    file: str
    width: int
    rounds: int
    card_evidence: int
    table_evidence: int
    card_guesses: int
    table_guesses: int

    @property
    def head_columns(self) -> int:
        """Count the table's guesses and a bias for each guess about cards, filled out to whole vectors."""
        return math.ceil((self.table_guesses + self.card_guesses) / _VECTOR) * _VECTOR

    @cached_property
    def file_type(self) -> np.dtype:
        """Matrices are (inputs, outputs), with a constant 1 as the last input; those over all cards are the reverse."""
        width = self.width
        rounds = self.rounds
        return np.dtype(
            [
                ("from_evidence", "<f4", (width, self.card_evidence)),
                ("from_neighbours", "<f4", (rounds, width, 3 * width)),
                ("from_rank", "<f4", (rounds, width, width)),
                ("card_head", "<f4", (self.card_guesses, width)),
                ("to_table", "<f4", (rounds + 2, self.table_evidence + width + 1, 2 * width)),
                ("from_table", "<f4", (rounds + 1, 2 * width + 1, width)),
                ("table_head", "<f4", (2 * width + 1, self.head_columns)),
            ]
        )

    @cached_property
    def stored(self) -> np.ndarray:
        return np.fromfile(Path(__file__).with_name(self.file), self.file_type)

    @cached_property
    def weights(self) -> np.ndarray:
        """Lay them out as the kernel reads them: each matrix is (inputs, outputs), and each step has its own record."""
        width = self.width
        (stored,) = self.stored
        step = [
            ("to_table", "<f4", stored["to_table"].shape[1:]),
            ("from_table", "<f4", stored["from_table"].shape[1:]),
            ("from_neighbours", "<f4", (3, width, width)),
            ("from_rank", "<f4", (width, width)),
        ]
        ends = [
            ("from_evidence", "<f4", (self.card_evidence, width)),
            ("card_head", "<f4", (width, _VECTOR)),
            ("table_head", "<f4", stored["table_head"].shape),
        ]
        weights = aligned_record(np.dtype([*ends, ("steps", step, (self.rounds + 2,))]))
        steps = weights["steps"][0]
        steps["to_table"] = stored["to_table"]
        steps["from_table"][:-1] = stored["from_table"]
        steps["from_neighbours"][1:-1] = stored["from_neighbours"].transpose(0, 2, 1).reshape(-1, 3, width, width)
        steps["from_rank"][1:-1] = stored["from_rank"].transpose(0, 2, 1) / 2
        weights["from_evidence"] = stored["from_evidence"].T
        weights["card_head"][..., : self.card_guesses] = stored["card_head"].T
        weights["table_head"] = stored["table_head"]
        return weights

    @cached_property
    def beliefs_type(self) -> np.dtype:
        """The guesses are `cards`, by place, and `table`. The rest is working space, flat so that its loops vectorise.

        `state` has a row of `width` for each place, after two of zeros, so a card's neighbours need no edge cases.
        """
        width = self.width
        return np.dtype(
            [
                ("cards", "f4", (self.card_guesses, 64)),
                ("state", "f4", (66 * width,)),
                ("inputs", "f4", (3 * 52 * width,)),  # each card's state, then the sums of those one and two away
                ("sums", "f4", (52 * width,)),
                ("logits", "f4", (52 * _VECTOR,)),
                ("table_logits", "f4", (self.head_columns,)),
                ("ranks", "f4", (13 * width,)),
                ("rank_sums", "f4", (13 * width,)),
                ("biases", "f4", (width,)),
                ("table_sums", "f4", (2 * width,)),
                ("pooled", "f4", (self.table_evidence + width + 1,)),
                ("table_state", "f4", (2 * width + 1,)),
                ("table", "f4", (self.table_guesses,)),
            ],
            align=True,
        )


SMALL = Architecture("small.bin", 16, 3, card_evidence=20, table_evidence=12, card_guesses=6, table_guesses=8)
LARGE = Architecture("large.bin", 32, 4, CARD_EVIDENCE, TABLE_EVIDENCE, LETS_KNOCK + 1, len(TABLE_GUESSES))
NARROW = replace(LARGE, file="narrow.bin", width=16, rounds=5)  # it imitates LARGE with a third of the arithmetic
_ZERO = np.float32(0)


@kernel
def _pool(step: Record, beliefs: Record) -> None:
    """Pool the cards by rank and then as a whole, into the state of the table."""
    width = len(beliefs.biases)
    state = beliefs.state
    for at in range(13 * width):
        beliefs.ranks[at] = (
            state[2 * width + at] + state[18 * width + at] + state[34 * width + at] + state[50 * width + at]
        )
    for unit in range(width):
        total = _ZERO
        for rank in range(13):
            total += beliefs.ranks[rank * width + unit]
        beliefs.pooled[len(beliefs.pooled) - 1 - width + unit] = total * np.float32(1 / 13)
    multiply(beliefs.pooled, step.to_table, beliefs.table_sums)
    for unit in range(2 * width):
        beliefs.table_state[unit] = max(beliefs.table_sums[unit], _ZERO)


@kernel
def _list_neighbours(beliefs: Record) -> None:
    width = len(beliefs.biases)
    state = beliefs.state
    inputs = beliefs.inputs
    for suit in range(4):
        for at in range(13 * width):
            card = 13 * suit * width + at
            place = (16 * suit + 2) * width + at
            inputs[card] = state[place]
            inputs[52 * width + card] = state[place - width] + state[place + width]
            inputs[104 * width + card] = state[place - 2 * width] + state[place + 2 * width]


@kernel
def _add_to_state(beliefs: Record) -> None:
    width = len(beliefs.biases)
    for rank in range(13):
        for unit in range(width):
            beliefs.rank_sums[rank * width + unit] += beliefs.biases[unit]
    for suit in range(4):
        for at in range(13 * width):
            total = beliefs.sums[13 * suit * width + at] + beliefs.rank_sums[at]
            beliefs.state[(16 * suit + 2) * width + at] += max(total, _ZERO)


@kernel
def _chance(logit: np.float32) -> np.float32:
    """This is the logistic function. Repeated squaring stands in for `exp`, because it vectorises."""
    odds = np.float32(1) - min(max(logit, np.float32(-20)), np.float32(20)) * np.float32(1 / 1024)
    for _ in range(10):
        odds *= odds
    return np.float32(1) / (np.float32(1) + odds)


@kernel
def form_beliefs(evidence: Record, weights: Record, beliefs: Record) -> None:
    """`beliefs` must start as zeros. A guess about a card is raw: the caller rules out what the view makes certain."""
    guesses = len(beliefs.table)
    for at in range(len(beliefs.pooled) - 1 - len(beliefs.biases)):
        beliefs.pooled[at] = evidence.table[at]
    beliefs.pooled[-1] = beliefs.table_state[-1] = 1
    for at in range(len(beliefs.state)):
        beliefs.state[at] = 0
    for at in range(len(weights.steps)):
        step = weights.steps[at]
        _pool(step, beliefs)
        if at:
            _list_neighbours(beliefs)
        if at == len(weights.steps) - 1:
            break
        multiply(beliefs.table_state, step.from_table, beliefs.biases)
        if at:
            multiply(beliefs.inputs, step.from_neighbours, beliefs.sums)
        else:
            list_by_card(evidence, len(weights.from_evidence), beliefs.inputs[:])
            multiply(beliefs.inputs, weights.from_evidence, beliefs.sums)
        multiply(beliefs.ranks, step.from_rank, beliefs.rank_sums)
        _add_to_state(beliefs)
    multiply(beliefs.inputs, weights.card_head, beliefs.logits)
    multiply(beliefs.table_state, weights.table_head, beliefs.table_logits)
    for guess in range(guesses):
        beliefs.table[guess] = _chance(beliefs.table_logits[guess])
    for guess in range(len(beliefs.cards)):
        bias = beliefs.table_logits[guesses + guess]
        for suit in range(4):
            for rank in range(13):
                beliefs.cards[guess, 16 * suit + rank] = beliefs.logits[(13 * suit + rank) * _VECTOR + guess] + bias
            for spare in range(13, 16):
                beliefs.cards[guess, 16 * suit + spare] = bias
    for guess in range(len(beliefs.cards)):  # a pass of its own, as a vector waits for numbers that were just stored
        for place in range(64):
            beliefs.cards[guess, place] = _chance(beliefs.cards[guess, place])
