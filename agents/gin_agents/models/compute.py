"""Choose where and how networks run: device, precision and threads."""

import contextlib
import ctypes
import platform
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor

from gin_env.io.errors import InputError


def device_named(name: str) -> str:
    """Give torch's name for it. `auto` is a GPU where there is one."""
    name = name.strip().lower()
    if name != "auto":
        return name
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


def _has_native_bfloat16(device: torch.device) -> bool:
    """Without instructions of its own, bfloat16 is much slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and is_x86 and bool(get_host_cpu_features().get("avx512bf16"))


@dataclass(frozen=True)
class Compute:
    device: torch.device
    bfloat16: bool = False

    @classmethod
    def choose(cls, device_name: str, precision: str, worker: int = 0) -> "Compute":
        """Workers take the machine's GPUs in turn, unless the name says which."""
        try:
            device = torch.device(device_named(device_name))
            if device.type == "cuda" and device.index is None and torch.cuda.device_count():
                device = torch.device("cuda", worker % torch.cuda.device_count())
            compute = cls(device, precision == "bfloat16" or (precision == "auto" and _has_native_bfloat16(device)))
            product = compute._trial_product()
        except Exception as error:  # torch raises several types, by backend
            raise InputError(f"device {device_name!r} cannot be used here: {str(error).splitlines()[0]}") from None
        if compute.bfloat16 and product.dtype != torch.bfloat16:
            raise InputError(f"device {device_name!r} cannot compute in bfloat16 here: set precision to float32")
        return compute

    def _trial_product(self) -> Tensor:
        with warnings.catch_warnings(action="ignore"), self.autocast():  # which only warns if it cannot work
            ones = torch.ones(2, 2, device=self.device)
            return (ones @ ones).cpu()

    def autocast(self) -> contextlib.AbstractContextManager[object]:
        if not torch.amp.is_autocast_available(self.device.type):
            return contextlib.nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    def tensor(self, array: np.ndarray) -> Tensor:
        """CUDA need not finish its work first. On Apple's GPUs, such a copy might read the array after it changed."""
        return torch.from_numpy(array).to(self.device, non_blocking=self.device.type != "mps")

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
