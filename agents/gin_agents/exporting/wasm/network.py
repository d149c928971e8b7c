"""Run the built-in networks as kernels, for one position at a time. `weights.py` lays their weights out."""

import numpy as np

from gin_env.kernels import ACTIONS, BLOCK, KNOCK, PASS, SLOTS, STOCK, TAKE, Record, as_int, multiply_block, subroutine

CANDIDATE, MLP = range(2)
_WIDEST = 4 * 1024 + BLOCK

SHAPE = np.dtype([(name, "<i4") for name in ("kind", "width", "depth", "size", "features", "merit", "cards_at")])
LAYERS = np.dtype([("slots", "f4", (2, SLOTS, 1024 + BLOCK)), ("rows", "f4", (4, _WIDEST))])


@subroutine
def _dense(weights: np.ndarray, at: int, inputs: np.ndarray, outputs: int, out: np.ndarray) -> int:
    """Apply the linear layer whose weights start `at`.

    Returns where the next starts. A block's biases follow its matrix.
    """
    for first in range(0, outputs, BLOCK):
        multiply_block(inputs, weights[at:], out[first:])
        at += len(inputs) * BLOCK
        for unit in range(BLOCK):
            out[first + unit] += weights[at + unit]
        at += BLOCK
    return at


@subroutine
def _relu(values: np.ndarray) -> None:
    for unit in range(len(values)):
        values[unit] = max(values[unit], np.float32(0))


@subroutine
def _add_and_relu(values: np.ndarray, extra: np.ndarray) -> None:
    for unit in range(len(values)):
        values[unit] = max(values[unit] + extra[unit], np.float32(0))


@subroutine
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for unit in range(len(source)):
        target[unit] = source[unit]


@subroutine
def _candidate(shape: Record, weights: np.ndarray, seen: np.ndarray, layers: Record, scores: np.ndarray) -> float:
    """This is `CandidateNetwork.forward`, step for step."""
    width = as_int(shape.width)
    features = as_int(shape.features)
    best = 0
    joined = layers.rows[0]
    context = layers.rows[1]
    extra = layers.rows[2]
    summary = layers.rows[3]
    for slot in range(SLOTS):
        best = slot if seen[slot * features + shape.merit] < seen[best * features + shape.merit] else best
    shared = shape.cards_at - SLOTS * features
    _copy(seen[SLOTS * features : shape.cards_at], joined)
    _copy(seen[best * features : (best + 1) * features], joined[shared:])
    _copy(seen[(SLOTS - 1) * features : SLOTS * features], joined[shared + features :])
    at = after = _dense(weights, 0, joined[: shared + 2 * features], 2 * width, context)
    _relu(context[: 2 * width])
    at = _dense(weights, at, context[: 2 * width], width, extra)
    for unit in range(width):
        context[2 * width + unit] = 0
    for slot in range(SLOTS):
        after = _dense(weights, at, seen[slot * features : (slot + 1) * features], width, layers.slots[0, slot])
        _add_and_relu(layers.slots[0, slot][:width], extra)
        for unit in range(width):
            context[2 * width + unit] += layers.slots[0, slot, unit] * np.float32(1 / SLOTS)
    at = _dense(weights, after, context[: 3 * width], 2 * width, summary)
    _relu(summary[: 2 * width])
    after = _dense(weights, at, summary[: 2 * width], width, extra)
    for depth in range(shape.depth):
        at = after
        for slot in range(SLOTS):
            old = layers.slots[depth & 1, slot]
            new = layers.slots[1 - (depth & 1), slot]
            after = _dense(weights, at, old[:width], width, new)
            _add_and_relu(new[:width], old if depth else extra)
    at = _dense(weights, after, summary[: 2 * width], 2 * width, context)
    _relu(context[: 2 * width])
    at = _dense(weights, at, context[: 2 * width], 4, summary)  # value, knock, stock, pass
    scores[TAKE] = -1e30
    for slot in range(SLOTS):
        _dense(weights, at, layers.slots[shape.depth & 1, slot][:width], 3, extra)  # discard, knock, draw
        card = int(seen[shape.cards_at + slot] * 51 + 0.5)
        scores[card] = extra[0]
        scores[KNOCK + card] = extra[1] + summary[1]
        if slot < SLOTS - 1:
            scores[TAKE] = max(scores[TAKE], extra[2])
    scores[STOCK] = extra[2] + summary[2]
    scores[PASS] = extra[2] + summary[3]
    return summary[0]


@subroutine
def _plain(shape: Record, weights: np.ndarray, seen: np.ndarray, layers: Record, scores: np.ndarray) -> float:
    at = 0
    inputs = as_int(shape.size)
    _copy(seen[:inputs], layers.rows[0])
    for layer in range(shape.depth + 3):
        outputs = 4 * shape.width if layer <= shape.depth else 2 * shape.width
        outputs = ACTIONS + 1 if layer == shape.depth + 2 else outputs
        at = _dense(weights, at, layers.rows[layer & 1][:inputs], outputs, layers.rows[1 - (layer & 1)])
        inputs = outputs
        if layer < shape.depth + 2:
            _relu(layers.rows[1 - (layer & 1)][:outputs])
    last = layers.rows[(shape.depth + 3) & 1]
    _copy(last[:ACTIONS], scores)
    return last[ACTIONS]


@subroutine
def run_network(shape: Record, weights: np.ndarray, seen: np.ndarray, layers: Record, scores: np.ndarray) -> float:
    """Write the scores of the legal actions, at least, and return the value in the network's units."""
    if shape.kind == CANDIDATE:
        return _candidate(shape, weights, seen, layers, scores)
    return _plain(shape, weights, seen, layers, scores)
