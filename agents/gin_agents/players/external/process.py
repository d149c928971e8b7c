"""A child process that trades lines against a deadline, and leaves nothing running behind it."""

import contextlib
import os
import selectors
import subprocess
import sys
import time
import uuid
import weakref
from pathlib import Path

from gin_agents.players.base import PlayerError
from gin_env.io.text import MAX_LINE, from_pipe

_WATCHER = Path(__file__).with_name("watcher.py")


class TimeUpError(PlayerError):
    pass


def search_path() -> str:
    """With this environment's scripts, so that `exec:okgin serve ...` works where it is not activated."""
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
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._input, False)
        self.end = weakref.finalize(self, _end, self._process, watcher)

    def send(self, lines: bytes, deadline: float) -> None:
        while lines:
            self._wait_for(self._input, selectors.EVENT_WRITE, deadline)
            try:
                lines = lines[os.write(self._input, lines) :]
            except BrokenPipeError:
                raise self._crash() from None

    def receive(self, deadline: float) -> str:
        answer = b""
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
                raise TimeUpError

    def _crash(self) -> PlayerError:
        self.end()
        return PlayerError(f"crashed: it stopped without answering, with exit status {self._process.returncode}")
