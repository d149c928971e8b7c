"""Compare rates with a peer's in the same run, and print the outcome."""

import os
import statistics
from collections.abc import Callable
from pathlib import Path

import numpy as np

ROUNDS = 5
Rate = Callable[[float], float]  # runs for about that many seconds


def report(name: str, figure: str, target: str, met: bool) -> None:
    print(f"{name:<46}{figure:<44}{target:<12}{'met' if met else 'MISSED'}", flush=True)


def compare(peer: Rate, seconds: float, *entries: tuple[str, Rate, float]) -> None:
    for _, ours, _ in entries:
        ours(0.01)
    rates = [[peer(seconds), *(ours(seconds) for _, ours, _ in entries)] for _ in range(ROUNDS)]
    medians = np.median(rates, axis=0)
    for column, (name, _, target) in enumerate(entries, 1):
        ratio = statistics.median(each[column] / each[0] for each in rates)
        figure = f"{medians[column]:,.0f} vs {medians[0]:,.0f}: {ratio:,.{1 + (ratio < 10)}f}×"
        report(name, figure, f"≥ {target}×", ratio >= target)


def use_cores(cores: set[int]) -> None:
    """Affinity belongs to a thread, so set it for torch's too. Only Linux has it."""
    for thread in Path("/proc/self/task").iterdir():
        getattr(os, "sched_setaffinity")(int(thread.name), cores)  # noqa: B009
