"""Tell whether a player is the one that some stored work was done with."""

import inspect
import os
from typing import Any, NamedTuple

from gin_agents.players.external.guarded import ObjectPlayer
from gin_agents.players.model import ModelPlayer
from gin_agents.players.names import parse_name
from gin_agents.players.sampling import SampledPlayer
from gin_env.game.player import Player
from gin_env.io.errors import InputError
from gin_env.io.fingerprints import fingerprint_of, is_users
from gin_env.observations.custom import definitions_of


class Identity(NamedTuple):
    fingerprint: str | None  # of as much of its contents as can be known
    is_whole: bool  # whether that is all that its moves follow from
    is_named: bool  # by the user, who then vouches for the rest

    @property
    def allows_reuse(self) -> bool:
        return self.is_whole or self.is_named


def identity_of(player: Player) -> Identity:
    if player.loaded:
        return Identity(player.loaded.fingerprint, is_whole=True, is_named=True)
    if isinstance(player, SampledPlayer):
        inner = identity_of(player.bot)
        return inner._replace(fingerprint=fingerprint_of(inner.fingerprint, player.temperature))
    is_named = getattr(player, "is_named", player.name != type(player).__name__)
    if isinstance(player, ModelPlayer) and player.is_torch:
        parts: tuple[Any, ...] = (
            player.model,
            player.encoding.name,
            definitions_of(player.encoding.name),
            player.sure_wins,
        )
        parts += (player.steady_probe(),)  # for weights that are kept where a fingerprint cannot read them
        return Identity(fingerprint_of(*parts), is_whole=True, is_named=is_named)
    if isinstance(player, ObjectPlayer):
        # What an object holds changes as it plays, so only the code of its methods counts.
        methods = inspect.getmembers(type(player.inner), inspect.isfunction)
        own: list[Any] = [method.__code__ for _, method in methods if is_users(method)]
        if "name" not in getattr(player.inner, "__dict__", ()):  # a class's name cannot tell its instances apart
            values = getattr(player.inner, "__dict__", {}).values()
            own += [value for value in values if isinstance(value, str | int | float | tuple)]
        return Identity(fingerprint_of(*own), is_whole=False, is_named=is_named)
    return Identity(None, is_whole=False, is_named=is_named)


def contents_of(player: Player) -> str | None:
    """This is stricter than a player's identity: it digests all that an object or a function holds just now."""
    if isinstance(player, SampledPlayer) and not player.loaded:
        return fingerprint_of(contents_of(player.bot), player.temperature)
    identity = identity_of(player)
    if identity.is_whole or not isinstance(player, ObjectPlayer | ModelPlayer):
        return identity.fingerprint
    try:
        return fingerprint_of(player.inner if isinstance(player, ObjectPlayer) else player.model)
    except RecursionError:  # as in a deep search tree
        return identity.fingerprint


def source_of(player: Any) -> Any:
    """Return the name to load a player by again, if it was loaded by one; and otherwise the player itself."""
    if not isinstance(player, Player) or not player.loaded:
        return player
    check_unchanged(player.loaded.name, player.loaded.files_fingerprint)
    return player.loaded.name


def check_unchanged(name: str | os.PathLike[str], files_fingerprint: str) -> None:
    parsed = parse_name(name)
    # A program's arguments may name files that it writes.
    if parsed.kind not in ("exec", "stateful") and parsed.fingerprint() != files_fingerprint:
        raise InputError(f"the files of {parsed.text} have changed since it was loaded: load it again")
