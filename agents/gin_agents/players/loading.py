"""From a player's name to the player."""

import os
import pkgutil
from typing import Any, NamedTuple

from gin_agents.players.base import Player
from gin_agents.players.external.guarded import guard
from gin_agents.players.names import parse_name
from gin_env.io.files import PathLike

MOVE_SECONDS = 10.0
# A function of (name, options) for each kind. They are imported on use, so a player costs only the libraries it needs.
_LOADERS = {
    "baseline": "players.baselines:load",
    "expert": "players.expert:load",
    "shipped": "players.exported:load",
    "bot": "players.exported:load",
    "checkpoint": "models.torch_player:load",
    "sb3": "integrations.sb3_player:load",
    "py": "players.external.programs:load_python",
    "exec": "players.external.programs:load_command",
    "stateful": "players.external.programs:load_command",
    "eaai": "players.external.eaai:load",
    "level": "players.levels:load",
    "search": "search.player:load",
}


class LoadOptions(NamedTuple):
    seed: int | None
    move_seconds: float


def load_player(name: PathLike, *, seed: int | None = None, move_seconds: float = MOVE_SECONDS) -> Player:
    """A player by name: see docs/players.md for the forms.

    `seed` fixes the choices of a player that makes random ones, for `move` and `moves`. `move_seconds` is the time
    limit for each move of a player that runs as a program.
    """
    parsed = parse_name(name)
    player: Player = pkgutil.resolve_name(f"gin_agents.{_LOADERS[parsed.kind]}")(
        parsed, LoadOptions(seed, move_seconds)
    )
    player.source = name
    return player


def open_player(source: Any, move_seconds: float = MOVE_SECONDS) -> Player:
    """A player whose faults forfeit hands, from a name, a path, a `Player` or any object with `move` or `moves`."""
    return load_player(source, move_seconds=move_seconds) if isinstance(source, str | os.PathLike) else guard(source)
