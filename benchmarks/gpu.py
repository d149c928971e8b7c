"""Time training on a GPU, and on one of the same machine's cores:  python -m benchmarks.gpu [DEVICE]"""

import sys
import time
from typing import Any

import torch

import gin_agents
from gin_agents.models.compute import Compute, keep_freed_memory, torch_threads
from gin_agents.training.config import make_config
from gin_agents.training.session import Session

_SECONDS = 1.5
_RUNS: dict[str, dict[str, Any]] = {
    "`strong`": {},
    "`strong`, with a width of 256": {"network.width": 256},
    "`dqn`": {"algo": "dqn"},
    "`distill`, from the champion": {"algo": "distill", "teacher": "champion"},
}


def steps_a_second(settings: dict[str, Any]) -> float:
    """Time rollouts and updates, after one that warms up. Each device has its own default sizes."""
    config = make_config(settings)
    compute = Compute.choose(config.device, config.precision)
    session = Session(config, compute, {name: gin_agents.load_player(name) for name in config.players})

    def play_and_learn() -> None:
        session.prepare_rollout()
        session.learner.play()
        session.learn()
        torch.zeros(1, device=compute.device).item()  # which waits for a GPU to finish

    with torch_threads(config.threads):
        session.start()
        play_and_learn()
        steps_before = session.steps
        began = time.perf_counter()
        while (seconds := time.perf_counter() - began) < _SECONDS:
            play_and_learn()
    return (session.steps - steps_before) / seconds


def main(device: str = "cuda") -> None:
    keep_freed_memory()
    print(f"| Steps a second | One core | `{device}` | Ratio |")
    for name, settings in _RUNS.items():
        on_a_core = steps_a_second(settings)
        on_the_gpu = steps_a_second(settings | {"device": device})
        print(f"| {name} | {on_a_core:,.0f} | {on_the_gpu:,.0f} | {on_the_gpu / on_a_core:.1f}× |")


if __name__ == "__main__":
    main(*sys.argv[1:])
