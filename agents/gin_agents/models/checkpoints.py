"""A checkpoint is one safetensors file, with its metadata as JSON in the header. Nothing is ever unpickled."""

import json
import re
import warnings
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from gin_agents.models.bot import Bot
from gin_agents.models.building import NETWORKS, build_network
from gin_agents.models.config import NetworkConfig
from gin_agents.players.scoring import gives_q_values
from gin_env.io.errors import InputError
from gin_env.io.files import write_atomically
from gin_env.io.text import parse_json
from gin_env.io.versions import DamagedFileError, check_version
from gin_env.observations import get_encoding

CHECKPOINT_VERSION = 3
_METADATA_KEY = "oklahoma_gin"
_CHECKSUM_KEY = "checksum"


@dataclass(frozen=True)
class Checkpoint:
    tensors: dict[str, Tensor]
    metadata: dict[str, Any]  # at least "observation", "config", "steps" and "seconds"

    @property
    def network_config(self) -> NetworkConfig:
        stored = self.metadata["config"]["network"]
        return NetworkConfig(**stored | {"kind": NETWORKS.proper_name(stored["kind"])})

    @property
    def sure_wins(self) -> bool:
        return bool(self.metadata.get("sure_wins"))

    def bot(self) -> Bot:
        try:
            encoding = get_encoding(self.metadata["observation"]["name"], self.metadata["observation"]["version"])
            bot = Bot(build_network(encoding, self.network_config), encoding, gives_q_values(self.metadata))
        except (KeyError, TypeError) as error:
            raise InputError(f"the stored weights do not say which network they are for: {error}") from None
        self.load_into(bot.network)
        return bot.eval()

    def load_into(self, network: nn.Module) -> None:
        try:
            network.load_state_dict(section("network", self.tensors))
        except RuntimeError as error:
            raise InputError(f"the stored weights do not fit the network that they describe: {error}") from None


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": value for name, value in tensors.items()}


def section(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.partition("/")[2]: value for name, value in tensors.items() if name.startswith(f"{prefix}/")}


def _checksum(tensor: Tensor, version: int = CHECKPOINT_VERSION) -> int:
    layout = f"{tensor.dtype} {list(tensor.shape)}" if version > 1 else ""
    return zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data, zlib.crc32(layout.encode()))


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    # A plug-in's weights may share memory, which safetensors refuses.
    tensors = {name: value.detach().cpu().contiguous() for name, value in checkpoint.tensors.items()}
    tensors = {name: value if "/replay/" in name else value.clone() for name, value in tensors.items()}
    checksums = {name: _checksum(value) for name, value in tensors.items()}
    metadata = json.dumps({**checkpoint.metadata, "version": CHECKPOINT_VERSION, "checksums": checksums})
    header = {_METADATA_KEY: metadata, _CHECKSUM_KEY: str(zlib.crc32(metadata.encode()))}
    write_atomically(path, safetensors.torch.save(tensors, header))


def drop_tensors(path: Path, is_unwanted: Callable[[str], bool]) -> None:
    """Write a checkpoint again, without some of its tensors."""
    lighter = _read(path, lambda name: not is_unwanted(name))
    if len(lighter.tensors) < len(lighter.metadata["checksums"]):
        write_checkpoint(path, lighter)


def read_checkpoint(path: Path, prefix: str = "") -> Checkpoint:
    """Return the file's metadata, and those of its tensors whose names start with `prefix`."""
    return _read(path, lambda name: name.startswith(prefix))


def _read(path: Path, is_wanted: Callable[[str], bool]) -> Checkpoint:
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = _read_metadata(path, file.metadata() or {})
            tensors = {name: file.get_tensor(name).clone() for name in metadata["checksums"] if is_wanted(name)}
    except (safetensors.SafetensorError, OSError) as error:
        raise DamagedFileError(f"checkpoint {path} is truncated or damaged: {error}") from None
    for name, value in tensors.items():
        if _checksum(value, metadata["version"]) != metadata["checksums"][name]:
            raise DamagedFileError(f"checkpoint {path} is damaged: {name} fails its checksum")
    return Checkpoint(tensors, metadata)


def _read_metadata(path: Path, header: dict[str, str]) -> dict[str, Any]:
    if not header.keys() & {_METADATA_KEY, _CHECKSUM_KEY}:
        raise InputError(f"{path} is a safetensors file, but not a checkpoint of this project")
    text = header.get(_METADATA_KEY, "")
    try:
        metadata = dict(parse_json(text))
        if _CHECKSUM_KEY in header or metadata.get("version") in range(2, CHECKPOINT_VERSION + 1):
            if header.get(_CHECKSUM_KEY) != str(zlib.crc32(text.encode())):
                raise InputError("it fails its checksum")
        # Version 1 has no checksum here, so only its file's name can vouch for its steps.
        elif (named := re.fullmatch(r"step-(\d{12})", path.stem)) and int(named[1]) != metadata.get("steps"):
            raise InputError("its steps are not those in its name")
    except (ValueError, TypeError) as error:
        raise DamagedFileError(f"checkpoint {path} has a damaged header: {error}") from None
    check_version(f"checkpoint {path}", metadata.get("version"), CHECKPOINT_VERSION)
    if not isinstance(metadata.get("checksums"), dict):
        raise DamagedFileError(f"checkpoint {path} has a damaged header: it lists no checksums")
    return metadata


def read_first_sound(paths: list[Path], prefix: str = "") -> Checkpoint:
    """Return the first of these checkpoints that is whole, with a warning for each one passed over."""
    for path in paths[:-1]:
        try:
            return read_checkpoint(path, prefix)
        except DamagedFileError as error:
            warnings.warn(f"{error}. Using another checkpoint of the run instead.", stacklevel=2)
    return read_checkpoint(paths[-1], prefix)
