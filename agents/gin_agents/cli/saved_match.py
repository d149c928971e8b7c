"""The file of a match in the terminal, which another terminal may have open too."""

import itertools
from pathlib import Path

from gin_agents.cli.output import say
from gin_env import HandRecord, write_records


class SavedMatch:
    """It writes only over what it last saw in the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_seen = self._contents()
        self._saved: list[HandRecord] | None = None

    def _contents(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def holds(self, hands: list[HandRecord]) -> None:
        """Note that these were read from it, and need no saving."""
        self._saved = hands

    def save(self, hands: list[HandRecord]) -> None:
        if hands == self._saved:
            return
        if self._contents() not in (None, self._last_seen):
            paths = (self.path.with_stem(f"{self.path.stem}-{number}") for number in itertools.count(2))
            shared, self.path = self.path, next(path for path in paths if not path.exists())
            say(f"{shared} has been changed elsewhere, and is left as it is. Your match goes on in {self.path}.")
        write_records(self.path, hands)
        self._last_seen = self._contents()
        self._saved = hands
