"""A tournament's record, whose failure must not cost the tournament."""

import contextlib
from collections.abc import Iterable
from typing import IO, Any, Self

from gin_env import HandRecord
from gin_env.game.record import to_line
from gin_env.io.files import PathLike, atomic_file


class RecordFile:
    """After the first error it writes nothing more, and keeps that error for the caller to report."""

    def __init__(self, path: PathLike) -> None:
        self.error: OSError | None = None
        self._stack = contextlib.ExitStack()
        self._file: IO[bytes] = self._stack.enter_context(atomic_file(path))

    def add(self, hands: Iterable[HandRecord]) -> None:
        try:
            if not self.error:
                self._file.write("".join(to_line(hand) + "\n" for hand in hands).encode())
        except OSError as error:
            self.__exit__(type(error), error, error.__traceback__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: Any) -> None:
        try:
            self._stack.__exit__(*exception)
        except OSError as error:
            self.error = error
