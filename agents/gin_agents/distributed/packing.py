"""Players packed for a worker, which may not share this machine's disk."""

import atexit
import os
import shlex
import shutil
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gin_agents.players.base import Player
from gin_agents.players.external.guarded import ObjectPlayer
from gin_agents.players.external.programs import split_command, split_target
from gin_agents.players.loading import BUILT_IN, MOVE_SECONDS, load_player
from gin_env.io.files import read_bytes

MAX_FILE_BYTES = 1 << 28
_FOLDER = "\0"  # stands for the folder that the files are unpacked into; no real name can contain it


@dataclass(frozen=True)
class PackedPlayer:
    source: Any  # a player's name, or the player itself
    move_seconds: float = MOVE_SECONDS
    files: dict[str, bytes] = field(default_factory=dict)
    label: str = field(default_factory=lambda: uuid.uuid4().hex)

    def unpack(self) -> Any:
        """The source, with its files written out on this machine."""
        if not self.files:
            return self.source
        folder = tempfile.mkdtemp(prefix="okgin-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, content in self.files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
            Path(folder, name).chmod(0o700)
        return self.source.replace(_FOLDER, folder)


def open_player(source: Any, move_seconds: float = MOVE_SECONDS) -> Player:
    """A player from a name, a path, a `Player` or any object with `move`."""
    if isinstance(source, str | os.PathLike):
        return load_player(source, move_seconds=move_seconds)
    return source if isinstance(source, Player) else ObjectPlayer(source)


def pack(source: Any, move_seconds: float = MOVE_SECONDS, *, with_files: bool) -> PackedPlayer:
    if isinstance(source, Player) and source.source is not None:
        source = source.source
    if not isinstance(source, str | os.PathLike):
        return PackedPlayer(source, move_seconds)
    name, files = os.fspath(source).strip(), dict[str, bytes]()
    if not with_files or (isinstance(source, str) and name.lower() in BUILT_IN):
        return PackedPlayer(source, move_seconds)

    folders: dict[Path, int] = {}  # files from one folder stay together, as they may refer to each other

    def carry(text: str) -> str:
        path = Path(text).expanduser()
        file = path if path.is_file() else path / "best.safetensors"
        place = f"{folders.setdefault(file.resolve().parent, len(folders))}/{file.name}"
        files[place] = read_bytes(file, "a player's file", MAX_FILE_BYTES)
        return f"{_FOLDER}/{place}"

    form = name.partition(":")[0].lower()
    if form == "exec":
        program, *arguments = split_command(name)
        local = os.sep in program and not os.path.isabs(program)
        words = [carry(program) if local else program, *(carry(w) if _is_player_file(w) else w for w in arguments)]
        name = f"exec:{shlex.join(words)}"
    elif form == "py":
        where, attribute = split_target(name)
        path = where if where.lower().endswith(".py") else where + ".py"
        name = f"py:{carry(path)}:{attribute}" if os.path.isfile(os.path.expanduser(path)) else name
    else:
        name = f"sb3:{carry(name[4:].strip())}" if form == "sb3" else carry(name)
    return PackedPlayer(name, move_seconds, files)


def _is_player_file(word: str) -> bool:
    return os.path.isfile(word) or os.path.isfile(os.path.join(word, "best.safetensors"))
