"""Where and how networks run: device, precision, threads and optimiser."""

import contextlib
import ctypes
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from gin_agents.models.networks import Network, Output
from gin_agents.training.algorithms.muon import Muon
from gin_agents.training.runs.config import TrainConfig

_MAX_GRADIENT_NORM = 1.0


class DivergenceError(RuntimeError):
    """The loss or its gradient stopped being a number."""


@dataclass(frozen=True)
class Compute:
    device: torch.device
    bfloat16: bool = False

    @classmethod
    def choose(cls, device_name: str, precision: str) -> "Compute":
        if device_name.lower() == "auto":
            device_name = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            device = torch.device(device_name.strip().lower())
            torch.zeros(1, device=device).cpu()
        except Exception as error:  # torch raises several types, by backend
            raise ValueError(f"device {device_name!r} cannot be used here: {str(error).splitlines()[0]}") from None
        # Without native instructions, bfloat16 is much slower than float32.
        native = device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
        return cls(device, precision == "bfloat16" or (precision == "auto" and native))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def padded(self, array: np.ndarray) -> Tensor:
        """Torch compiles and keeps a bfloat16 kernel for each batch size, so rows of zeros keep the sizes few."""
        extra = -len(array) % 64 if self.bfloat16 else 0
        return self.tensor(np.pad(array, ((0, extra), (0, 0))) if extra else array)


CPU = Compute(torch.device("cpu"))


def keep_freed_memory() -> None:
    """Stop glibc from returning each batch's tensors to the system: faulting them back in takes a fifth of a run."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


@contextlib.contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


class Optimiser:
    """One gradient step for either algorithm, with the guard against divergence."""

    def __init__(self, network: Network, config: TrainConfig, compute: Compute) -> None:
        self._named = dict(network.named_parameters())
        self._prediction_weight = config.prediction_weight
        self._parts: list[torch.optim.Optimizer] = []
        rest = dict(self._named)
        if config.algorithm.optimizer == "muon":
            # Muon is for the hidden matrices; biases and output layers stay with Adam.
            hidden = [rest.pop(name) for name, each in self._named.items() if each.ndim == 2 and "head" not in name]
            self._parts.append(Muon(hidden, torch.bfloat16 if compute.bfloat16 else torch.float32))
        self._parts.append(torch.optim.Adam(rest.values(), betas=(0.9, 0.99), eps=1e-6, fused=True))

    def step(self, loss: Tensor, learning_rate: float) -> None:
        for parameter in self._named.values():
            parameter.grad = None
        loss.backward()
        norm = get_total_norm([each.grad for each in self._named.values() if each.grad is not None], foreach=True)
        if not torch.isfinite(norm + loss):
            raise DivergenceError("the loss became NaN or infinite; a lower learning_rate may help")
        if norm > _MAX_GRADIENT_NORM:
            clip_grads_with_norm_(self._named.values(), _MAX_GRADIENT_NORM, norm, foreach=True)
        for part in self._parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()

    def prediction_loss(self, output: Output, hidden: Tensor) -> Tensor:
        """Guessing the hidden facts is a dense lesson in reading the opponent. They are targets here, never inputs."""
        return self._prediction_weight * binary_cross_entropy_with_logits(output.predictions, hidden)

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{key}": value
            for part in self._parts
            for name, parameter in self._named.items()
            for key, value in part.state.get(parameter, {}).items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        moments: dict[Tensor, dict[str, Any]] = {}
        for path, value in state.items():
            name, key = path.split("/")
            moments.setdefault(self._named[name], {})[key] = value.to(self._named[name].device)
        for part in self._parts:
            part.state.update({p: moments[p] for p in part.param_groups[0]["params"] if p in moments})
