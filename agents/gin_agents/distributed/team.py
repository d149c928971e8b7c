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
        self.step_timeout = STEP_TIMEOUT
        self._group = group
        self.rank: int = group.rank() if group else 0
        self.size: int = group.size() if group else 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def average(self, tensors: list[Tensor]) -> None:
        """In place, as one message."""
        if self._group:
            flat = torch.cat([each.reshape(-1) for each in tensors]).cpu()
            self._wait(self._group.allreduce([flat]), self.step_timeout)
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

    def gather(self, value: Any) -> list[Any]:
        """Every worker's value, in order, at every worker."""
        return [self.share(value, source) for source in range(self.size)]

    def collect(self, value: Any) -> list[Any]:
        """`gather` for large values: only the leader gets them, and the others an empty list."""
        if not self._group:
            return [value]
        data = torch.frombuffer(bytearray(pickle.dumps(value)), dtype=torch.uint8)
        lengths, values = self.gather(len(data)), [value] * self.leads
        if not self.leads:
            self._wait(self._group.send([data], 0, 0), SLOW_TIMEOUT)
        for source in range(1, self.size) if self.leads else ():
            self._wait(
                self._group.recv([data := torch.empty(lengths[source], dtype=torch.uint8)], source, 0), SLOW_TIMEOUT
            )
            values.append(pickle.loads(data.numpy().data))
        return values

    def close(self) -> None:
        """Hang up, so that the others stop waiting."""
        self._group = None

    def _wait(self, work: Any, timeout: timedelta) -> None:
        try:
            work.wait(timeout)
        except RuntimeError:
            raise WorkerLostError("one of its workers died or stopped answering") from None


ALONE = Team()
