"""Trade lines with a child process against a deadline, and leave nothing running behind it."""

import contextlib
import os
import selectors
import signal
import subprocess
import sys
import time
import uuid
import weakref
from pathlib import Path

from gin_env.game.player import PlayerError
from gin_env.io.errors import brief
from gin_env.io.text import MAX_LINE, from_pipe

_WATCHER = Path(__file__).with_name("watcher.py")
_POLL_SECONDS = 0.05


class TimeUpError(PlayerError):
    pass


def search_path() -> str:
    """Add this environment's scripts, so that `exec:okgin serve ...` works where it is not activated."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])


def _end(process: subprocess.Popen[bytes], watcher: subprocess.Popen[bytes]) -> None:
    for pipe in (process.stdin, process.stdout):
        if pipe:
            pipe.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(0.5)  # a moment to finish by itself at the end of its input
    watcher.communicate()
    process.kill()
    process.wait()


class Process:
    def __init__(self, command: list[str]) -> None:
        mark = uuid.uuid4().hex
        # Each program has a variable of its own, so that one which starts another does not lose track of it.
        variables = os.environ | {"PATH": search_path(), f"OKGIN_PROGRAM_{mark}": "1"}
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=variables, start_new_session=True
        )
        watching = [sys.executable, "-I", "-S", str(_WATCHER), str(self._process.pid), mark]
        watcher = subprocess.Popen(watching, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin.fileno()
        self._output = self._process.stdout.fileno()
        self._unread = b""
        os.set_blocking(self._input, False)
        self.end = weakref.finalize(self, _end, self._process, watcher)

    def send(self, lines: bytes, deadline: float) -> None:
        while lines:
            self._wait_for(self._input, selectors.EVENT_WRITE, deadline)
            try:
                lines = lines[os.write(self._input, lines) :]
            except BrokenPipeError:
                raise self._crash("closed its input") from None

    def receive(self, deadline: float) -> str:
        """Return the next line that is not blank."""
        while b"\n" not in self._unread:
            if len(self._unread) > MAX_LINE:
                break
            try:
                self._read(deadline)
            except TimeUpError:
                if self._unread:
                    raise PlayerError(f"printed {brief(from_pipe(self._unread))} with no newline after it") from None
                raise
        line, _, rest = self._unread.partition(b"\n")
        if len(line) > MAX_LINE:
            raise PlayerError(f"printed a line of over {MAX_LINE:,} bytes")
        self._unread = rest.lstrip()
        return from_pipe(line).strip()

    def unasked_output(self, seconds: float = 0.0) -> str:
        """Return whatever it has printed beyond its answers, or prints within this time."""
        if not self._unread and self._is_ready(self._output, selectors.EVENT_READ, seconds):
            self._unread = os.read(self._output, MAX_LINE).lstrip()
        return from_pipe(self._unread).strip()

    def _read(self, deadline: float) -> None:
        self._wait_for(self._output, selectors.EVENT_READ, deadline)
        if not (chunk := os.read(self._output, MAX_LINE)):
            raise self._crash("closed its output")
        self._unread = (self._unread + chunk).lstrip()

    def _is_ready(self, pipe: int, event: int, seconds: float) -> bool:
        with selectors.PollSelector() as selector:
            selector.register(pipe, event)
            return bool(selector.select(seconds))

    def _wait_for(self, pipe: int, event: int, deadline: float) -> None:
        """A child of the program may hold its pipes open, so they cannot be trusted to tell of its end."""
        while (left := deadline - time.monotonic()) > 0:
            has_ended = self._process.poll() is not None
            if self._is_ready(pipe, event, 0 if has_ended else min(left, _POLL_SECONDS)):
                return
            if has_ended:
                raise self._crash("ended")
        raise TimeUpError

    def _crash(self, if_running: str) -> PlayerError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        status = self._process.returncode
        self.end()
        if status is None:
            return PlayerError(f"{if_running} without answering")
        how = (
            f"with exit status {status}" if status >= 0 else f"killed by signal {-status} ({signal.strsignal(-status)})"
        )
        return PlayerError(f"crashed: it stopped without answering, {how}")
