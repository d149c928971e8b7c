"""Spreading a kernel's rows over threads. Kernels release the interpreter's lock, and each row is independent."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

MAX_THREADS = 256


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a fork leaves the threads behind."""
    return ThreadPoolExecutor(MAX_THREADS - 1, "gin_env")


def spread(work: Callable[[slice], object], rows: int, threads: int, least: int) -> None:
    """Call `work` on even shares of the rows. A share under `least` rows would not repay waking a thread."""
    shares = max(min(threads, rows // least), 1)
    parts = [slice(rows * share // shares, rows * (share + 1) // shares) for share in range(shares)]
    others = [_helpers(os.getpid()).submit(work, part) for part in parts[1:]]
    try:
        work(parts[0])
    finally:
        if others:
            wait(others)
    for other in others:
        other.result()
