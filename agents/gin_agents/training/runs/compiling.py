"""From an empty cache, a second core compiles half of a run's kernels. The first loads torch and compiles the rest."""

import contextlib
import io
from collections.abc import Callable, Iterator

import numpy as np

from gin_agents.parallel.executors import ProcessExecutor, available_cores
from gin_agents.parallel.interrupts import first_done
from gin_agents.players.baselines import BaselinePlayer
from gin_agents.players.sampling import sample_actions
from gin_agents.players.strangers import load_crowd
from gin_agents.training.config import TrainConfig
from gin_env import Simulator, get_encoding
from gin_env.kernels import VIEW
from gin_env.observations.layout import Compiled


@contextlib.contextmanager
def compiling_on_two_cores(config: TrainConfig) -> Iterator[Callable[[], None]]:
    """Start the other core at once. Yields a function that does this core's half, and then waits for the other.

    The two meet only in the cache. If the other process fails, this one compiles what it needs as usual.
    """
    parts = [get_encoding(name) for name in config.observation.split("+")]
    waiting = [part.name for part in parts if isinstance(part.write, Compiled) and part.write.awaits_compiling]
    if not waiting or available_cores() < 2 or config.init:  # with `init`, the encoding is not yet known
        yield lambda: None
        return
    with contextlib.closing(ProcessExecutor(workers=1, cores=1, retries=0)) as executor:
        job = executor.submit(_compile_observations, waiting)

        def finish() -> None:
            _compile_play()
            first_done([job])
            executor.close()

        yield finish


def _compile_observations(encodings: list[str]) -> None:
    with contextlib.redirect_stderr(io.StringIO()):  # the first process already explains the pause
        for name in encodings:
            get_encoding(name).of_views(np.zeros(0, VIEW))
        tables = Simulator(1, seed=0)  # the other core has compiled the engine by now
        tables.critic_features()
        tables.draw_surprises()


def _compile_play() -> None:
    import gin_agents.training.loop  # noqa: F401  it loads torch

    tables = Simulator(1, seed=0)
    masks = tables.action_masks()
    sample_actions(np.zeros(masks.shape, np.float32), masks, np.zeros(1, np.int64))
    tables.action_masks(sure_wins=True)
    for player in (load_crowd(), BaselinePlayer("greedy")):
        tables.step(player.act(tables))
