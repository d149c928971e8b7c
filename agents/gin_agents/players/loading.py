"""From a player's name to the player."""

import os
from pathlib import Path

from gin_agents.players.base import Player
from gin_agents.players.baselines import BaselinePlayer
from gin_agents.players.expert import ExpertPlayer
from gin_env.engine.baselines import BASELINES
from gin_env.errors import brief, unknown
from gin_env.io.files import PathLike

BUILT_IN = (*BASELINES, "expert", "champion")
CHAMPION_FILE = Path(__file__).with_name("champion.onnx")
MOVE_SECONDS = 10.0


def load_player(name: PathLike, *, seed: int | None = None, move_seconds: float = MOVE_SECONDS) -> Player:
    """A player by name: see docs/players.md for the forms.

    `seed` fixes the dice of a player that uses any, for `move` and `moves`. `move_seconds` is the time limit for each
    move of a `py:` or `exec:` player.
    """
    if not isinstance(name, str | os.PathLike):
        raise ValueError(f"a player is named by a string or a path, not {brief(name)}")
    player = _load(name, seed, move_seconds)
    player.source = name
    return player


def _load(name: PathLike, seed: int | None, move_seconds: float) -> Player:
    text = os.fspath(name).strip()
    word = text.lower() if isinstance(name, str) else ""
    if word in BASELINES:
        return BaselinePlayer(word, seed)
    if word == "expert":
        return ExpertPlayer()
    # The imports below are late so that a player costs only the libraries it needs.
    if word.startswith(("py:", "exec:")):
        from gin_agents.players.external.programs import start_program

        return start_program(text, move_seconds)
    if word.startswith("sb3:"):
        from gin_agents.integrations.sb3_player import SB3Player

        return SB3Player(text, Path(text[4:].strip()).expanduser())
    path = CHAMPION_FILE if word == "champion" else Path(os.path.expanduser(text))
    if not text or not os.path.exists(path):
        if os.sep in text or "." in text:
            raise ValueError(f"no such player file or run folder: {text}")
        raise ValueError(f"{unknown('player', text, BUILT_IN)}, or give a run folder, a bot file, py:, exec: or sb3:")
    if path.suffix.lower() == ".zip":
        raise ValueError(f"loading {text} would unpickle it, which can run code. If you trust it, write sb3:{text}")
    if path.is_dir() or path.suffix.lower() == ".safetensors":
        from gin_agents.models.checkpoints import load_checkpoint_player

        return load_checkpoint_player(text, path)
    from gin_agents.players.exported import ExportedPlayer

    return ExportedPlayer("champion" if word == "champion" else text, path)
