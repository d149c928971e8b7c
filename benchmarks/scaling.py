"""An estimate of a training step's cost on many workers:  python -m benchmarks.scaling [CONFIG]

It measures one worker's computing, and the averaging of gradients between two local workers. A ring all-reduce over N
workers then takes 2(N - 1) messages in turn, and sends 2(N - 1)/N of the gradients from each.
"""

import sys
import tempfile
import time
from functools import partial

import torch

import gin_agents
from gin_agents.models.weights import read_weights
from gin_agents.parallel.group import WorkerGroup
from gin_agents.parallel.launching import lead_group

LATENCY, BANDWIDTH = 50e-6, 1.25e9  # assumed for the network: seconds a message, and bytes a second
_TRIES = 500


def averaging_seconds(size: int, group: WorkerGroup) -> float:
    gradients = [torch.zeros(size)]
    group.average(gradients)
    began = time.perf_counter()
    for _ in range(_TRIES):
        group.average(gradients)
    return (time.perf_counter() - began) / _TRIES


def main(config: str = "configs/strong.toml") -> None:
    speeds: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        settings = {"minutes": 0.25, "out": folder, "validation.hands": 4, "workers": 1}
        run = gin_agents.train(config, on_status=lambda status: speeds.append(status.steps_per_second), **settings)  # type: ignore[arg-type]
        checkpoint = read_weights(run.folder)
    size, batch = (
        sum(each.numel() for each in checkpoint.bot().parameters()),
        checkpoint.metadata["config"]["ppo"]["batch_size"],
    )
    with lead_group(partial(averaging_seconds, size), 2, 1, None) as group:  # type: ignore[arg-type]
        local = averaging_seconds(size, group)
    computing = batch / speeds[-1]
    print(f"An update of {batch:,} steps computes for {1000 * computing:.0f} ms.")
    print(f"Its {4 * size / 1000:.0f} kB of gradients average in {1000 * local:.2f} ms.")
    for workers in (8, 64, 512):
        traffic = local + 2 * (workers - 1) * (LATENCY + 4 * size / workers / BANDWIDTH)
        step, efficiency = (computing + traffic) / batch / workers, computing / (computing + traffic)
        print(f"| {workers} | {1000 * traffic:.1f} ms | {1e6 * step:.2f} µs | {efficiency:.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
