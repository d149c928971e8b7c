"""Load a player by its name. Each kind is imported on use, so a player costs only the libraries it needs."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from gin_agents.players.external.guarded import guard
from gin_agents.players.names import Name, parse_name
from gin_agents.players.scoring import ScoringPlayer
from gin_env.game.player import Loaded, Player
from gin_env.io.arguments import check_seed
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, user_path
from gin_env.io.fingerprints import fingerprint_of

MOVE_SECONDS = 10.0


def load_player(name: PathLike, *, seed: int | None = None, move_seconds: float = MOVE_SECONDS) -> Player:
    """Load a player by name: see docs/players.md for the forms.

    `seed` fixes the choices of a player that makes random ones, for `move` and `moves`. `move_seconds` is the time
    limit for each move of a player that runs as a program.
    """
    parsed = parse_name(name)
    player = _load(parsed, check_seed(seed), move_seconds)
    files = parsed.fingerprint()
    whole = fingerprint_of(files, seed or 0, getattr(player, "also_made_of", None))
    player.loaded = Loaded(name, seed, move_seconds, files, whole)
    return player


def _load(name: Name, seed: int | None, move_seconds: float) -> Player:
    match name.kind:
        case "baseline":
            from gin_agents.players.baselines import BaselinePlayer

            return BaselinePlayer(name.text, seed)
        case "expert":
            from gin_agents.players.expert import ExpertPlayer

            return ExpertPlayer()
        case "crowd":
            from gin_agents.players.strangers import load_crowd

            return load_crowd()
        case "stranger":
            from gin_agents.players.strangers import load_stranger

            return load_stranger(name.parts[0])
        case "shipped" | "bot":
            from gin_agents.players.exported import ExportedPlayer

            player = ExportedPlayer(name.text, name.path)
            player.values_measured |= name.kind == "shipped"
            return player
        case "checkpoint":
            from gin_agents.models.torch_player import TorchPlayer
            from gin_agents.models.weights import read_weights

            return TorchPlayer.from_checkpoint(name.text, read_weights(name.path))
        case "sb3":
            from gin_agents.sb3.player import SB3Player

            return SB3Player(name.text, *(user_path(part) for part in name.parts))
        case "py":
            from gin_agents.players.external.programs import load_python

            return load_python(name, move_seconds)
        case "exec" | "stateful":
            from gin_agents.players.external.programs import load_command

            return load_command(name, move_seconds)
        case "eaai":
            from gin_agents.players.external.eaai import load_eaai

            return load_eaai(name, move_seconds)
        case "level":
            from gin_agents.players.levels import LevelPlayer

            return LevelPlayer(name.text, _bot_inside(name), float(name.parts[0]), seed)
        case "sampled":
            from gin_agents.players.sampling import SampledPlayer

            return SampledPlayer(name.text, _bot_inside(name), float(name.parts[0]), seed)
        case "search":
            from gin_agents.search.player import SearchPlayer

            return SearchPlayer(name.text, _bot_inside(name), int(name.parts[0]), seed)
    raise AssertionError(name.kind)


def _bot_inside(name: Name) -> ScoringPlayer:
    """Load the BOT of a name such as `level:2:BOT`."""
    bot = load_player(name.parts[1])
    if not isinstance(bot, ScoringPlayer):
        bot.close()
        raise InputError(f"{name.kind} needs a trained bot, with scores for its moves, and {name.parts[1]} is not one")
    return bot


def open_player(source: Any, move_seconds: float = MOVE_SECONDS) -> Player:
    """Give a player whose faults forfeit hands, from a name, a `Player` or any object with `move` or `moves`."""
    return load_player(source, move_seconds=move_seconds) if isinstance(source, str | os.PathLike) else guard(source)


@contextlib.contextmanager
def borrowed_player(source: Any, move_seconds: float = MOVE_SECONDS) -> Iterator[Player]:
    """This is `open_player`, closed afterwards if it was given by name. A user's own object is theirs to close."""
    player = open_player(source, move_seconds)
    with player if isinstance(source, str | os.PathLike) else contextlib.nullcontext():
        yield player
