"""From an empty cache, a second core compiles half of a run's kernels. The first loads torch and compiles the rest."""

import concurrent.futures
import contextlib
import importlib
import io

import numpy as np

from gin_agents.parallel.executors import ProcessExecutor, available_cores
from gin_agents.players.strangers import load_crowd
from gin_agents.training.config import TrainConfig
from gin_env import Simulator, get_encoding
from gin_env.kernels import VIEW
from gin_env.observations.layout import Compiled


def compile_on_two_cores(config: TrainConfig) -> None:
    """The two meet only in the cache. If the other process fails, this one compiles what it needs as usual."""
    parts = [get_encoding(name) for name in config.observation.split("+")]
    waiting = [part.name for part in parts if isinstance(part.write, Compiled) and part.write.awaits_compiling]
    if not waiting or available_cores() < 2 or config.init:  # with `init`, the encoding is not yet known
        return
    with contextlib.closing(ProcessExecutor(workers=1, cores=1, retries=0)) as executor:
        job = executor.submit(_compile_observations, waiting)
        importlib.import_module("torch")
        tables = Simulator(1, seed=0)
        tables.step(load_crowd().act(tables))
        concurrent.futures.wait([job])


def _compile_observations(encodings: list[str]) -> None:
    with contextlib.redirect_stderr(io.StringIO()):  # the first process already explains the pause
        for name in encodings:
            get_encoding(name).of_views(np.zeros(0, VIEW))
        tables = Simulator(1, seed=0)  # the other core has compiled the engine by now
        tables.critic_features()
        tables.draw_surprises()
        tables.action_masks(sure_wins=True)
