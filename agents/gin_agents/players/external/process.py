"""Trade lines with a child process against a deadline, and leave nothing running behind it."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
import uuid
import weakref
from pathlib import Path
from typing import Any

from gin_agents.players.external.pipes import Pipes
from gin_env.game.player import PlayerError
from gin_env.io.errors import brief
from gin_env.io.text import MAX_LINE, from_pipe

_WATCHER = Path(__file__).with_name("watcher.py")
_POLL_SECONDS = 0.05
# Ctrl-C is ours to handle. POSIX reads the first of these options, and Windows the second.
_OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class TimeUpError(PlayerError):
    pass


def _search_path() -> str:
    """Add this environment's scripts, so that `exec:okgin serve ...` works where it is not activated."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(sys.executable)])


def find_program(name: str) -> str | None:
    """On Windows, this also finds scripts such as `npx.cmd`, which `Popen` would not."""
    return shutil.which(name, path=_search_path())


def _end(program: subprocess.Popen[bytes], pipes: Pipes, watcher: subprocess.Popen[bytes]) -> None:
    pipes.close()
    with contextlib.suppress(subprocess.TimeoutExpired):
        program.wait(0.5)  # a moment to finish by itself at the end of its input
    watcher.communicate()
    program.kill()
    program.wait()


class Process:
    def __init__(self, command: list[str]) -> None:
        # Each program has a variable of its own, so that one which starts another does not lose track of it.
        mark = f"OKGIN_PROGRAM_{uuid.uuid4().hex.upper()}"
        variables = os.environ | {"PATH": _search_path(), mark: "1"}
        command = [find_program(command[0]) or command[0], *command[1:]]
        options: dict[str, Any] = {"stdin": subprocess.PIPE, "bufsize": 0} | _OWN_GROUP
        watcher = subprocess.Popen([sys.executable, "-P", str(_WATCHER), mark], stdout=subprocess.DEVNULL, **options)
        try:
            self._program = subprocess.Popen(command, stdout=subprocess.PIPE, env=variables, **options)
        except OSError:
            watcher.communicate()
            raise
        assert watcher.stdin
        watcher.stdin.write(b"%d\n" % self._program.pid)
        self._pipes = Pipes(self._program)
        self._unread = b""
        self._output_has_ended = False
        self.end = weakref.finalize(self, _end, self._program, self._pipes, watcher)

    def is_running(self) -> bool:
        return self._program.poll() is None and not self._pipes.input_is_broken

    def send(self, lines: bytes) -> None:
        """This never waits. A program that does not read them fails when its answer is due."""
        if lines:
            self._pipes.send(lines)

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
        if not self._unread:
            self._take_chunk(seconds)
        return from_pipe(self._unread).strip()

    def _take_chunk(self, seconds: float) -> bool:
        """Say whether the program printed anything within this time."""
        chunk = self._pipes.receive(seconds)
        if chunk is None:
            return False
        self._output_has_ended = not chunk
        self._unread = (self._unread + chunk).lstrip()
        return bool(chunk)

    def _read(self, deadline: float) -> None:
        """A child of the program may hold its pipes open, so they cannot be trusted to tell of its end."""
        has_ended = False
        while (left := deadline - time.monotonic()) > 0:
            if self._output_has_ended:
                raise self._crash("closed its output")
            if self._take_chunk(min(left, _POLL_SECONDS)):
                return
            if has_ended:  # since before that wait, so its last words have had time to arrive
                raise self._crash("closed its input")
            has_ended = not self.is_running()
        raise TimeUpError

    def _crash(self, if_running: str) -> PlayerError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._program.wait(0.5)
        status = self._program.returncode
        self.end()
        if status is None:
            return PlayerError(f"{if_running} without answering")
        how = (
            f"with exit status {status}" if status >= 0 else f"killed by signal {-status} ({signal.strsignal(-status)})"
        )
        return PlayerError(f"crashed: it stopped without answering, {how}")
