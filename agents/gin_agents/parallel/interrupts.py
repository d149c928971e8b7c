"""Let long work finish its step when it is asked to stop, and let a wait hear Ctrl-C."""

import contextlib
import signal
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

Result = TypeVar("Result")
# These mean what Ctrl-C does. SIGBREAK is Windows' Ctrl-Break.
OTHER_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGBREAK")]


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Yield the list of signals received, for the work to check. A third Ctrl-C interrupts at once."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        if number == signal.SIGINT and received.count(number) >= 2:
            raise KeyboardInterrupt
        received.append(number)

    numbers = [signal.SIGINT, *OTHER_STOP_SIGNALS] if threading.current_thread() is threading.main_thread() else []
    usual = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def first_done(futures: Collection[Future[Result]]) -> set[Future[Result]]:
    """Wait in short spells, because Windows delivers Ctrl-C only once a wait is over."""
    while not (done := wait(futures, 0.2, FIRST_COMPLETED).done):
        pass
    return done


def result_of(future: Future[Result]) -> Result:
    return first_done([future]).pop().result()
