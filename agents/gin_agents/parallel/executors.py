"""Run independent jobs in this process, in local processes, or on a Ray cluster."""

import contextlib
import itertools
import logging
import multiprocessing
import os
import signal
import socket
import threading
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import urlsplit

from gin_agents.parallel.interrupts import OTHER_STOP_SIGNALS, result_of
from gin_env.io.arguments import whole_number
from gin_env.io.errors import Failure, InputError, option

MAX_WORKERS = 256
RETRIES = 3  # of a job whose worker died; a job's own exception is never retried
_SECONDS_TO_STOP = 60.0
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class WorkerError(Failure):
    """A job's worker died on every try."""


class Executor(ABC):
    """An executor runs jobs that each use `cores` cores."""

    slots = 1  # how many jobs can run at once
    shares_disk = True

    @abstractmethod
    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def map(self, job: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """Yield `job(*arguments)` for each of `calls`, in order however they finish.

        `calls` is read only a little ahead.
        """
        waiting = iter(calls)
        running = deque[Future[Any]]()
        while True:
            running.extend(
                self.submit(job, *each) for each in itertools.islice(waiting, 4 * self.slots - 3 - len(running))
            )
            if not running:
                return
            yield result_of(running.popleft())

    def share(self, value: Any) -> Any:
        """Return a stand-in for an argument that many jobs take, so that it travels once."""
        return value

    def close(self) -> None:  # noqa: B027  nothing to stop by default
        """Stop at once, abandoning unfinished jobs."""


class InlineExecutor(Executor):
    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(job(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


def _kill(process: int) -> None:
    os.kill(process, getattr(signal, "SIGKILL", signal.SIGTERM))  # on Windows, this too ends it outright


def _prepare_worker(from_parent: Connection) -> None:
    """A message asks the worker to stop, since Windows has no signal for that. The pipe ends if the parent dies."""

    def follow_parent() -> None:
        with contextlib.suppress(EOFError, OSError):
            from_parent.recv_bytes()
            if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:  # a run, which saves before it stops
                signal.raise_signal(signal.SIGTERM)
                from_parent.recv_bytes()
        _kill(os.getpid())  # on Windows, even `os._exit` unloads libraries, which can hang on their threads

    for number in {signal.SIGINT, *OTHER_STOP_SIGNALS} - {signal.SIGTERM}:
        signal.signal(number, signal.SIG_IGN)  # the keyboard is the parent's to handle
    threading.Thread(target=follow_parent, daemon=True).start()


class _Worker:
    """It is a pool of one, so that its death does not take the others' jobs with it."""

    def __init__(self, environment: dict[str, str]) -> None:
        import loky

        from_parent, self._to_worker = multiprocessing.Pipe(duplex=False)
        with from_parent:
            self.pool = loky.ProcessPoolExecutor(
                1, initializer=_prepare_worker, initargs=(from_parent,), env=environment
            )
            self._pid = self.pool.submit(os.getpid)  # the first job starts the process

    def ask_to_stop(self) -> None:
        with contextlib.suppress(OSError):  # it may be dead already
            self._to_worker.send_bytes(b"stop")

    def kill(self) -> None:
        with contextlib.suppress(OSError, BrokenProcessPool):
            _kill(self._pid.result())


class ProcessExecutor(Executor):
    """Each worker is watched by a thread, which starts another if it dies."""

    def __init__(self, workers: int, cores: int, retries: int = RETRIES) -> None:
        self._tries = retries + 1
        self.slots = workers
        self._environment = dict.fromkeys(_THREAD_VARIABLES, str(cores))
        self._environment["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # or it takes loading torch for a leak, and restarts
        self._threads = ThreadPoolExecutor(workers)
        self._lock = threading.Lock()
        self._closed = False
        self._workers: dict[int, _Worker] = {}  # by thread

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._threads.submit(self._run, job, arguments)

    def _run(self, job: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        for _ in range(self._tries):
            try:
                return self._own_worker().pool.submit(job, *arguments).result()
            except BrokenProcessPool:
                with self._lock:
                    self._workers.pop(threading.get_ident(), None)
        raise WorkerError(
            f"its worker process died {self._tries} times" if self._tries > 1 else "its worker process died"
        )

    def _own_worker(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise WorkerError("the executor was closed")
            if threading.get_ident() not in self._workers:
                self._workers[threading.get_ident()] = _Worker(self._environment)
            return self._workers[threading.get_ident()]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = list(self._workers.values())
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.ask_to_stop()

        def kill_all() -> None:  # a job that is stuck in compiled code never hears the request
            for worker in workers:
                worker.kill()

        killing = threading.Timer(_SECONDS_TO_STOP, kill_all)
        killing.daemon = True
        killing.start()
        self._threads.shutdown()
        for worker in workers:
            worker.pool.shutdown()
        killing.cancel()


def _run_on_ray(cores: int, job: Callable[..., Any], *arguments: Any) -> Any:
    import numba

    numba.set_num_threads(min(cores, numba.config.NUMBA_NUM_THREADS))  # Ray itself sets OMP_NUM_THREADS for torch
    return job(*arguments)


class RayExecutor(Executor):
    shares_disk = False

    def __init__(self, address: str, cores: int, retries: int = RETRIES) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")  # or Ray keeps to one machine there
        try:
            import ray
        except ImportError:
            raise InputError(
                f"{option('ray')} needs the optional extra `ray`: in a clone, pip install '.[ray]'"
            ) from None
        self._ray = ray
        self._cores = cores
        self._owns_connection = not ray.is_initialized()
        self._running: set[Any] = set()
        if self._owns_connection:
            _check_reachable(address)
            try:
                ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
            except Exception as error:  # Ray raises several types, by the form of address
                raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
        self.slots = sum(int(node["Resources"].get("CPU", 0)) // cores for node in ray.nodes() if node["Alive"])
        if not self.slots:
            self.close()
            raise InputError(f"no node of the Ray cluster at {address} has the {cores} core(s) that each job needs")
        self._task: Any = ray.remote(num_cpus=cores, max_retries=retries)(_run_on_ray)

    def own_address(self) -> str:
        """This machine's, as the cluster's other nodes reach it."""
        return str(self._ray.util.get_node_ip_address())

    def share(self, value: Any) -> Any:
        return self._ray.put(value)

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        reference = self._task.remote(self._cores, job, *arguments)
        self._running.add(reference)
        outer: Future[Any] = Future()

        def finish(inner: Future[Any]) -> None:
            self._running.discard(reference)
            if (error := inner.exception()) is None:
                outer.set_result(inner.result())
            else:  # the job's own exception, without Ray's traceback in its text
                outer.set_exception(getattr(error, "cause", None) or WorkerError(str(error)))

        reference.future().add_done_callback(finish)
        return outer

    def close(self) -> None:
        for reference in list(self._running):
            self._ray.cancel(reference, force=True)
        if self._owns_connection:
            self._ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself retries a dead address for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise InputError("write HOST:PORT, ray://HOST:PORT or auto")
        socket.create_connection((parts.hostname, parts.port), timeout=3).close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Ray cluster at {address}: {error}") from None


@contextlib.contextmanager
def open_executor(
    workers: int = 1, ray: str | None = None, cores: int = 1, isolated: bool = False
) -> Iterator[Executor]:
    """`isolated` puts even a single worker in a process of its own."""
    whole_number("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        if workers > 1:
            warnings.warn("workers has no effect with ray: the cluster's cores are all used", stacklevel=3)
        executor: Executor = RayExecutor(ray.strip(), cores)
    else:
        executor = ProcessExecutor(workers, cores) if workers > 1 or isolated else InlineExecutor()
    try:
        yield executor
    finally:
        executor.close()
