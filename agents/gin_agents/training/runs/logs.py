"""A run logs through stable-baselines3's logger, so that whatever hooks it or TensorBoard's writer sees everything."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Figure, HParam, Image, KVWriter, Logger, TensorBoardOutputFormat, Video
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from torch import Tensor

from gin_agents.training.config import BUILT_IN_ALGORITHMS, TrainConfig
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.metrics import Row

_FOR_TENSORBOARD_ALONE = (str, Tensor, np.ndarray, Figure, HParam, Image, Video)


def open_logger(folder: RunFolder, config: TrainConfig, steps: int, on_numbers: Callable[[Row], None]) -> Logger:
    """The log goes on from `steps`, and starts with the hyperparameters."""
    tensorboard = TensorBoardOutputFormat(str(folder.tensorboard))
    # This tells TensorBoard to forget what an interrupted run logged after its last checkpoint.
    restart = Event(session_log=SessionLog(status=SessionLog.START))
    tensorboard.writer.file_writer.add_event(restart, step=steps + 1 if steps else 0)  # type: ignore[attr-defined]
    logger = Logger(str(folder.path), [tensorboard, _Numbers(on_numbers)])
    unused = set(BUILT_IN_ALGORITHMS) - {config.algo}
    settings = {key: value for key, value in config.to_dict().items() if key not in unused}
    logger.record("hparams", HParam(dict(_flattened(settings)), {"validation/score": 0.0}))
    logger.dump(steps)
    return logger


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, list) else value


class _Numbers(KVWriter):
    """It passes on the numbers among what is logged."""

    def __init__(self, on_numbers: Callable[[Row], None]) -> None:
        self._on_numbers = on_numbers

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        numbers = {}
        for name, value in key_values.items():
            if isinstance(value, Real | np.bool_) or (isinstance(value, Tensor | np.ndarray) and value.ndim == 0):
                column = name if "/" in name else f"callback/{name}"  # or it could pass for `steps`
                numbers[column] = float(value)
            elif not isinstance(value, _FOR_TENSORBOARD_ALONE):
                kind = type(value).__name__
                warnings.warn(f"a callback logged {name!r} as a {kind}, which no log can hold", stacklevel=1)
        if numbers:
            self._on_numbers(numbers)

    def close(self) -> None:
        """It holds nothing."""
