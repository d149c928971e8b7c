"""Export a bot as one ONNX file, which plays without torch."""

import contextlib
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from gin_agents.exporting.description import describe
from gin_agents.exporting.verification import check_export, real_views
from gin_agents.models.bot import masked
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.models.weights import read_any_weights
from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.exported import BOT_VERSION, INPUTS, MAX_BOT_BYTES, METADATA_KEY, OUTPUTS, ExportedPlayer, walk
from gin_agents.players.model import ModelPlayer
from gin_agents.players.scoring import ScoringPlayer
from gin_env import MOVES
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, write_atomically
from gin_env.observations import Encoding


class _UsersBot(nn.Module):
    """This is a user's module, with the outputs that every exported bot has."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = cloudpickle.loads(cloudpickle.dumps(model)).cpu().float()  # deepcopy fails on weight_norm

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(observations, masks)
        scores, values = output if isinstance(output, tuple | list) else (output, observations[:, 0] + torch.nan)
        return masked(scores.float().clamp(min=ILLEGAL_SCORE / 2), masks), values.float().reshape(-1)


def write(source: PathLike | ModelPlayer, out: Path) -> None:
    original: ScoringPlayer
    if isinstance(source, ModelPlayer):
        source.assess(real_views(8))  # a wrong shape is better explained here than by the exporter
        original = source
        module = _UsersBot(source.model).eval()
        described = {"rules": [], "config": {"algo": "ppo"}, "sure_wins": source.sure_wins, "steps": 0, "seconds": 0}
    else:
        checkpoint = read_any_weights(source)
        original = player = TorchPlayer.from_checkpoint("checkpoint", checkpoint)
        module = player.bot  # type: ignore[assignment]
        described = describe(checkpoint)
    data = _as_onnx(module, original.encoding, described)
    if len(data) > MAX_BOT_BYTES:
        raise InputError(
            f"nothing was written: the bot would be {len(data):,} bytes, over the limit of {MAX_BOT_BYTES:,}"
        )
    check_export(ExportedPlayer("export", out, data), original)
    write_atomically(out, data)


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


def _as_onnx(bot: nn.Module, encoding: Encoding, described: dict[str, Any]) -> bytes:
    batch = torch.export.Dim("batch", max=1 << 31)  # older versions of torch cannot trace one without a limit
    try:
        with _quietly():
            program = torch.onnx.export(
                bot,
                (torch.zeros(3, encoding.size), torch.ones(3, len(MOVES), dtype=torch.bool)),
                input_names=INPUTS,
                output_names=OUTPUTS,
                dynamic_shapes=({0: batch}, {0: batch}),
                dynamo=True,  # the default only from torch 2.9
                opset_version=18,
                optimize=False,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().splitlines()[0]
        raise InputError(f"torch cannot turn this network into ONNX: {reason}") from error
    assert program
    # This leaves only the plain operators that small runtimes know. Weights keep their names, for `--init`.
    onnxscript.optimizer.optimize_ir(program.model, should_fold=lambda node: False if _reads_weights(node) else None)
    model = program.model_proto
    if model.graph.input[0].type.tensor_type.shape.dim[0].HasField("dim_value"):  # torch fixes it without a word
        advice = "use `x.shape[0]` for `len(x)`, and indexing for `take_along_dim`"
        raise InputError(f"torch cannot turn this network into ONNX, as its code fixes the batch's size: {advice}")
    _set_aside_unused_weights(model, bot)
    for part in walk(model):
        for field in {"metadata_props", "doc_string"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)  # torch records stack traces there, with local paths
    metadata = {"version": BOT_VERSION, "observation": encoding.describe(), **described}
    model.metadata_props.add(key=METADATA_KEY, value=json.dumps(metadata))
    return model.SerializeToString()


def _reads_weights(node: Any) -> bool:
    return any(value is not None and value.name.startswith("network.") for value in node.inputs)


def _set_aside_unused_weights(model: onnx.ModelProto, bot: nn.Module) -> None:
    """Play never uses the critic, but a new run does. In the graph, its weights would make runtimes warn."""
    used = {name for part in walk(model.graph) if isinstance(part, onnx.NodeProto) for name in part.input}
    for tensor in [each for each in model.graph.initializer if each.name not in used]:
        model.graph.initializer.remove(tensor)
    aside = {
        name: value for name, value in bot.state_dict().items() if name not in used and name.startswith("network.")
    }
    if aside:
        tensors = [onnx.numpy_helper.from_array(value.numpy(), name) for name, value in aside.items()]
        model.training_info.add().algorithm.CopyFrom(onnx.helper.make_graph([], "unused in play", [], [], tensors))
