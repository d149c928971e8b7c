"""The workers of one training run, and what passes between them. The transport is torch.distributed's Gloo."""

import pickle
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor

from gin_agents.failures import Failure

# A dead process is noticed at once. These limits are for a machine that falls silent.
STEP_TIMEOUT = timedelta(seconds=50)
SLOW_TIMEOUT = timedelta(minutes=30)  # for compiling, validating and saving


class WorkerLostError(Failure):
    """Another worker of the run died, or stopped answering."""


class Team:
    """Every worker makes the same calls in the same order. Worker 0 leads: it keeps the clock and the run's folder."""

    def __init__(self, group: Any = None) -> None:
        self._group = group
        self.rank, self.size = (group.rank(), group.size()) if group else (0, 1)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def average(self, tensors: list[Tensor]) -> None:
        """In place, as one message."""
        if self._group:
            flat = torch.cat([each.reshape(-1) for each in tensors]).cpu()
            self._wait(self._group.allreduce([flat]), STEP_TIMEOUT)
            parts = flat.div_(self.size).to(tensors[0].device).split([each.numel() for each in tensors])
            for each, part in zip(tensors, parts, strict=True):
                each.copy_(part.view_as(each))

    def share(self, value: Any, source: int = 0, timeout: timedelta = SLOW_TIMEOUT) -> Any:
        """One worker's value, at every worker."""
        if not self._group:
            return value
        data = bytearray(pickle.dumps(value) if self.rank == source else b"")
        self._wait(self._group.broadcast(length := torch.tensor([len(data)]), source), timeout)
        data = data or bytearray(int(length))
        self._wait(self._group.broadcast(torch.frombuffer(data, dtype=torch.uint8), source), timeout)
        return value if self.rank == source else pickle.loads(data)

    def gather(self, value: Any, timeout: timedelta = SLOW_TIMEOUT) -> list[Any]:
        """Every worker's value, in order, at every worker."""
        return [self.share(value, source, timeout) for source in range(self.size)]

    def close(self) -> None:
        """Hang up, so that the others stop waiting."""
        self._group = None

    def _wait(self, work: Any, timeout: timedelta) -> None:
        try:
            work.wait(timeout)
        except RuntimeError:
            raise WorkerLostError("one of its workers died or stopped answering") from None


ALONE = Team()
