"""Pass values between the workers of one training run. The transport is torch.distributed's Gloo."""

import contextlib
import pickle
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any

import cloudpickle
import torch
import torch.distributed as dist
from torch import Tensor

from gin_env.io.errors import Failure

# A dead process is noticed at once. These limits are for a machine that falls silent.
STEP_TIMEOUT = timedelta(seconds=50)
SLOW_TIMEOUT = timedelta(minutes=30)  # for compiling, validating and saving


class WorkerLostError(Failure):
    """Another worker of the run died, or stopped answering."""


class WorkerGroup:
    """Every worker makes the same calls in the same order. Worker 0 leads: it keeps the clock and the run's folder."""

    def __init__(self, backend: Any = None) -> None:
        self.step_timeout = STEP_TIMEOUT
        self._backend = backend
        self.rank: int = backend.rank() if backend else 0
        self.size: int = backend.size() if backend else 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def average(self, tensor: Tensor) -> None:
        """Average it in place."""
        if not self._backend:
            return
        total = tensor.cpu()
        if self.size == 2:
            total += self._swap(total)
        else:
            self._reduce(total, dist.ReduceOp.SUM, self.step_timeout)
        tensor.copy_(total.div_(self.size))

    def _swap(self, mine: Tensor) -> Tensor:
        """Between two workers this beats a reduction, whose helper threads must each wait for a busy core."""
        theirs = torch.empty_like(mine)
        other = 1 - self.rank
        with _noticing_loss():
            transfers = [self._backend.recv([theirs], other, 0), self._backend.send([mine], other, 0)]
            for transfer in transfers:
                transfer.wait(self.step_timeout)
        return theirs

    def highest(self, numbers: list[int]) -> list[int]:
        """Return the highest that any worker has of each."""
        if self._backend:
            flat = torch.tensor(numbers, dtype=torch.int64)
            self._reduce(flat, dist.ReduceOp.MAX, SLOW_TIMEOUT)
            return flat.tolist()
        return numbers

    def share(self, value: Any, source: int = 0, timeout: timedelta = SLOW_TIMEOUT) -> Any:
        """Return one worker's value, at every worker."""
        if not self._backend:
            return value
        data = bytearray(cloudpickle.dumps(value) if self.rank == source else b"")
        length = torch.tensor([len(data)])
        self._broadcast(length, source, timeout)
        data = data or bytearray(int(length))
        self._broadcast(torch.frombuffer(data, dtype=torch.uint8), source, timeout)
        return value if self.rank == source else pickle.loads(data)

    def gather(self, value: Any, timeout: timedelta = SLOW_TIMEOUT) -> list[Any]:
        """Return every worker's value, in order, at every worker."""
        return [self.share(value, source, timeout) for source in range(self.size)]

    def collect(self, value: Any) -> list[Any]:
        """This is `gather` for large values: only the leader gets them, and the others an empty list."""
        if not self._backend:
            return [value]
        data = torch.frombuffer(bytearray(pickle.dumps(value)), dtype=torch.uint8)
        lengths = self.gather(len(data))
        values = [value] if self.leads else []
        if not self.leads:
            self._wait(partial(self._backend.send, [data], 0, 0))
        for source in range(1, self.size) if self.leads else ():
            data = torch.empty(lengths[source], dtype=torch.uint8)
            self._wait(partial(self._backend.recv, [data], source, 0))
            values.append(pickle.loads(data.numpy().data))
        return values

    def close(self) -> None:
        """Hang up, so that the others stop waiting."""
        self._backend = None

    def _reduce(self, tensor: Tensor, operation: Any, timeout: timedelta) -> None:
        options = dist.AllreduceOptions()
        options.reduceOp = operation
        options.timeout = timeout
        self._wait(lambda: self._backend.allreduce([tensor], options))

    def _broadcast(self, tensor: Tensor, source: int, timeout: timedelta) -> None:
        options = dist.BroadcastOptions()
        options.rootRank = source
        options.timeout = timeout
        self._wait(lambda: self._backend.broadcast([tensor], options))

    def _wait(self, start: Callable[[], Any]) -> None:
        """The time limit is in the operation's own options: one given to `wait` would leave it running."""
        with _noticing_loss():
            start().wait()


@contextlib.contextmanager
def _noticing_loss() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        raise WorkerLostError("one of its workers died or stopped answering") from None


ALONE = WorkerGroup()
