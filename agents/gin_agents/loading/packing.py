"""Pack players and plug-ins for a worker, which may not share this machine's disk."""

import atexit
import os
import shutil
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gin_agents.loading.identity import check_unchanged, source_of
from gin_agents.loading.loader import MOVE_SECONDS, load_player, open_player
from gin_agents.parallel.executors import Executor, InlineExecutor
from gin_agents.players.names import parse_name
from gin_agents.players.run_files import BEST, checkpoints, playable
from gin_env.game.player import Player
from gin_env.io.errors import InputError
from gin_env.io.files import read_bytes, user_path
from gin_env.io.plugins import pack_plugins, unpack_plugins

MAX_PLAYER_BYTES = 1 << 30
_FOLDER = "\0"  # stands for the folder that the files are unpacked into; no real name can contain it
_KEPT_PLAYERS = 8
_loaded: dict[str, Player] = {}  # a worker's players, by label, least recently used first


@dataclass(frozen=True)
class PackedPlayer:
    source: Any  # a player's name, or the player itself
    move_seconds: float = MOVE_SECONDS
    seed: int | None = None
    files_fingerprint: str | None = None  # that a worker must find, if it reads the files from the sender's disk
    files: dict[str, bytes] = field(default_factory=dict)
    label: str = field(default_factory=lambda: uuid.uuid4().hex)
    plugins: bytes = field(default_factory=pack_plugins)

    def unpack(self) -> Any:
        """Return the source, with its files written out and the sender's plug-ins registered."""
        unpack_plugins(self.plugins)
        if self.files_fingerprint:
            check_unchanged(self.source, self.files_fingerprint)
        if not self.files:
            return self.source
        folder = tempfile.mkdtemp(prefix="okgin-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in self.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
            Path(folder, name).chmod(0o700)
        return self.source.replace(_FOLDER, folder)

    def open(self) -> Player:
        source = self.unpack()
        if isinstance(source, str | os.PathLike):
            return load_player(source, seed=self.seed, move_seconds=self.move_seconds)
        return open_player(source)


def pack(player: Player, *, with_files: bool) -> PackedPlayer:
    """The worker gets the player as it was loaded, or an error if its files have changed since."""
    if not player.loaded:
        return PackedPlayer(player)
    source = source_of(player)
    loaded = player.loaded
    # A run that is still training may replace its best weights before the worker reads them.
    if not with_files and parse_name(source).kind != "checkpoint":
        return PackedPlayer(source, loaded.move_seconds, loaded.seed, loaded.files_fingerprint)
    files: dict[str, bytes] = {}
    folders: dict[Path, int] = {}  # files from one folder stay together, as they may refer to each other

    def carry(text: str) -> str:
        path = user_path(text)
        path = playable(path)[0] if (path / BEST).exists() or checkpoints(path) else path
        place = f"{folders.setdefault(path.resolve().parent, len(folders))}/{path.resolve().name}"
        for file in filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]:  # a folder of Java classes
            room = MAX_PLAYER_BYTES - sum(map(len, files.values()))
            files[str(place / file.relative_to(path))] = read_bytes(file, "the rest of a player's files", room)
        return f"{_FOLDER}/{place}"

    return PackedPlayer(parse_name(source).with_files(carry), loaded.move_seconds, loaded.seed, files=files)


def send(executor: Executor, player: Player) -> Any:
    """Return what to hand a job in the player's place. The job gets the player back from `received`."""
    if isinstance(executor, InlineExecutor):
        return player
    if hasattr(player, "in_flight"):
        raise InputError(f"workers would multiply the requests of {player.name}: raise its in_flight instead")
    return executor.share(pack(player, with_files=not executor.shares_disk))


def received(sent: Player | PackedPlayer) -> Player:
    """A worker keeps the players of its latest jobs loaded."""
    if isinstance(sent, Player):
        return sent
    player = _loaded.pop(sent.label, None) or sent.open()
    _loaded[sent.label] = player
    while len(_loaded) > _KEPT_PLAYERS:
        _loaded.pop(next(iter(_loaded))).close()
    return player
