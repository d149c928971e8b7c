"""From a player's name to the player."""

import contextlib
import os
import pkgutil
from collections.abc import Iterator
from typing import Any, NamedTuple

from gin_agents.players.external.guarded import guard
from gin_agents.players.names import Name, parse_name
from gin_agents.players.scoring import ScoringPlayer
from gin_env.game.player import Loaded, Player
from gin_env.io.arguments import check_seed
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike
from gin_env.io.fingerprints import fingerprint_of

MOVE_SECONDS = 10.0
# A function of (name, options) for each kind. They are imported on use, so a player costs only the libraries it needs.
_LOADERS = {
    "baseline": "players.baselines:load",
    "expert": "players.expert:load",
    "crowd": "players.crowd:load",
    "stranger": "players.strangers:load",
    "shipped": "players.exported:load",
    "bot": "players.exported:load",
    "checkpoint": "models.torch_player:load",
    "sb3": "integrations.sb3_player:load",
    "py": "players.external.programs:load_python",
    "exec": "players.external.programs:load_command",
    "stateful": "players.external.programs:load_command",
    "eaai": "players.external.eaai:load",
    "level": "players.levels:load",
    "sampled": "players.sampled:load",
    "search": "analysis.search:load",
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
    check_seed(seed)
    load = pkgutil.resolve_name(f"gin_agents.{_LOADERS[parsed.kind]}")
    player: Player = load(parsed, LoadOptions(seed, move_seconds))
    files = parsed.fingerprint()
    whole = fingerprint_of(files, seed or 0, getattr(player, "also_made_of", None))
    player.loaded = Loaded(name, seed, move_seconds, files, whole)
    return player


def load_trained(name: Name) -> ScoringPlayer:
    """The bot inside a name such as `level:2:BOT`."""
    if not isinstance(bot := load_player(name.parts[1]), ScoringPlayer):
        bot.close()
        raise InputError(f"{name.kind} needs a trained bot, with scores for its moves, and {name.parts[1]} is not one")
    return bot


def open_player(source: Any, move_seconds: float = MOVE_SECONDS) -> Player:
    """A player whose faults forfeit hands, from a name, a path, a `Player` or any object with `move` or `moves`."""
    return load_player(source, move_seconds=move_seconds) if isinstance(source, str | os.PathLike) else guard(source)


@contextlib.contextmanager
def borrowed_player(source: Any, move_seconds: float = MOVE_SECONDS) -> Iterator[Player]:
    """`open_player`, closed afterwards if it was given by name. A user's own object is theirs to close."""
    player = open_player(source, move_seconds)
    with player if isinstance(source, str | os.PathLike) else contextlib.nullcontext():
        yield player
