"""A text player, such as a language model, reads the table in words and answers in words."""

import copy
import json
import threading
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Self

from gin_agents.parallel.interrupts import result_of
from gin_agents.players.external.guarded import GuardedPlayer
from gin_agents.players.external.replies import UnreadableReplyError, read_move
from gin_agents.players.external.service import Ask, Service
from gin_agents.reporting.outputs import check_output
from gin_env import Position, describe
from gin_env.game.player import PlayerError
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError, brief, counted
from gin_env.io.files import PathLike
from gin_env.positions.position import legal_action

MAX_REPLY = 100_000
_REQUEST = "Choose one of the legal moves. End your reply with a line that has only 'Move:' and that move."
_LOCK = threading.Lock()  # for the counts and the log


class TextPlayer(GuardedPlayer):
    """This is what `text_player` gives. `replies` counts requests as `legal`, `unreadable`, `illegal` and `failed`."""

    batched = True

    def __init__(self, service: Service, name: str, is_named: bool, retries: int, log: Path | None) -> None:
        super().__init__(name)
        self.is_named = is_named
        self.in_flight = service.in_flight
        self.replies = Counter[str]()
        self._service = service
        self._retries = retries
        self._log = log

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy adds to the same counts."""
        twin = copy.copy(self)
        twin._service = copy.deepcopy(self._service, memo)
        return twin

    def ask(self, position: Position, cancelled: threading.Event | None = None) -> str:
        prompt = question = f"{describe(position)}\n{_REQUEST}"
        for _ in range(1 + self._retries):
            reply = self._service.reply_to(prompt, partial(self._note_failure, prompt), cancelled or threading.Event())
            try:
                if len(reply) > MAX_REPLY:
                    raise UnreadableReplyError(f"it has over {MAX_REPLY:,} characters")
                move = read_move(reply, position)
                legal_action(position, move)
            except InputError as error:
                outcome = "unreadable" if isinstance(error, UnreadableReplyError) else "illegal"
                reason = str(error)
            else:
                self._note("legal", prompt, reply, move)
                return move
            self._note(outcome, prompt, reply, reason)
            prompt = f"{question}\nYour last reply could not be used, because of this: {reason}."
        last = f"{brief(reply)} was {outcome}: {reason}"
        raise PlayerError(f"gave no move in {counted(1 + self._retries, 'request')}. The last: {last}")

    def ask_together(self, positions: list[Position]) -> list[Any]:
        cancelled = threading.Event()

        def answer(position: Position) -> Any:
            try:
                return self.ask(position, cancelled)
            except PlayerError as error:
                return error

        pool = ThreadPoolExecutor(self.in_flight)
        try:
            asked = [pool.submit(answer, position) for position in positions]
            return list(map(result_of, asked))
        finally:
            cancelled.set()  # after Ctrl-C, no thread goes on waiting to ask again
            pool.shutdown(wait=False, cancel_futures=True)

    def _note_failure(self, prompt: str, reason: str) -> None:
        if not self.replies["failed"]:
            warnings.warn(f"a request of {self.name} failed, so it will wait and try again: {reason}", stacklevel=1)
        self._note("failed", prompt, None, reason)

    def _note(self, outcome: str, prompt: str, reply: str | None, reading: str) -> None:
        with _LOCK:
            self.replies[outcome] += 1
            if self._log:
                self._log.parent.mkdir(parents=True, exist_ok=True)
                with self._log.open("a", encoding="utf-8") as file:
                    print(
                        json.dumps({"prompt": prompt, "reply": reply, "outcome": outcome, "reading": reading}),
                        file=file,
                    )


def text_player(
    ask: Ask,
    *,
    name: str | None = None,
    retries: int = 2,
    in_flight: int = 8,
    seconds: float = 120.0,
    patience: float = 60.0,
    log: PathLike | None = None,
) -> TextPlayer:
    """Make a player that is shown `describe(position)` through `ask(prompt)`, which may be an `async` function.

    A reply that is unreadable or illegal is asked for again up to `retries` times, with the reason. A request that
    raises or takes over `seconds` is tried again after longer and longer waits, for about `patience` seconds. Up to
    `in_flight` requests run at once. Each prompt and reply is added to the file `log` as a line of JSON.
    """
    if not callable(ask):
        raise InputError(f"ask must be a function from a prompt to a reply, not {brief(ask)}")
    if not _is_a_time(seconds) or seconds == 0:
        raise InputError(f"seconds must be above 0 and at most 86,400, not {brief(seconds)}")
    if not _is_a_time(patience):
        raise InputError(f"patience must be from 0 to 86,400 seconds, not {brief(patience)}")
    if log is not None:
        check_output(log, adds_to="a text player's log")
    return TextPlayer(
        Service(ask, whole_number("in_flight", in_flight, 1, 256), seconds, patience),
        name=str(name or getattr(ask, "__name__", type(ask).__name__)),
        is_named=bool(name),
        retries=whole_number("retries", retries, 0, 100),
        log=None if log is None else Path(log),
    )


def _is_a_time(seconds: Any) -> bool:
    return isinstance(seconds, int | float) and not isinstance(seconds, bool) and 0 <= seconds <= 86_400
