"""Call a user's function that reaches a service: a limited number at once, against the clock, and with patience."""

import asyncio
import copy
import functools
import inspect
import queue
import threading
from collections.abc import Awaitable, Callable
from typing import Any, Self

import tenacity

from gin_env.game.player import NoAnswerError
from gin_env.io.errors import brief

Ask = Callable[[str], str | Awaitable[str]]
_FIRST_WAIT = 0.25  # in seconds; each wait is twice the last
_LONGEST_WAIT = 16.0
_STARTING_LOOP = threading.Lock()


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop serves all requests, since an asynchronous client ties its connections to a loop.

    A notebook's own is busy.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


class Service:
    def __init__(self, ask: Ask, in_flight: int, seconds: float, patience: float) -> None:
        self.in_flight = in_flight
        self._ask = ask
        self._seconds = seconds
        self._patience = patience
        self._slots = threading.Semaphore(in_flight)
        self._is_down = False  # a request has used up its patience, and none has been answered since

    def __reduce__(self) -> tuple[Any, ...]:
        return Service, (self._ask, self.in_flight, self._seconds, self._patience)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy has its own `ask`, if that is an object, but shares the limit."""
        twin = copy.copy(self)
        twin._ask = copy.deepcopy(self._ask, memo)
        twin._slots = self._slots
        return twin

    def reply_to(self, prompt: str, on_failure: Callable[[str], None], cancelled: threading.Event) -> str:
        """Raise NoAnswerError once its patience has run out."""

        def gives_up(tries: tenacity.RetryCallState) -> bool:
            has_waited = tries.idle_for >= self._patience
            has_hung = (tries.seconds_since_start or 0) >= self._patience + self._seconds
            return has_waited or has_hung or self._is_down or cancelled.is_set()

        def request() -> str:
            if cancelled.is_set():
                raise NoAnswerError("the request was cancelled")
            try:
                return self._request(prompt)
            except NoAnswerError as error:
                on_failure(str(error))
                raise

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(NoAnswerError),
            wait=tenacity.wait_exponential(_FIRST_WAIT, max=_LONGEST_WAIT) + tenacity.wait_random(0, _FIRST_WAIT),
            stop=gives_up,
            sleep=tenacity.sleep_using_event(cancelled),
            reraise=True,
        )
        try:
            reply = retrying(request)
        except NoAnswerError:
            self._is_down = not cancelled.is_set()
            raise
        self._is_down = False
        return reply

    def _request(self, prompt: str) -> str:
        """A call that hangs is left behind in a thread that cannot hold the program open. It keeps its slot."""
        if not self._slots.acquire(timeout=self._seconds):
            raise NoAnswerError(f"earlier calls of ask() passed the time limit of {self._seconds:g} s, and still run")
        outcome = queue.SimpleQueue[Any]()
        threading.Thread(target=self._call, args=(prompt, outcome), daemon=True).start()
        try:
            reply = outcome.get(timeout=self._seconds)
        except queue.Empty:
            raise NoAnswerError(f"ask() passed the time limit of {self._seconds:g} s") from None
        if isinstance(reply, KeyboardInterrupt):
            raise reply
        if isinstance(reply, BaseException):
            raise NoAnswerError(f"ask() raised {type(reply).__name__}: {reply}") from reply
        if not isinstance(reply, str):
            raise NoAnswerError(f"ask() must give text, not {brief(reply)}")
        return reply

    def _call(self, prompt: str, outcome: queue.SimpleQueue[Any]) -> None:
        try:
            reply: Any = self._ask(prompt)
            if inspect.isawaitable(reply):
                in_time = asyncio.wait_for(reply, self._seconds)
                with _STARTING_LOOP:
                    loop = _event_loop()
                reply = asyncio.run_coroutine_threadsafe(in_time, loop).result()
        except BaseException as error:
            reply = error
        self._slots.release()
        outcome.put(reply)
