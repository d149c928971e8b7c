"""Write to a program without ever waiting, and read from it with a time limit.

Windows can wait on a pipe only in a thread. Elsewhere the hand-overs between threads would double the time of a move.
"""

import contextlib
import os
import queue
import selectors
import subprocess
import sys
import threading
from typing import IO

from gin_env.io.text import MAX_LINE

_MOST_UNREAD_CHUNKS = 64


class _ThreadedPipes:
    def __init__(self, program: subprocess.Popen[bytes]) -> None:
        self.input_is_broken = False
        self._to_send = queue.SimpleQueue[bytes]()
        self._received = queue.SimpleQueue[bytes]()
        self._is_closed = threading.Event()
        threading.Thread(target=self._write, args=[program.stdin], daemon=True).start()
        threading.Thread(target=self._read, args=[program.stdout], daemon=True).start()

    def send(self, lines: bytes) -> None:
        self._to_send.put(lines)

    def receive(self, seconds: float) -> bytes | None:
        """Return what it has printed: None if nothing yet, and an empty chunk at the end."""
        try:
            return self._received.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._is_closed.set()
        self._to_send.put(b"")

    def _write(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                for lines in iter(self._to_send.get, b""):
                    while lines:
                        lines = lines[pipe.write(lines) :]
        except OSError:
            self.input_is_broken = True

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, contextlib.suppress(OSError):
            while not self._is_closed.is_set() and (chunk := pipe.read(MAX_LINE)):
                self._received.put(chunk)
                while self._received.qsize() > _MOST_UNREAD_CHUNKS and not self._is_closed.wait(0.001):
                    pass  # a flood of output must not fill the memory
        self._received.put(b"")


class _PolledPipes:
    def __init__(self, program: subprocess.Popen[bytes]) -> None:
        assert program.stdin and program.stdout
        self.input_is_broken = False
        self._input = program.stdin
        self._output = program.stdout
        self._unsent = b""
        self._selector = selectors.PollSelector()
        self._selector.register(self._output, selectors.EVENT_READ)
        os.set_blocking(self._input.fileno(), False)

    def send(self, lines: bytes) -> None:
        was_waiting = bool(self._unsent)
        self._unsent += lines
        try:
            self._unsent = self._unsent[self._input.write(self._unsent) or 0 :]
        except (OSError, ValueError):  # the second is for one that we have closed
            self.input_is_broken = True
            self._unsent = b""
        if self._unsent and not was_waiting:
            self._selector.register(self._input, selectors.EVENT_WRITE)
        elif was_waiting and not self._unsent:
            self._selector.unregister(self._input)

    def receive(self, seconds: float) -> bytes | None:
        if self._output.closed:
            return b""
        ready = [key.fileobj for key, _ in self._selector.select(seconds)]
        if self._input in ready:
            self.send(b"")
        return self._output.read(MAX_LINE) if self._output in ready else None

    def close(self) -> None:
        self._input.close()
        self._output.close()


if sys.platform == "win32":
    Pipes = _ThreadedPipes
else:
    Pipes = _PolledPipes
