"""Measure the large belief network's arithmetic a second, beside the processor's own float32 matrix rate."""

import time

import numpy as np
import torch

from gin_agents.models.compute import torch_threads
from gin_env.beliefs.evidence import EVIDENCE
from gin_env.beliefs.network import LARGE, Architecture, form_beliefs
from gin_env.kernels import Record, aligned_record, kernel

_SIZE = 512
_TIMES = 1000


def peak_megaflops(seconds: float) -> float:
    matrix = torch.rand(_SIZE, _SIZE)
    products = 0
    began = time.perf_counter()
    with torch_threads(1):
        while time.perf_counter() - began < seconds:
            torch.mm(matrix, matrix)
            products += 1
    return 2e-6 * _SIZE**3 * products / (time.perf_counter() - began)


@kernel
def _repeat(evidence: Record, weights: Record, beliefs: Record) -> None:
    for _ in range(_TIMES):
        form_beliefs(evidence, weights, beliefs)


def belief_operations(architecture: Architecture) -> int:
    """Only the products that the network needs count, and not those of padding."""
    (stored,) = architecture.stored
    rows = {"from_evidence": 52, "from_neighbours": 52, "card_head": 52, "from_rank": 13}
    return sum(2 * stored[name].size * rows.get(name, 1) for name in stored.dtype.names)


def belief_megaflops(seconds: float) -> float:
    arguments = (np.zeros(1, EVIDENCE)[0], LARGE.weights[0], aligned_record(LARGE.beliefs_type)[0])
    runs = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        _repeat(*arguments)
        runs += _TIMES
    return 1e-6 * belief_operations(LARGE) * runs / (time.perf_counter() - began)
