"""Start a run's other workers: as local processes, on a Ray cluster, or as torchrun has already done."""

import contextlib
import os
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from datetime import timedelta
from typing import Any

import torch.distributed as dist

from gin_agents.parallel.executors import Executor, ProcessExecutor, RayExecutor
from gin_agents.parallel.group import SLOW_TIMEOUT, WorkerGroup, WorkerLostError
from gin_env.io.errors import InputError

JOIN_SECONDS = 120.0
_LOOPBACK = "127.0.0.1"
Follow = Callable[[WorkerGroup], None]


def _connect(store: Any, rank: int, size: int, address: str) -> WorkerGroup:
    """Gloo is told which address to listen on: by itself it goes by the host's name, which often means loopback."""
    options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
    options._devices = [dist.ProcessGroupGloo.create_device(hostname=address)]
    options._timeout = SLOW_TIMEOUT
    group = WorkerGroup(dist.ProcessGroupGloo(store, rank, size, options))
    if address == _LOOPBACK:  # no machine can fall silent, and the leader may be suspended with Ctrl-Z
        group.step_timeout = SLOW_TIMEOUT
    return group


def _join(follow: Follow, host: str, port: int, rank: int, size: int) -> None:
    with socket.create_connection((host, port), timeout=JOIN_SECONDS) as probe:
        own_address = probe.getsockname()[0]
    store = dist.TCPStore(host, port, timeout=timedelta(seconds=JOIN_SECONDS))
    store.add("joined", 1)
    with contextlib.closing(_connect(store, rank, size, own_address)) as group, contextlib.suppress(WorkerLostError):
        follow(group)


def _await_workers(store: Any, jobs: list[Future[Any]]) -> None:
    deadline = time.monotonic() + JOIN_SECONDS
    while (joined := store.add("joined", 0)) < len(jobs):
        for job in jobs:
            if job.done():
                raise WorkerLostError(f"a worker failed to start: {job.exception()}")
        if time.monotonic() > deadline:
            raise WorkerLostError(f"only {joined} of the {len(jobs)} other workers joined in {JOIN_SECONDS:.0f} s")
        time.sleep(0.05)


@contextlib.contextmanager
def lead_group(follow: Follow, workers: int, cores: int, ray: str | None) -> Iterator[WorkerGroup]:
    """This process as worker 0, with `follow` running in each of the others."""
    if torchrun_size() > 1:
        with torchrun_group() as group:
            yield group
        return
    if workers == 1:
        yield WorkerGroup()
        return
    # A worker that died cannot rejoin, so none is retried.
    executor: Executor = RayExecutor(ray, cores, retries=0) if ray else ProcessExecutor(workers - 1, cores, retries=0)
    with contextlib.closing(executor):
        if executor.slots < workers - 1:
            raise InputError(
                f"{workers} workers need room for {workers - 1} on the cluster, which has {executor.slots}"
            )
        host = executor.own_address() if isinstance(executor, RayExecutor) else _LOOPBACK
        listener = socket.create_server((host, 0))  # the store's own would listen on every interface
        port = listener.getsockname()[1]
        store = dist.TCPStore(host, port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach())
        jobs = [executor.submit(_join, follow, host, port, rank, workers) for rank in range(1, workers)]
        _await_workers(store, jobs)
        with contextlib.closing(_connect(store, 0, workers, host)) as group:
            try:
                yield group
            except WorkerLostError as error:
                time.sleep(0.5)  # a worker's own error arrives just after its connection drops
                causes = [
                    str(cause) or type(cause).__name__ for job in jobs if job.done() and (cause := job.exception())
                ]
                raise WorkerLostError(f"{error} ({causes[0]})" if causes else str(error)) from None


def torchrun_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if dist.is_torchelastic_launched() else 1


@contextlib.contextmanager
def torchrun_group() -> Iterator[WorkerGroup]:
    """A script may have set up the default group itself, and may train several runs in turn."""
    if not dist.is_initialized():
        dist.init_process_group("gloo", timeout=SLOW_TIMEOUT)
    backend: Any = dist.new_group(backend="gloo", timeout=SLOW_TIMEOUT)
    with contextlib.closing(WorkerGroup(backend)) as group:
        try:
            yield group
        finally:
            dist.destroy_process_group(backend)
            del backend
