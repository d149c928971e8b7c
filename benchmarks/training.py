"""Measure training's steps a second, beside the peer's and the matrix rate: python -m benchmarks.training"""

import itertools
import tempfile
import time
from typing import Any

import numpy as np
from torch.utils.flop_counter import FlopCounterMode

import gin_agents
from benchmarks import matrix_rate, peers
from benchmarks.reporting import report
from gin_agents.models.compute import CPU
from gin_agents.training.session import Session
from gin_env.beliefs.network import NARROW

_ROUNDS = 3
_SECONDS = 5


def steps_a_second(recipe: str, workers: int = 1) -> float:
    """Time rollouts and updates. Like the peer's figure, it leaves out validation and saving."""
    marks: list[tuple[float, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        gin_agents.train(
            recipe,
            out=folder,
            workers=workers,
            minutes=_SECONDS / 60,
            validation={"hands": 4},
            on_status=lambda status: marks.append((time.perf_counter(), status)),
        )
    plain_iterations = [
        (after.steps - before.steps, ended - began)
        for (began, before), (ended, after) in itertools.pairwise(marks)
        if after.strength is before.strength  # each validation makes a new one
    ]
    steps, seconds = np.sum(plain_iterations, axis=0)
    return float(steps / seconds)


def megaflop_a_step() -> float:
    """Count the matrix products in a step of `strong`: the learner's, the optimiser's and the belief network's."""
    config = gin_agents.TrainConfig()
    session = Session(config, CPU, {name: gin_agents.load_player(name) for name in config.players})
    session.start()
    with FlopCounterMode(display=False) as counter:
        session.learner.play()
        session.learner.learn()
    return float(counter.get_total_flops() / session.steps + matrix_rate.belief_operations(NARROW)) / 1e6


def main() -> None:
    rounds = [
        (
            peers.openspiel_training(2),  # on one thread: a second slows it, and so does SubprocVecEnv
            matrix_rate.peak_megaflops(0.5),
            steps_a_second("exploit"),
            steps_a_second("strong"),
            steps_a_second("strong", workers=2),
        )
        for _ in range(_ROUNDS)
    ]
    peer, peak, exploit, strong, two_workers = np.array(rounds).T
    for name, ours, other, target in (
        ("training `exploit`, steps/s", exploit, peer, 10),
        ("training `strong`, steps/s", strong, peer, 7),
        ("training `strong` against torch.mm, MFLOP/s", strong * megaflop_a_step(), peak, 0.25),
        ("training `strong`, two workers against one", two_workers, strong, 1.7),
    ):
        ratio = float(np.median(ours / other))
        figure = f"{np.median(ours):,.0f} vs {np.median(other):,.0f}: {ratio:.2f}×"
        report(name, figure, f"≥ {target}×", ratio >= target)


if __name__ == "__main__":
    main()
