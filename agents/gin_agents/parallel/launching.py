"""Start a run's other workers: as local processes, on a Ray cluster, or as torchrun has already done."""

import contextlib
import selectors
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

from gin_agents.parallel.cluster import JOIN_SECONDS, Meeting, join_meeting, torchrun_group, torchrun_size
from gin_agents.parallel.executors import ProcessExecutor, RayExecutor
from gin_agents.parallel.group import LocalLink, WorkerGroup, WorkerLostError
from gin_env.io.errors import InputError

Follow = Callable[[WorkerGroup], None]
Jobs = list[Future[Any]]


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
    executor = RayExecutor(ray, cores, retries=0) if ray else ProcessExecutor(workers - 1, cores, retries=0)
    with contextlib.closing(executor):
        if isinstance(executor, RayExecutor):
            group, jobs = _start_on_ray(executor, follow, workers)
        else:
            group, jobs = _start_here(executor, follow, workers)
        with contextlib.closing(group):
            try:
                yield group
            except WorkerLostError as error:
                time.sleep(0.5)  # a worker's own error arrives just after its connection drops
                causes = [
                    str(cause) or type(cause).__name__ for job in jobs if job.done() and (cause := job.exception())
                ]
                raise WorkerLostError(f"{error} ({causes[0]})" if causes else str(error)) from None


def _start_here(executor: ProcessExecutor, follow: Follow, size: int) -> tuple[WorkerGroup, Jobs]:
    ours, theirs = zip(*(socket.socketpair() for _ in range(size - 1)), strict=True)
    group = WorkerGroup(0, size, [LocalLink(end) for end in ours])
    with contextlib.ExitStack() as lent:  # a link shows a death only once we have closed our copy of its far end
        joins = [partial(_join_here, lent.enter_context(end), rank, size) for rank, end in enumerate(theirs, 1)]
        jobs = [executor.submit(_follow_until_lost, follow, join) for join in joins]
        with selectors.DefaultSelector() as greetings:
            for end in ours:
                greetings.register(end, selectors.EVENT_READ)
            _await_workers(lambda: len(greetings.select(0)), jobs)
    group.collect("joined")
    return group, jobs


def _join_here(end: socket.socket, rank: int, size: int) -> WorkerGroup:
    group = WorkerGroup(rank, size, [LocalLink(end)])
    group.collect("joined")
    return group


def _start_on_ray(executor: RayExecutor, follow: Follow, size: int) -> tuple[WorkerGroup, Jobs]:
    if executor.slots < size - 1:
        raise InputError(f"{size} workers need room for {size - 1} on the cluster, which has {executor.slots}")
    meeting = Meeting(executor.own_address())
    joins = [partial(join_meeting, meeting.host, meeting.port, rank, size) for rank in range(1, size)]
    jobs = [executor.submit(_follow_until_lost, follow, join) for join in joins]
    _await_workers(meeting.arrivals, jobs)
    return meeting.lead(size), jobs


def _follow_until_lost(follow: Follow, join: Callable[[], WorkerGroup]) -> None:
    with contextlib.closing(join()) as group, contextlib.suppress(WorkerLostError):
        follow(group)


def _await_workers(arrivals: Callable[[], int], jobs: Jobs) -> None:
    deadline = time.monotonic() + JOIN_SECONDS
    while (joined := arrivals()) < len(jobs):
        for job in jobs:
            if job.done():
                raise WorkerLostError(f"a worker failed to start: {job.exception()}")
        if time.monotonic() > deadline:
            raise WorkerLostError(f"only {joined} of the {len(jobs)} other workers joined in {JOIN_SECONDS:.0f} s")
        time.sleep(0.05)
