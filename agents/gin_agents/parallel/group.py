"""Pass values between the workers of one training run. Each has a link to the first, which leads."""

import contextlib
import pickle
import socket
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import cloudpickle
import torch
from torch import Tensor

from gin_env.io.errors import Failure

SLOW_SECONDS = 1800.0  # the limit for a worker that is compiling, validating or saving


class WorkerLostError(Failure):
    """Another worker of the run died, or stopped answering."""


class Link(Protocol):
    def send(self, data: bytes, seconds: float) -> None: ...
    def receive(self, seconds: float) -> Any: ...
    def close(self) -> None: ...


class LocalLink:
    """It joins two processes on one machine. Gloo would not notice a death on Windows."""

    def __init__(self, end: socket.socket) -> None:
        if end.family != getattr(socket, "AF_UNIX", None):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._end = end
        self._incoming = end.makefile("rb")

    def send(self, data: bytes, seconds: float) -> None:
        self._end.settimeout(seconds)
        with noticing_loss(OSError):
            self._end.sendall(data)

    def receive(self, seconds: float) -> Any:
        self._end.settimeout(seconds)
        with noticing_loss(OSError, EOFError, pickle.UnpicklingError):
            return pickle.load(self._incoming)

    def close(self) -> None:
        self._incoming.close()
        self._end.close()


class WorkerGroup:
    """Every worker makes the same calls in the same order. Worker 0 leads: it keeps the clock and the run's folder."""

    # A dead process is noticed at once. One that is silent may only have been suspended.
    step_seconds = SLOW_SECONDS

    def __init__(self, rank: int = 0, size: int = 1, links: Sequence[Link] = ()) -> None:
        """The leader has a link to each of the others, in order. They have one, to it."""
        self.rank = rank
        self.size = size
        self._links = links

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, value: Any, seconds: float = SLOW_SECONDS) -> Any:
        """Return the leader's value, at every worker."""
        if not self.leads:
            return self._links[0].receive(seconds)
        self._send(value, seconds)
        return value

    def collect(self, value: Any, seconds: float = SLOW_SECONDS) -> list[Any]:
        """Return every worker's value, in order, at the leader. The others get an empty list."""
        if self.leads:
            return [value, *(link.receive(seconds) for link in self._links)]
        self._send(value, seconds)
        return []

    def gather(self, value: Any, seconds: float = SLOW_SECONDS) -> list[Any]:
        """Return every worker's value, in order, at every worker."""
        return list(self.share(self.collect(value, seconds), seconds))

    def highest(self, numbers: list[int]) -> list[int]:
        """Return the highest that any worker has of each."""
        return list(map(max, zip(*self.gather(numbers), strict=True)))

    def average(self, tensor: Tensor) -> None:
        """Average it in place."""
        if self.size > 1:
            tensor.copy_(self._sum(tensor.cpu()) / self.size)

    def _sum(self, tensor: Tensor) -> Tensor:
        arrays = self.collect(tensor.numpy(), self.step_seconds)  # which pickle much more quickly than tensors
        return torch.as_tensor(self.share(sum(arrays), self.step_seconds))

    def _send(self, value: Any, seconds: float) -> None:
        data = cloudpickle.dumps(value) if self._links else b""
        for link in self._links:
            link.send(data, seconds)

    def close(self) -> None:
        """Hang up, so that the others stop waiting."""
        for link in self._links:
            link.close()


@contextlib.contextmanager
def noticing_loss(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors:
        raise WorkerLostError("one of its workers died or stopped answering") from None


ALONE = WorkerGroup()
