"""`exec:` and `py:` players. Both run in a child process, where a hang or a crash can be contained."""

import contextlib
import ctypes
import json
import math
import os
import selectors
import shutil
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from gin_agents.players.base import PlayerError
from gin_agents.players.external.guarded import GuardedPlayer
from gin_agents.players.loading import LoadOptions
from gin_agents.players.names import Name
from gin_env.errors import brief
from gin_env.game.position import Position
from gin_env.io.text import MAX_LINE, from_pipe, parse_json

START_SECONDS = 30.0  # on top of the time limit, for a program's first answer
_SILENT_STARTS = 5  # a program that has never answered is not waited for more often than this


class _TimeUpError(PlayerError):
    pass


def _dying_with_parent() -> Callable[[], object] | None:
    """On Linux, have the child killed even if this process is killed outright. The tie is to the starting thread."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        return None
    prctl, set_parent_death_signal = ctypes.CDLL(None).prctl, 1
    return lambda: prctl(set_parent_death_signal, signal.SIGKILL)


def _search_path() -> str:
    """With this environment's scripts, so that `exec:okgin serve ...` works where it is not activated."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])


def _end(process: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        if pipe:
            pipe.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(0.1)  # a moment to finish by itself at the end of its input
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class _Child:
    """A process, in a group of its own, that trades lines against a deadline."""

    def __init__(self, command: list[str]) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | {"PATH": _search_path()},
            start_new_session=True,
            preexec_fn=_dying_with_parent(),
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._input, False)
        self.end = weakref.finalize(self, _end, self._process)
        _CHILDREN.add(self)

    def trade(self, line: bytes, seconds: float) -> str:
        deadline, answer = time.monotonic() + seconds, b""
        while line:
            self._wait_for(self._input, selectors.EVENT_WRITE, deadline)
            try:
                line = line[os.write(self._input, line) :]
            except BrokenPipeError:
                raise self._crash() from None
        while b"\n" not in answer:
            self._wait_for(self._output, selectors.EVENT_READ, deadline)
            if not (chunk := os.read(self._output, MAX_LINE)):
                raise self._crash()
            answer = (answer + chunk).lstrip()
            if len(answer) > MAX_LINE:
                raise PlayerError(f"printed a line of over {MAX_LINE:,} bytes")
        return from_pipe(answer).strip()

    def _wait_for(self, pipe: int, event: int, deadline: float) -> None:
        with selectors.PollSelector() as selector:
            selector.register(pipe, event)
            if time.monotonic() > deadline or not selector.select(deadline - time.monotonic()):
                raise _TimeUpError

    def _crash(self) -> PlayerError:
        self.end()
        return PlayerError(f"crashed: it stopped without answering, with exit status {self._process.returncode}")


_CHILDREN: weakref.WeakSet[_Child] = weakref.WeakSet()


def end_all_programs() -> None:
    """For a process that is about to exit without its usual clean-up."""
    for child in list(_CHILDREN):
        child.end()


class ProgramPlayer(GuardedPlayer):
    """After a crash, a time-out or rubbish, the program is started afresh, so that answers never fall out of step."""

    def __init__(self, name: str, command: list[str], move_seconds: float, greets: bool) -> None:
        if not (math.isfinite(move_seconds) and 0 < move_seconds <= 86_400):
            raise ValueError(f"move_seconds must be above 0 and at most 86,400, not {move_seconds}")
        super().__init__(name)
        self._command, self._move_seconds, self._greets = command, move_seconds, greets
        self._child: _Child | None = None
        self._start_seconds = START_SECONDS
        self._has_answered, self._timeouts = False, 0

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a program of its own when it is first asked."""
        return vars(self) | {"_child": None}

    def start(self) -> _Child:
        if self._child is None:
            try:
                self._child = _Child(self._command)
            except OSError as error:
                raise PlayerError(f"cannot start {self._command[0]}: {error.strerror}") from None
            if self._greets and "error" in (greeting := self._trade(b"", 2 * START_SECONDS)):
                self.close()
                raise PlayerError(greeting["error"])
        return self._child

    def ask(self, position: Position) -> Any:
        if not self._has_answered and self._timeouts >= _SILENT_STARTS:
            raise PlayerError(f"gave no answer in {_SILENT_STARTS} starts, and is no longer asked")
        starting, began = self._child is None and not self._greets, time.monotonic()
        self.start()
        try:
            line = json.dumps(position.to_dict()).encode() + b"\n"
            answer = self._trade(line, self._move_seconds + self._start_seconds * starting)
        finally:
            if starting and self._start_seconds == START_SECONDS:
                # Restarts are allowed what the first start needed, with room to spare.
                self._start_seconds = 2.0 if self._timeouts else 2.0 + 3 * (time.monotonic() - began)
        self._has_answered = True
        if "move" not in answer:
            raise PlayerError(str(answer["error"])[:500])
        return answer["move"]

    def _trade(self, line: bytes, seconds: float) -> dict[str, Any]:
        assert self._child
        try:
            return _parse_answer(self._child.trade(line, seconds))
        except BaseException as error:
            self.close()
            if isinstance(error, _TimeUpError):
                self._timeouts += 1
                raise PlayerError(f"passed the time limit of {self._move_seconds:g} s (does it flush?)") from None
            raise

    def close(self) -> None:
        if self._child:
            self._child.end()
            self._child = None


def _parse_answer(text: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        answer = parse_json(text)
        if isinstance(answer, dict):
            answer = {key.strip().lower(): value for key, value in answer.items()}
            if "move" in answer or "error" in answer:
                return answer
    raise PlayerError(f'printed {brief(text.splitlines()[0] if text else text)}, not one line of {{"move": ...}}')


def load_command(name: Name, options: LoadOptions) -> ProgramPlayer:
    if not shutil.which(name.parts[0], path=_search_path()):
        raise ValueError(f"cannot run {name.text}: {name.parts[0]!r} is not an executable program")
    return ProgramPlayer(name.text, list(name.parts), options.move_seconds, greets=False)


def load_python(name: Name, options: LoadOptions) -> ProgramPlayer:
    command = [sys.executable, "-P", "-m", "gin_agents.players.external.host", *name.parts]
    player = ProgramPlayer(name.text, command, options.move_seconds, greets=True)
    try:
        player.start()
    except PlayerError as error:
        raise ValueError(f"cannot load {name.text}: {error}") from None
    return player
