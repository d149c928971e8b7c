import pytest
from helpers import TINY

import gin_agents


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A very short finished run of each algorithm. Copy one before changing it."""
    folder = tmp_path_factory.mktemp("runs")
    return {algo: gin_agents.train(TINY, algo=algo, steps=1024, out=folder / algo).folder for algo in ("ppo", "dqn")}


@pytest.fixture
def cli(capsys):
    """Runs `okgin` in this process, which is much quicker than a new one, and returns (status, output, errors)."""
    import signal
    import warnings

    from gin_agents.cli import main

    def run(*arguments):
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        with pytest.raises(SystemExit) as exit_, warnings.catch_warnings():
            main(list(map(str, arguments)))
        for number, handler in handlers.items():
            signal.signal(number, handler)
        return (exit_.value.code or 0, *capsys.readouterr())

    return run
