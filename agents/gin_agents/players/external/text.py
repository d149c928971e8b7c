"""A player that reads and writes text, such as a language model."""

import json
import queue
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gin_agents.players.external.guarded import GuardedPlayer
from gin_agents.players.external.replies import UnreadableReplyError, read_move
from gin_env import Position, describe
from gin_env.game.player import PlayerError
from gin_env.game.position import legal_action
from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError, brief, counted
from gin_env.io.files import PathLike, check_writable

MAX_REPLY = 100_000
_REQUEST = "Choose one of the legal moves. End your reply with a line that has only 'Move:' and that move."
_LOCK = threading.Lock()  # for the counts and the log


class TextPlayer(GuardedPlayer):
    """What `text_player` gives. `replies` counts them as `legal`, `unreadable`, `illegal` and `failed`."""

    batched = True

    def __init__(
        self, ask: Callable[[str], str], name: str, retries: int, in_flight: int, seconds: float, log: Path | None
    ) -> None:
        super().__init__(name)
        self._ask_for_text, self._retries, self._seconds, self._log = ask, retries, seconds, log
        self.in_flight, self.replies = in_flight, Counter[str]()

    def ask(self, position: Position) -> str:
        prompt = question = f"{describe(position)}\n{_REQUEST}"
        for _ in range(1 + self._retries):
            reply = None
            try:
                move = read_move(reply := self._reply_to(prompt), position)
                legal_action(position, move)
            except PlayerError as error:
                outcome, reason = "failed", str(error)
            except InputError as error:
                outcome, reason = "unreadable" if isinstance(error, UnreadableReplyError) else "illegal", str(error)
            else:
                self._note("legal", prompt, reply, move)
                return move
            self._note(outcome, prompt, reply, reason)
            if reply is not None:
                prompt = f"{question}\nYour last reply could not be used, because of this: {reason}."
        last = reason if reply is None else f"{brief(reply)} was {outcome}: {reason}"
        raise PlayerError(f"gave no move in {counted(1 + self._retries, 'request')}. The last: {last}")

    def ask_together(self, positions: list[Position]) -> list[Any]:
        pool = ThreadPoolExecutor(self.in_flight)
        try:
            return list(pool.map(self._ask_alone, positions))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _reply_to(self, prompt: str) -> str:
        """A request that hangs is left behind in a thread that cannot hold the program open."""
        outcome = queue.SimpleQueue[Any]()

        def request() -> None:
            try:
                outcome.put(self._ask_for_text(prompt))
            except BaseException as error:
                outcome.put(error)

        threading.Thread(target=request, daemon=True).start()
        try:
            reply = outcome.get(timeout=self._seconds)
        except queue.Empty:
            raise PlayerError(f"ask() passed the time limit of {self._seconds:g} s") from None
        if isinstance(reply, KeyboardInterrupt):
            raise reply
        if isinstance(reply, BaseException):
            raise PlayerError(f"ask() raised {type(reply).__name__}: {reply}") from reply
        if not isinstance(reply, str) or len(reply) > MAX_REPLY:
            raise PlayerError(f"ask() must give text of up to {MAX_REPLY:,} characters, not {brief(reply)}")
        return reply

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
    ask: Callable[[str], str],
    *,
    name: str | None = None,
    retries: int = 2,
    in_flight: int = 8,
    seconds: float = 120.0,
    log: PathLike | None = None,
) -> TextPlayer:
    """A player that is shown `describe(position)` through `ask(prompt)`, and whose move is read from the free reply.

    A reply that is unreadable or illegal is asked for again up to `retries` times, with the reason, and so is a request
    that raises or takes over `seconds`. Up to `in_flight` requests run at once, in threads. Each prompt and reply is
    added to the file `log` as a line of JSON.
    """
    if not callable(ask):
        raise InputError(f"ask must be a function from a prompt to a reply, not {brief(ask)}")
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds <= 86_400:
        raise InputError(f"seconds must be above 0 and at most 86,400, not {brief(seconds)}")
    if log is not None:
        check_writable(log)
    retries, in_flight = whole_number("retries", retries, 0, 100), whole_number("in_flight", in_flight, 1, 256)
    name = str(name or getattr(ask, "__name__", type(ask).__name__))
    return TextPlayer(ask, name, retries, in_flight, seconds, None if log is None else Path(log))
