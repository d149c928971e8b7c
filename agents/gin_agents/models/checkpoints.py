"""Checkpoints: one safetensors file each, with its facts as JSON in the header. Nothing is ever unpickled."""

import json
import warnings
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from gin_agents.models.networks import Bot, build_network
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.training.runs.config import NetworkConfig
from gin_agents.training.runs.folder import RunFolder
from gin_env.errors import check_version
from gin_env.io.files import parse_json, write_atomically
from gin_env.observations import get_encoding

CHECKPOINT_VERSION = 1
_METADATA_KEY = "oklahoma_gin"


class DamagedCheckpointError(ValueError):
    """The file is cut short or corrupt, as opposed to being from a newer release."""


@dataclass(frozen=True)
class Checkpoint:
    tensors: dict[str, Tensor]
    metadata: dict[str, Any]  # at least "observation", "config", "steps" and "seconds"

    def bot(self) -> Bot:
        try:
            observation, config = self.metadata["observation"], self.metadata["config"]
            encoding = get_encoding(observation["name"], observation["version"])
            network = build_network(encoding, NetworkConfig(**config["network"]))
            network.load_state_dict(section("network", self.tensors))
            return Bot(network, config["algo"]).eval()
        except (KeyError, TypeError, RuntimeError) as error:
            raise ValueError(f"the stored weights do not fit the network that they describe: {error}") from None


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": value for name, value in tensors.items()}


def section(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.partition("/")[2]: value for name, value in tensors.items() if name.startswith(f"{prefix}/")}


def _checksum(tensor: Tensor) -> int:
    return zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data)


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    tensors = {name: value.detach().cpu().contiguous() for name, value in checkpoint.tensors.items()}
    checksums = {name: _checksum(value) for name, value in tensors.items()}
    metadata = json.dumps({**checkpoint.metadata, "version": CHECKPOINT_VERSION, "checksums": checksums})
    write_atomically(path, safetensors.torch.save(tensors, {_METADATA_KEY: metadata}))


def read_checkpoint(path: Path, prefix: str = "") -> Checkpoint:
    """The file's facts, and those of its tensors whose names start with `prefix`."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = (file.metadata() or {}).get(_METADATA_KEY)
            if header is None:
                raise ValueError(f"{path} is a safetensors file, but not a checkpoint of this project")
            metadata = _read_metadata(path, header)
            tensors = {name: file.get_tensor(name).clone() for name in metadata["checksums"] if name.startswith(prefix)}
    except (safetensors.SafetensorError, OSError) as error:
        raise DamagedCheckpointError(f"checkpoint {path} is truncated or damaged: {error}") from None
    for name, value in tensors.items():
        if _checksum(value) != metadata["checksums"][name]:
            raise DamagedCheckpointError(f"checkpoint {path} is damaged: {name} fails its checksum")
    return Checkpoint(tensors, metadata)


def _read_metadata(path: Path, header: str) -> dict[str, Any]:
    try:
        metadata = dict(parse_json(header))
    except (ValueError, TypeError) as error:
        raise DamagedCheckpointError(f"checkpoint {path} has a damaged header: {error}") from None
    check_version(f"checkpoint {path}", metadata.get("version"), CHECKPOINT_VERSION)
    if not isinstance(metadata.get("checksums"), dict):
        raise DamagedCheckpointError(f"checkpoint {path} has a damaged header: it lists no checksums")
    return metadata


def read_first_sound(paths: list[Path], prefix: str = "") -> Checkpoint:
    """The first of these checkpoints that is whole, with a warning for each one passed over."""
    for path in paths[:-1]:
        try:
            return read_checkpoint(path, prefix)
        except DamagedCheckpointError as error:
            warnings.warn(f"{error}. Using another checkpoint of the run instead.", stacklevel=2)
    return read_checkpoint(paths[-1], prefix)


def read_weights(path: Path) -> Checkpoint:
    """The network in a checkpoint file, or in a run folder's best checkpoint."""
    return read_first_sound(RunFolder(path).playable() if path.is_dir() else [path], "network/")


def load_checkpoint_player(name: str, path: Path) -> TorchPlayer:
    return TorchPlayer(name, read_weights(path).bot())
