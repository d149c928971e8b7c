"""Run the `exec:`, `stateful:` and `py:` players.

They run in a child process, where a hang or a crash can be contained.
"""

import contextlib
import json
import math
import sys
import time
from typing import Any

from gin_agents.players.external.guarded import GuardedPlayer
from gin_agents.players.external.process import Process, TimeUpError, find_program
from gin_agents.players.names import Name
from gin_env import Position
from gin_env.game.events import Event
from gin_env.game.player import NoAnswerError, PlayerError
from gin_env.io.errors import InputError, brief
from gin_env.io.text import parse_json
from gin_env.positions.position import legal_action

START_SECONDS = 30.0  # on top of the time limit, for a program's first answer
_SILENT_STARTS = 5  # a program that has never answered is not waited for more often than this
_MOST_AT_ONCE = 1024
_ECHO_SECONDS = 0.02


class ProgramPlayer(GuardedPlayer):
    """After a crash, a time-out or rubbish, the program is started afresh, so that answers never fall out of step."""

    def __init__(self, name: str, command: list[str], move_seconds: float, greets: bool) -> None:
        if not (math.isfinite(move_seconds) and 0 < move_seconds <= 86_400):
            raise InputError(f"move_seconds must be above 0 and at most 86,400, not {move_seconds}")
        super().__init__(name)
        self._command = command
        self._move_seconds = move_seconds
        self._greets = greets
        self._process: Process | None = None
        self._start_seconds = START_SECONDS
        self._has_answered = False
        self._timeouts = 0
        self._last_move: Any = None
        self._batch_size = _MOST_AT_ONCE
        self.greeting: dict[str, Any] = {}

    @property
    def also_made_of(self) -> str | None:
        """Return the fingerprint of what a `py:` player read as it loaded."""
        return self.greeting.get("fingerprint")

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a program of its own when it is first asked."""
        return vars(self) | {"_process": None}

    def start(self) -> None:
        if self._process is None:
            try:
                self._process = Process(self._command)
            except OSError as error:
                raise PlayerError(f"cannot start {self._command[0]}: {error.strerror}") from None
            if self._greets:
                self.greeting = self._trade("", 2 * START_SECONDS)[0]
                if "error" in self.greeting:
                    self._stop()
                    raise PlayerError(self.greeting["error"])

    def ask(self, position: Position) -> Any:
        move = self._exchange(self._lines_before() + _as_line(position))["move"]
        last_move = self._last_move
        self._last_move = move
        if move == last_move and self._process and not _is_legal(position, move):
            self._refuse_extra(self._process, _ECHO_SECONDS)  # it may be a second answer to the last position
        return move

    def _lines_before(self) -> str:
        """Return what goes ahead of the next position."""
        return ""

    def ask_together(self, positions: list[Position]) -> list[Any] | None:
        """A batch has the time of one move. One that takes longer is asked one by one, and later ones are smaller."""
        if not self.batched:
            return None
        answers: list[Any] = []
        while some := positions[len(answers) : len(answers) + self._batch_size]:
            try:
                self.start()
                lines = json.dumps({"batch": len(some)}) + "\n" + "".join(map(_as_line, some))
                replies = self._trade(lines, self._move_seconds, len(some))
                answers += [each["move"] if "move" in each else _error_in(each) for each in replies]
            except PlayerError:
                self._batch_size = max(len(some) // 4, 1)
                self._timeouts = 0
                answers += map(self._ask_alone, some)
        return answers

    def _refuse_extra(self, process: Process, seconds: float = 0.0) -> None:
        if extra := process.unasked_output(seconds):
            self._stop()
            raise PlayerError(
                f"answered twice: it printed {brief(extra.splitlines()[0])} as well. Print one line a position"
            )

    def _exchange(self, lines: str) -> dict[str, Any]:
        is_silent = not self._has_answered and not self.greeting.get("calls_a_service")
        if is_silent and self._timeouts >= _SILENT_STARTS:
            raise PlayerError(f"gave no answer in {_SILENT_STARTS} starts, and is no longer asked")
        starting = self._process is None and not self._greets
        began = time.monotonic()
        self.start()
        try:
            (answer,) = self._trade(lines, self._move_seconds + self._start_seconds * starting)
        finally:
            if starting and self._start_seconds == START_SECONDS:
                # Restarts are allowed what the first start needed, with room to spare.
                self._start_seconds = 2.0 if self._timeouts else 2.0 + 3 * (time.monotonic() - began)
        self._has_answered = True
        if "move" not in answer:
            raise _error_in(answer)
        return answer

    def _trade(self, lines: str, seconds: float, count: int = 1) -> list[dict[str, Any]]:
        assert self._process
        deadline = time.monotonic() + seconds
        try:
            if lines:
                self._refuse_extra(self._process)
            self._process.send(lines.encode())
            answers = [_parse_answer(self._process.receive(deadline)) for _ in range(count)]
            self._refuse_extra(self._process)
            return answers
        except BaseException as error:
            self._stop()
            if isinstance(error, TimeUpError):
                self._timeouts += 1
                if self.greeting.get("calls_a_service"):
                    limit = f"{self._move_seconds:g} s"
                    raise NoAnswerError(f"its service did not answer within the time limit of {limit} a move") from None
                raise PlayerError(f"passed the time limit of {self._move_seconds:g} s (does it flush?)") from None
            raise

    def _stop(self) -> None:
        if self._process:
            self._process.end()
            self._process = None

    def close(self) -> None:
        super().close()
        self._stop()


class StatefulProgram(ProgramPlayer):
    """Events wait, and travel with the next position. A restarted program is told of the match and the new hand."""

    most_tables = 16
    _match: Event | None = None
    _unsent: tuple[Event, ...] = ()

    def observe(self, event: Event) -> None:
        if event["event"] == "match":
            self._match = event
        self._unsent += (event,)
        if event["event"] == "result":
            lines = self._lines_before()
            self._unsent = ()
            if self._process and self._process.is_running():
                self._process.send(lines.encode())
            else:
                self._stop()

    def _lines_before(self) -> str:
        events = self._unsent
        self._unsent = ()
        if self._process is None and self._match:
            hand = max((at for at, event in enumerate(events) if event["event"] == "hand"), default=len(events))
            events = (self._match, *events[hand:])
        return "".join(map(self._lines_for, events))

    def _lines_for(self, event: Event) -> str:
        return json.dumps(event) + "\n"


def _error_in(answer: dict[str, Any]) -> PlayerError:
    kind = NoAnswerError if answer.get("unanswered") is True else PlayerError
    return kind(str(answer["error"])[:500])


def _as_line(position: Position) -> str:
    return json.dumps(position.to_dict()) + "\n"


def _is_legal(position: Position, move: Any) -> bool:
    try:
        legal_action(position, move)
    except InputError:
        return False
    return True


def _parse_answer(text: str) -> dict[str, Any]:
    with contextlib.suppress(InputError):
        answer = parse_json(text)
        if isinstance(answer, dict):
            answer = {key.strip().lower(): value for key, value in answer.items()}
            if "move" in answer or "error" in answer:
                return answer
    raise PlayerError(f'printed {brief(text)}, not one line of {{"move": ...}}')


def start_now(player: ProgramPlayer) -> ProgramPlayer:
    """Start a program that greets, so that one which cannot load is refused before the first deal."""
    try:
        player.start()
    except PlayerError as error:
        raise InputError(f"cannot load {player.name}: {error}") from None
    return player


def load_command(name: Name, move_seconds: float) -> ProgramPlayer:
    if not find_program(name.parts[0]):
        raise InputError(f"cannot run {name.text}: {name.parts[0]!r} is not an executable program")
    kind = StatefulProgram if name.kind == "stateful" else ProgramPlayer
    return kind(name.text, list(name.parts), move_seconds, greets=False)


def load_python(name: Name, move_seconds: float) -> ProgramPlayer:
    command = [sys.executable, "-P", "-m", "gin_agents.players.external.host", *name.parts]
    player = start_now(ProgramPlayer(name.text, command, move_seconds, greets=True))
    if not player.greeting["remembers"]:
        player.batched = player.greeting["batched"]
        player.slow = player.greeting["slow"]
        return player
    remembering = StatefulProgram(name.text, command, move_seconds, greets=True)
    remembering._process = player._process
    remembering.greeting = player.greeting
    return remembering
