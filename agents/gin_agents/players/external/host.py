"""The process in which a `py:` player runs: `python -m gin_agents.players.external.host SOURCE CLASS`."""

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

from gin_agents.players.external.guarded import ObjectPlayer
from gin_agents.players.external.server import reply, serve
from gin_env import CARDS, Position, arrange, deadwood
from gin_env.engine.view import is_legal
from gin_env.game.cards import parse_move
from gin_env.game.position import to_views


def _import(source: str) -> Any:
    if not source.lower().endswith(".py"):
        sys.path.insert(0, os.getcwd())
        return importlib.import_module(source)
    path = Path(source).expanduser().resolve()
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise FileNotFoundError(f"there is no file {source}")
    sys.path.insert(0, str(path.parent))
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return module


def _warm_up() -> None:
    """Load the engine now, so that the player's first move is not charged for it."""
    position = Position.from_dict({"dealer": False, "upcard": "KC", "moves": ["take"], "hand": CARDS[-11:]})
    arrange(position.hand)
    deadwood(position.hand)
    is_legal(to_views([position])[0], parse_move(position.legal_moves()[0]))


def main(source: str, attribute: str) -> None:
    # The protocol keeps the real pipes. The player's prints go to standard error, and its input is empty.
    positions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    try:
        player = ObjectPlayer(getattr(_import(source), attribute)())
    except Exception as error:
        reply(answers, {"error": f"{type(error).__name__}: {error}"})
        return
    _warm_up()
    reply(answers, {"move": None})  # the greeting: loaded and ready
    serve(player, positions, answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
