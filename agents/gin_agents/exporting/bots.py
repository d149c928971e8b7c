"""Turning a checkpoint into one portable file, and reading the weights back out of one."""

import contextlib
import io
import json
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from sb3_contrib import MaskablePPO

from gin_agents.integrations.policies import GinPolicy
from gin_agents.integrations.vec_env import make_vec_env
from gin_agents.models.checkpoints import Checkpoint, read_weights
from gin_agents.models.networks import Bot
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.players.base import draw_noise
from gin_agents.players.baselines import BaselinePlayer
from gin_agents.players.exported import (
    BOT_VERSION,
    INPUTS,
    MAX_BOT_BYTES,
    METADATA_KEY,
    OUTPUTS,
    ExportedPlayer,
    parse_bot,
    walk,
)
from gin_agents.players.loading import BUILT_IN, CHAMPION_FILE
from gin_agents.training.algorithms.learner import policy_arguments
from gin_agents.training.runs.config import POOL, SELF
from gin_env.engine.episodes import MATCH
from gin_env.engine.state import ACTIONS
from gin_env.envs.episodes import Seats
from gin_env.game.rules import PRESETS
from gin_env.io.files import PathLike, check_writable, read_bytes, write_atomically

TOLERANCE = 1e-4


def read_any_weights(source: PathLike) -> Checkpoint:
    """The network of a run folder, a checkpoint, an exported bot or `champion`."""
    name = os.fspath(source).strip()
    path = CHAMPION_FILE if name.lower() == "champion" else Path(name).expanduser()
    if not name or not path.exists():
        if name.lower() in BUILT_IN or name.lower().startswith(("py:", "exec:", "sb3:")):
            raise ValueError(f"{name} has no network of ours: give a run folder, a checkpoint or an exported bot")
        raise ValueError(f"no such run folder, checkpoint or bot: {name}")
    if path.is_dir() or path.suffix.lower() == ".safetensors":
        return read_weights(path)
    model, metadata = parse_bot(read_bytes(path, "a bot", MAX_BOT_BYTES), path)
    weights = (tensor for tensor in model.graph.initializer if tensor.name.startswith("network."))
    arrays = {tensor.name.replace(".", "/", 1): onnx.numpy_helper.to_array(tensor) for tensor in weights}
    return Checkpoint({name: torch.tensor(array) for name, array in arrays.items()}, metadata)


def export(source: PathLike, out: PathLike) -> Path:
    """Write a trained player as one `.onnx` bot or, if `out` ends in `.zip`, as a MaskablePPO model for SB3's tools."""
    out = Path(out).expanduser()
    if out.suffix.lower() not in (".onnx", ".zip"):
        raise ValueError(f"the exported file's name must end in .onnx or .zip, not {out.name!r}")
    check_writable(out)
    checkpoint = read_any_weights(source)
    bot = checkpoint.bot()
    if out.suffix.lower() == ".zip":
        write_atomically(out, _as_sb3_zip(bot))
    else:
        data = _as_onnx(bot, checkpoint.metadata)
        _check_against_torch(ExportedPlayer("export", out, data), TorchPlayer("checkpoint", bot))
        write_atomically(out, data)
    return out


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def _as_onnx(bot: Bot, metadata: dict[str, Any]) -> bytes:
    encoding, batch = bot.network.encoding, torch.export.Dim("batch")
    with _quietly():
        program = torch.onnx.export(
            bot,
            (torch.zeros(3, encoding.size), torch.ones(3, ACTIONS, dtype=torch.bool)),
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=({0: batch}, {0: batch}),
            opset_version=18,
            optimize=False,  # keeps the weights under their own names, so that a new run can start from them
            verbose=False,
        )
    assert program
    model = program.model_proto
    present = {tensor.name for tensor in model.graph.initializer}
    for name, value in bot.state_dict().items():
        if name not in present:  # the critic, which play never uses
            model.graph.initializer.append(onnx.numpy_helper.from_array(value.numpy(), name))
    for part in walk(model):
        for field in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)  # torch records stack traces there, with local paths
    config = _without_paths(metadata["config"])
    described = {"version": BOT_VERSION, "observation": encoding.describe(), "rules": config["rules"], "config": config}
    described |= {"steps": metadata["steps"], "seconds": metadata["seconds"]}
    model.metadata_props.add(key=METADATA_KEY, value=json.dumps(described))
    return model.SerializeToString()


def _without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """The recipe, with each player that a path or a command names replaced by a number."""
    aliases: dict[str, str] = {}

    def public(name: str) -> str:
        known = name.strip().lower() in (*BUILT_IN, SELF, POOL)
        return name if known else aliases.setdefault(name, f"private player {len(aliases) + 1}")

    cleaned = {key: value for key, value in config.items() if key != "out"}
    cleaned["opponents"] = {public(name): weight for name, weight in config["opponents"].items()}
    cleaned["validation"] = config["validation"] | {"panel": [public(name) for name in config["validation"]["panel"]]}
    return cleaned | ({"init": public(config["init"])} if "init" in config else {})


def real_views(count: int) -> np.ndarray:
    """Views from matches of `gin-hunter` against `greedy`, under every preset."""
    seats = Seats(["greedy"], np.zeros(60, np.int64), list(PRESETS.values()), span=MATCH, observation="planes")
    seats.reset(0)
    player, random, seen = BaselinePlayer("gin-hunter"), np.random.default_rng(0), []
    for _ in range(-(-count // seats.count)):
        seen.append(seats.views.copy())
        seats.step(player.act_on_views(seen[-1], draw_noise(random, seats.count)))
        seats.restart_finished()
    return np.concatenate(seen, dtype=seen[0].dtype)[:count]


def _check_against_torch(exported: ExportedPlayer, original: TorchPlayer) -> None:
    views = real_views(3000)
    for batch in (views, views[:1], views[-1:]):
        (scores, values), (true_scores, true_values) = exported.assess(batch), original.assess(batch)
        gap = max(np.abs(scores - true_scores).max(), np.abs(values - true_values).max() / 25)
        if not gap <= TOLERANCE:
            raise ValueError(f"nothing was written: the export's scores are {gap:.2g} off the checkpoint's")


def _as_sb3_zip(bot: Bot) -> bytes:
    """SB3's DQN cannot mask, so a DQN bot also goes out as a MaskablePPO policy: its best move stays the same."""
    env = make_vec_env(1, observation=bot.network.encoding.name)
    model = MaskablePPO(
        GinPolicy, env, policy_kwargs=policy_arguments(bot.network), n_steps=64, gamma=1.0, device="cpu"
    )
    model.policy.get_submodule("network").load_state_dict(bot.network.state_dict())
    model.save(data := io.BytesIO())
    return data.getvalue()
