"""What a callback logs. Numbers join the run's next report, and everything goes to the run's TensorBoard file."""

import tempfile
import warnings
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Figure, HParam, Image, KVWriter, TensorBoardOutputFormat, Video
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from torch import Tensor

from gin_agents.training.runs.logs import RunLog

_RICH = (str, Tensor, np.ndarray, Figure, HParam, Image, Video)


class CallbackLog(KVWriter):
    def __init__(self, log: RunLog) -> None:
        self._log, self._numbers = log, dict[str, float]()

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        rich = {}
        for name, value in key_values.items():
            if isinstance(value, Real | np.bool_) or (isinstance(value, Tensor | np.ndarray) and value.ndim == 0):
                self._numbers[name if "/" in name else f"callback/{name}"] = float(
                    value
                )  # or it could pass for `steps`
            elif isinstance(value, _RICH):
                rich[name] = value
            else:
                warnings.warn(
                    f"a callback logged {name!r} as a {type(value).__name__}, which no log can hold", stacklevel=1
                )
        if rich:
            self._write_rich(rich, {name: key_excluded[name] for name in rich}, step)

    def _write_rich(self, values: dict[str, Any], excluded: dict[str, tuple[str, ...]], step: int) -> None:
        """SB3's writer makes the events. They are copied, since TensorBoard follows only one file of a run."""
        with tempfile.TemporaryDirectory() as scratch:
            writer = TensorBoardOutputFormat(scratch)
            try:
                writer.write(values, excluded, step)
            finally:
                writer.close()
            for path in Path(scratch).iterdir():
                self._log.add_events(
                    each for each in LegacyEventFileLoader(str(path)).Load() if each.HasField("summary")
                )

    def take_numbers(self) -> dict[str, float]:
        """The last of each since the last report."""
        numbers, self._numbers = self._numbers, {}
        return numbers
