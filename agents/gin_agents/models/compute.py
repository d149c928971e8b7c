"""Choose where and how networks run: device, precision and threads."""

import contextlib
import ctypes
import platform
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gin_env.io.errors import InputError


@dataclass(frozen=True)
class Compute:
    device: torch.device
    bfloat16: bool = False

    @classmethod
    def choose(cls, device_name: str, precision: str, worker: int = 0) -> "Compute":
        """Workers take the machine's GPUs in turn, unless the name says which."""
        if device_name.lower() == "auto":
            device_name = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            device = torch.device(device_name.strip().lower())
            if device.type == "cuda" and device.index is None and torch.cuda.device_count():
                device = torch.device("cuda", worker % torch.cuda.device_count())
            torch.zeros(1, device=device).cpu()
        except Exception as error:  # torch raises several types, by backend
            raise InputError(f"device {device_name!r} cannot be used here: {str(error).splitlines()[0]}") from None
        # Without native instructions, bfloat16 is much slower than float32.
        native = device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
        native |= device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return cls(device, precision == "bfloat16" or (precision == "auto" and native))

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def padded(self, array: np.ndarray) -> Tensor:
        """Torch compiles and keeps a bfloat16 kernel for each batch size, so rows of zeros keep the sizes few."""
        extra = -len(array) % 64 if self.bfloat16 and self.device.type == "cpu" else 0
        return self.tensor(np.pad(array, ((0, extra), (0, 0))) if extra else array)


CPU = Compute(torch.device("cpu"))


def keep_freed_memory() -> None:
    """Stop glibc from returning each batch's tensors to the system: faulting them back in takes a fifth of a run."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold = -1
        mmap_threshold = -3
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
