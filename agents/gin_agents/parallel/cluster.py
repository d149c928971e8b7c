"""Join a run's workers across machines, under Ray or torchrun. The transport is torch.distributed's Gloo."""

import contextlib
import os
import pickle
import socket
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from gin_agents.parallel.group import SLOW_SECONDS, WorkerGroup, noticing_loss

JOIN_SECONDS = 120.0
_SLOW = timedelta(seconds=SLOW_SECONDS)


class _GlooLink:
    def __init__(self, backend: Any, other: int) -> None:
        self._backend = backend
        self._other = other

    def send(self, data: bytes, seconds: float) -> None:
        for part in (torch.tensor([len(data)]), torch.frombuffer(bytearray(data), dtype=torch.uint8)):
            self._transfer(self._backend.send, part, seconds)

    def receive(self, seconds: float) -> Any:
        length = torch.tensor([0])
        self._transfer(self._backend.recv, length, seconds)
        data = torch.empty(int(length), dtype=torch.uint8)
        self._transfer(self._backend.recv, data, seconds)
        return pickle.loads(data.numpy().data)

    def _transfer(self, start: Any, tensor: Tensor, seconds: float) -> None:
        with noticing_loss(RuntimeError):
            start([tensor], self._other, 0).wait(timedelta(seconds=seconds))

    def close(self) -> None:
        self._backend = None  # it hangs up when the last reference to it goes


class ClusterGroup(WorkerGroup):
    step_seconds = 50.0  # a machine may fall silent

    def __init__(self, backend: Any) -> None:
        others = range(1, backend.size()) if backend.rank() == 0 else [0]
        super().__init__(backend.rank(), backend.size(), [_GlooLink(backend, other) for other in others])
        self._backend = backend

    def _sum(self, tensor: Tensor) -> Tensor:
        """Gloo passes parts round a ring, so the leader's network does not carry every gradient."""
        options = dist.AllreduceOptions()
        options.timeout = timedelta(seconds=self.step_seconds)  # one given to `wait` would leave it running
        with noticing_loss(RuntimeError):
            self._backend.allreduce([tensor], options).wait()
        return tensor

    def close(self) -> None:
        super().close()
        self._backend = None


class Meeting:
    """The leader holds this at its own address, for the workers that Ray has placed."""

    def __init__(self, host: str) -> None:
        listener = socket.create_server((host, 0))  # the store's own would listen on every interface
        self.host = host
        self.port = listener.getsockname()[1]
        self._store = dist.TCPStore(
            host,
            self.port,
            is_master=True,
            wait_for_workers=False,
            master_listen_fd=listener.detach(),
            use_libuv=False,  # in older versions of torch, that cannot take a socket
        )

    def arrivals(self) -> int:
        return self._store.add("joined", 0)

    def lead(self, size: int) -> ClusterGroup:
        return _connect(self._store, 0, size, self.host)


def join_meeting(host: str, port: int, rank: int, size: int) -> ClusterGroup:
    with socket.create_connection((host, port), timeout=JOIN_SECONDS) as probe:
        own_address = probe.getsockname()[0]
    store = dist.TCPStore(host, port, timeout=timedelta(seconds=JOIN_SECONDS), use_libuv=False)
    store.add("joined", 1)
    return _connect(store, rank, size, own_address)


def _connect(store: Any, rank: int, size: int, address: str) -> ClusterGroup:
    """Only private options tell Gloo its address. By itself it goes by the host's name, which often means loopback."""
    options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
    options._devices = [dist.ProcessGroupGloo.create_device(hostname=address)]
    options._timeout = _SLOW
    return ClusterGroup(dist.ProcessGroupGloo(store, rank, size, options))


def torchrun_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "TORCHELASTIC_RUN_ID" in os.environ else 1


@contextlib.contextmanager
def torchrun_group() -> Iterator[WorkerGroup]:
    """A script may have set up the default group itself, and may train several runs in turn."""
    if not dist.is_initialized():
        dist.init_process_group("gloo", timeout=_SLOW)
    backend: Any = dist.new_group(backend="gloo", timeout=_SLOW)
    with contextlib.closing(ClusterGroup(backend)) as group:
        try:
            yield group
        finally:
            dist.destroy_process_group(backend)
            del backend
