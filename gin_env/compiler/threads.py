"""Spread a kernel's rows over threads. Kernels release the interpreter's lock, and each row is independent."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

MAX_THREADS = 256


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Each process has its own pool, because a fork leaves the threads behind."""
    return ThreadPoolExecutor(MAX_THREADS - 1, "gin_env")


def in_threads(work: Callable[[slice], object], rows: int, threads: int, least: int) -> None:
    """Call `work` on slices of the rows. A share under `least` rows would not repay waking a thread.

    Each thread takes the next slice as it comes free, and the slices shrink, so that none waits long for the slowest.
    """
    if (threads := min(threads, rows // least)) <= 1:
        work(slice(0, rows))
        return
    edges = [0]
    while edges[-1] < rows:
        edges.append(min(edges[-1] + max((rows - edges[-1]) // (2 * threads), least), rows))
    parts = iter([slice(*pair) for pair in itertools.pairwise(edges)])

    def take_parts() -> None:
        for part in parts:
            work(part)

    others = [_helpers(os.getpid()).submit(take_parts) for _ in range(threads - 1)]
    try:
        take_parts()
    finally:
        wait(others)
    for other in others:
        other.result()
