"""The oracle's network tells what a hand is worth to the seat that is to draw, if the champion plays on for both.

It also tells the luck of that draw. That is a weighted sum of surprises, each of which averages 0 over the stock, so
taking it out of a result changes no mean, whoever is playing. `tools/fit_oracle.py` fitted the weights.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gin_env.compiler.jit import kernel, subroutine
from gin_env.compiler.matmul import multiply
from gin_env.engine.state import Record, aligned_record
from gin_env.oracle.features import PROSPECT_SIZE, SIZE, STUDY, describe, write_surprise

WIDTH = 192
DEPTH = 2
UNIT = 25.0  # an output of 1 is so many points, before any doubling
# There are two measures: the hand's points, and its change in match equity at the present price of a point.
POINTS, EQUITY = range(2)
# For each, the outputs are the value, and then the weights of the surprises.
VALUE, LUCK_AT = range(2)
PER_MEASURE = LUCK_AT + PROSPECT_SIZE


def _layers(layer: Callable[[int, int], list[Any]]) -> np.dtype:
    return np.dtype(
        [
            ("first", layer(SIZE, WIDTH)),
            ("inner", layer(WIDTH, WIDTH), (DEPTH,)),
            ("head", layer(WIDTH, 2 * PER_MEASURE)),
        ]
    )


WEIGHTS = _layers(lambda inputs, outputs: [("matrix", "<f4", (inputs, outputs)), ("biases", "<f4", (outputs,))])
# Every exported bot carries the oracle, so a stored weight is one byte, times the scales of its row and its column.
STORED = _layers(
    lambda inputs, outputs: [
        ("row_scales", "<f4", (inputs,)),
        ("column_scales", "<f4", (outputs,)),
        ("biases", "<f4", (outputs,)),
        ("matrix", "i1", (inputs, outputs)),
    ]
)
WORKSPACE = np.dtype(
    [
        ("state", "f4", (WIDTH,)),
        ("sums", "f4", (WIDTH,)),
        ("outputs", "f4", (2 * PER_MEASURE,)),
        ("study", STUDY),
    ],
    align=True,
)


@kernel
def _unpack_layer(stored: Record, layer: Record) -> None:
    for row in range(len(stored.row_scales)):
        for column in range(len(stored.biases)):
            scale = stored.row_scales[row] * stored.column_scales[column]
            layer.matrix[row, column] = np.float32(stored.matrix[row, column]) * scale
    for column in range(len(stored.biases)):
        layer.biases[column] = stored.biases[column]


@subroutine
def unpack(stored: Record, weights: Record) -> None:
    _unpack_layer(stored.first, weights.first)
    for depth in range(DEPTH):
        _unpack_layer(stored.inner[depth], weights.inner[depth])
    _unpack_layer(stored.head, weights.head)


def read_stored() -> np.ndarray:
    return np.fromfile(Path(__file__).with_name("oracle.bin"), STORED)


@functools.cache
def load_weights() -> np.ndarray:
    weights = aligned_record(WEIGHTS)
    unpack(read_stored()[0], weights[0])
    return weights


@kernel
def knows(rules: Record) -> bool:
    """Tell whether the rules are like those that it was fitted on. Under others its luck still has no bias."""
    return max(rules.gin_bonus, rules.undercut_bonus, rules.big_gin_bonus) <= 60 and 30 <= rules.winning_score <= 500


@subroutine
def consult(view: Record, other_cards: int, weights: Record, work: Record) -> None:
    """Work out the outputs for the drawer's `view`. `work` must start as zeros."""
    describe(view, other_cards, work.study)
    multiply(work.study.features, weights.first.matrix, work.sums)
    for unit in range(WIDTH):
        work.state[unit] = max(work.sums[unit] + weights.first.biases[unit], np.float32(0))
    for depth in range(DEPTH):
        layer = weights.inner[depth]
        multiply(work.state, layer.matrix, work.sums)
        for unit in range(WIDTH):
            work.state[unit] += max(work.sums[unit] + layer.biases[unit], np.float32(0))
    multiply(work.state, weights.head.matrix, work.outputs)
    for at in range(len(work.outputs)):
        work.outputs[at] = (work.outputs[at] + weights.head.biases[at]) * np.float32(UNIT * view.multiplier)


@kernel
def consult_at(table: Record, weights: Record, work: Record) -> None:
    consult(table.views[table.to_move], table.views[1 - table.to_move].hand, weights, work)


@kernel
def value_of(work: Record, measure: int) -> float:
    """After `consult`, return the drawer's value."""
    return np.float64(work.outputs[measure * PER_MEASURE + VALUE])


@subroutine
def luck_of(work: Record, card: int) -> tuple[float, float]:
    """After `consult`, return the luck of drawing this card from the stock, by each measure."""
    write_surprise(work.study, card)
    points = 0.0
    equity = 0.0
    for each in range(PROSPECT_SIZE):
        points += work.outputs[POINTS * PER_MEASURE + LUCK_AT + each] * work.study.prospect[each]
        equity += work.outputs[EQUITY * PER_MEASURE + LUCK_AT + each] * work.study.prospect[each]
    return points, equity
