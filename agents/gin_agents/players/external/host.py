"""A `py:` player runs in this process: `python -m gin_agents.players.external.host SOURCE CLASS`."""

import contextlib
import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gin_agents.players.external.guarded import guard
from gin_agents.players.external.server import reply, serve
from gin_env import CARDS, Position, arrange, deadwood
from gin_env.io.fingerprints import fingerprint_of, is_library_file
from gin_env.io.plugins import import_source
from gin_env.positions.position import legal_action


def _warm_up() -> None:
    """Load the engine now, so that the player's first move is not charged for it."""
    position = Position.from_dict({"dealer": False, "upcard": "KC", "moves": ["take"], "hand": CARDS[-11:]})
    arrange(position.hand)
    deadwood(position.hand)
    legal_action(position, position.legal_moves()[0])


@contextlib.contextmanager
def _files_read() -> Iterator[set[Path]]:
    """Once the block is over, the set has the user's modules and data files that Python read in it, such as weights."""
    read: set[Path] = set()
    opened: list[tuple[str, int]] = []
    is_listening = True

    def listen(event: str, arguments: tuple[Any, ...]) -> None:
        if is_listening and event == "open" and not isinstance(arguments[0], int):
            opened.append((os.path.abspath(os.fsdecode(arguments[0])), arguments[2]))

    sys.addaudithook(listen)
    try:
        yield read
    finally:
        is_listening = False
    written = {path for path, flags in opened if flags & (os.O_WRONLY | os.O_RDWR)}
    modules = {vars(module).get("__file__") for module in list(sys.modules.values()) if inspect.ismodule(module)}
    paths = {Path(path) for path in ({path for path, _ in opened} | modules) - written if isinstance(path, str)}
    read.update(path for path in paths if path.is_file() and not _is_the_systems(path))


def _is_the_systems(path: Path) -> bool:
    is_cache = any(part in ("__pycache__", ".cache") for part in path.parts) or path.suffix == ".zlib"
    return is_cache or is_library_file(path) or any(map(path.is_relative_to, ("/proc", "/sys", "/etc", "/usr/share")))


def main(source: str, attribute: str) -> None:
    # The protocol keeps the real pipes. The player's prints go to standard error, and its input is empty.
    positions = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    try:
        with _files_read() as files:
            player = guard(getattr(import_source(source), attribute)())
    except Exception as error:
        reply(answers, {"error": f"{type(error).__name__}: {error}"})
        return
    _warm_up()
    traits: dict[str, Any] = {
        "remembers": player.remembers,
        "batched": getattr(player, "batched", True),
        "slow": player.slow,
    }
    traits["calls_a_service"] = hasattr(player, "in_flight")
    traits["fingerprint"] = fingerprint_of(*sorted(map(fingerprint_of, files)))
    reply(answers, {"move": None, **traits})  # the greeting: loaded and ready
    serve(player, positions, answers, batches=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
