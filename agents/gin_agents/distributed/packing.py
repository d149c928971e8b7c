"""Players and plug-ins packed for a worker, which may not share this machine's disk."""

import atexit
import os
import shutil
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gin_agents.players.base import Player
from gin_agents.players.loading import MOVE_SECONDS
from gin_agents.players.names import parse_name
from gin_agents.plugins import pack_plugins, unpack_plugins
from gin_env.io.files import read_bytes

MAX_FILE_BYTES = 1 << 28
_FOLDER = "\0"  # stands for the folder that the files are unpacked into; no real name can contain it


@dataclass(frozen=True)
class PackedPlayer:
    source: Any  # a player's name, or the player itself
    move_seconds: float = MOVE_SECONDS
    files: dict[str, bytes] = field(default_factory=dict)
    label: str = field(default_factory=lambda: uuid.uuid4().hex)
    plugins: bytes = field(default_factory=pack_plugins)

    def unpack(self) -> Any:
        """The source, with its files written out and the sender's plug-ins registered."""
        unpack_plugins(self.plugins)
        if not self.files:
            return self.source
        folder = tempfile.mkdtemp(prefix="okgin-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in self.files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
            Path(folder, name).chmod(0o700)
        return self.source.replace(_FOLDER, folder)


def pack(source: Any, move_seconds: float = MOVE_SECONDS, *, with_files: bool) -> PackedPlayer:
    if isinstance(source, Player) and source.source is not None:
        source = source.source
    if not with_files or not isinstance(source, str | os.PathLike):
        return PackedPlayer(source, move_seconds)
    files: dict[str, bytes] = {}
    folders: dict[Path, int] = {}  # files from one folder stay together, as they may refer to each other

    def carry(text: str) -> str:
        path = Path(text).expanduser()
        file = path if path.is_file() else path / "best.safetensors"
        place = f"{folders.setdefault(file.resolve().parent, len(folders))}/{file.name}"
        files[place] = read_bytes(file, "a player's file", MAX_FILE_BYTES)
        return f"{_FOLDER}/{place}"

    return PackedPlayer(parse_name(source).with_files(carry), move_seconds, files)
