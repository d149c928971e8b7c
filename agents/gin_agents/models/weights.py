"""Find a trained network's weights: in a run folder, a checkpoint or an exported bot."""

from pathlib import Path

import onnx
import torch

from gin_agents.models.checkpoints import Checkpoint, read_first_sound
from gin_agents.players.exported import MAX_BOT_BYTES, parse_bot
from gin_agents.players.names import parse_name
from gin_agents.players.run_files import playable
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, read_bytes


def read_weights(path: Path) -> Checkpoint:
    """Return the network in a checkpoint file, or in a run folder's best checkpoint."""
    return read_first_sound(playable(path) if path.is_dir() else [path], "network/")


def read_any_weights(source: PathLike) -> Checkpoint:
    """Return the network of any trained player, by its name."""
    name = parse_name(source)
    if name.kind == "checkpoint":
        return read_weights(name.path)
    if name.kind not in ("bot", "shipped"):
        raise InputError(f"{name.text} has no network of ours: give a run folder, a checkpoint or an exported bot")
    model, metadata = parse_bot(read_bytes(name.path, "a bot", MAX_BOT_BYTES), name.path)
    if "network" not in metadata.get("config", {}):
        raise InputError(f"{name.text} was exported from a model_player, so only its own code can rebuild its network")
    if name.kind == "shipped":
        metadata["values_measured"] = True
    stored = [*model.graph.initializer, *(each for info in model.training_info for each in info.algorithm.initializer)]
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in stored if each.name.startswith("network.")}
    return Checkpoint({key.replace(".", "/", 1): torch.tensor(array) for key, array in arrays.items()}, metadata)
