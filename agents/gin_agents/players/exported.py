"""Run exported bots with onnxruntime. Nothing here imports torch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message

from gin_agents.players.scoring import ScoringPlayer
from gin_env import MOVES
from gin_env.io.errors import InputError
from gin_env.io.files import read_bytes
from gin_env.io.text import parse_json
from gin_env.io.versions import check_version
from gin_env.observations import get_encoding

BOT_VERSION = 2
ACTIONS = len(MOVES)
PASS = MOVES.index("pass")
METADATA_KEY = "oklahoma_gin"
INPUTS = ("observation", "action_mask")
OUTPUTS = ("scores", "value")
MAX_BOT_BYTES = 1 << 28


def walk(message: Any) -> Iterator[Any]:
    """Yield a protobuf message and every message inside it."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from walk(inner)


def parse_bot(data: bytes, path: Path) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """Return the model and its metadata, once it is known to be one of ours and complete in itself."""
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise InputError(f"{path} is not an ONNX model, or is truncated")
    tensors = (part for part in walk(model) if isinstance(part, onnx.TensorProto))
    if any(tensor.data_location == onnx.TensorProto.EXTERNAL or tensor.external_data for tensor in tensors):
        raise InputError(f"{path} points at external data files; a bot must be one self-contained file")
    header = next((entry.value for entry in model.metadata_props if entry.key == METADATA_KEY), None)
    if header is None:
        raise InputError(
            f"{path} is an ONNX model, but not a bot from `okgin export`: it has no {METADATA_KEY!r} metadata"
        )
    try:
        metadata = dict(parse_json(header))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} has damaged metadata: {error}") from None
    check_version(f"bot {path}", metadata.get("version"), BOT_VERSION)
    return model, metadata


class ExportedPlayer(ScoringPlayer):
    def __init__(self, name: str, path: Path, data: bytes | None = None) -> None:
        super().__init__(name)
        data = read_bytes(path, "a bot", MAX_BOT_BYTES) if data is None else data
        self.metadata = parse_bot(data, path)[1]
        self._arguments = (name, path, data)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # parallel play uses processes
        options.log_severity_level = 4
        try:
            self.encoding = get_encoding(self.metadata["observation"]["name"], self.metadata["observation"]["version"])
            self.read_metadata(self.metadata)
            self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
            scores, _ = self.run(
                np.zeros((2, self.encoding.size), np.float32), np.tile(np.arange(ACTIONS) == PASS, (2, 1))
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(f"{path} cannot be used as a bot: {str(error)[:300]}") from None
        if scores.shape != (2, ACTIONS) or not np.isfinite(scores).all() or (scores.argmax(1) != PASS).any():
            raise InputError(f"{path} cannot be used as a bot: it does not give finite, masked action scores")
        self.check_probe(self.metadata)

    def __reduce__(self) -> tuple[Any, ...]:
        """Gymnasium copies an environment's arguments, and a runtime session cannot be copied."""
        state = {key: value for key, value in vars(self).items() if key not in ("_session", "encoding")}
        return ExportedPlayer, self._arguments, state

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, values = self._session.run(OUTPUTS, dict(zip(INPUTS, (observations, masks), strict=True)))
        return scores, values
