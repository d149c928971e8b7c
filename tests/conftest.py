import os
import signal
import subprocess
import sys
import warnings

import pytest
from helpers import OKGIN, TINY
from processes import IN_A_TERMINAL, kill_with_family

import gin_agents

os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads would spin against the other test processes


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if all(sys.platform in mark.args for mark in item.iter_markers("only_on"))]


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A very short finished run of each algorithm. Copy one before changing it."""
    folder = tmp_path_factory.mktemp("runs")
    return {algo: gin_agents.train(TINY, algo=algo, steps=1024, out=folder / algo).folder for algo in ("ppo", "dqn")}


@pytest.fixture(scope="session")
def module(tmp_path_factory):
    """The champion as WebAssembly, with okgin.mjs beside it."""
    return gin_agents.export("champion", tmp_path_factory.mktemp("web") / "bot.wasm")


@pytest.fixture(scope="session")
def champion():
    return gin_agents.load_player("champion")


@pytest.fixture
def cli(capsys):
    """Runs `okgin` in this process, which is much quicker than a new one, and returns (status, output, errors)."""
    from gin_agents.cli import main

    def run(*arguments):
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        with pytest.raises(SystemExit) as exit_, warnings.catch_warnings():
            main(list(map(str, arguments)))
        for number, handler in handlers.items():
            signal.signal(number, handler)
        return (exit_.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def start_okgin():
    """Starts `okgin` as a terminal would, in a process group that hears Ctrl-C, and kills what a test leaves of it."""
    # Tests run in the background ignore SIGINT, and their children would inherit that. They do not inherit a handler.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = []

    def start(*arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([OKGIN, *map(str, arguments)], text=True, **IN_A_TERMINAL, **pipes))
        return started[-1]

    yield start
    signal.signal(signal.SIGINT, usual)
    for process in started:
        with process:
            if process.poll() is None:
                kill_with_family(process)
