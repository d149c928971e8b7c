"""`make bench`: speed beside the peers, alternating the two sides and quoting the median ratio."""

import itertools
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import gin_agents
from benchmarks import peers
from gin_env import Game

ENV = "gin_env:OklahomaGin-v0"
ROUNDS = 5
Rate = Callable[[float], float]


def env_decisions(tables: int | None, observation: str, seconds: float) -> float:
    """A random learner against `greedy`. Only the learner's decisions count; choosing them is left out of the time."""
    random, decisions, spent = np.random.default_rng(0), 0, 0.0
    env = (
        gymnasium.make_vec(ENV, tables, observation=observation)
        if tables
        else gymnasium.make(ENV, observation=observation)
    )
    (_, info), done = env.reset(seed=0), np.zeros(tables or (), bool)
    dice = itertools.cycle(random.integers(1, 128, (16, *info["action_mask"].shape), np.int8))
    while spent < seconds:
        actions = (info["action_mask"] * next(dice)).argmax(-1)
        decisions += int(np.sum(~done)) if tables else 1  # a finished table spends its step on a new deal
        began = time.perf_counter()
        _, _, done, _, info = env.step(actions)  # type: ignore[assignment]
        if not tables and done:
            _, info = env.reset()
        spent += time.perf_counter() - began
    return decisions / spent


def hands(player: str, count: int, seconds: float) -> float:
    loaded, played, began = gin_agents.load_player(player), 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        played += gin_agents.evaluate([loaded, "greedy"], hands=count, seed=played).pairings[0].hands
    return played / (time.perf_counter() - began)


def training(seconds: float, threads: int = 1) -> float:
    """The default recipe's rollouts and updates. Like the peer's figure, it leaves out validation and saving."""
    from gin_agents.models.compute import Compute, keep_freed_memory, torch_threads
    from gin_agents.training.runs.session import Session, fresh_network

    config = gin_agents.TrainConfig(threads=threads)
    keep_freed_memory()
    with torch_threads(config.threads):
        compute, opponents = (
            Compute.choose(config.device, config.precision),
            {"greedy": gin_agents.load_player("greedy")},
        )
        session = Session(config, fresh_network(config), compute, opponents)
        session.start()
        session.iterate()
        first, began = session.steps, time.perf_counter()
        while time.perf_counter() - began < seconds:
            session.iterate()
    return (session.steps - first) / (time.perf_counter() - began)


def report(name: str, figure: str, target: str, met: bool) -> None:
    print(f"{name:<46}{figure:<44}{target:<12}{'met' if met else 'MISSED'}", flush=True)


def compare(peer: Rate, seconds: float, *entries: tuple[str, Rate, int]) -> None:
    for _, ours, _ in entries:
        ours(0.01)
    rounds = [[peer(seconds), *(ours(seconds) for _, ours, _ in entries)] for _ in range(ROUNDS)]
    medians = np.median(rounds, axis=0)
    for column, (name, _, target) in enumerate(entries, 1):
        ratio = statistics.median(rates[column] / rates[0] for rates in rounds)
        report(name, f"{medians[column]:,.0f} vs {medians[0]:,.0f}: {ratio:,.1f}×", f"≥ {target}×", ratio >= target)


def in_new_process(code: str, **variables: str) -> tuple[float, float]:
    """(seconds, peak memory in MB). The peak is Linux's VmHWM, since `ru_maxrss` starts from the parent's size."""
    peak = "\nprint(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code + peak], env=os.environ | variables, capture_output=True, check=True
    )
    return time.perf_counter() - began, int(done.stdout.split()[-1]) / 1024


def start_up(scratch: str) -> None:
    code = f"import gymnasium; env = gymnasium.make({ENV!r}, observation='lookahead'); env.reset(); env.step(105)"
    cold, *warm = (in_new_process(code, NUMBA_CACHE_DIR=scratch)[0] for _ in range(4))
    report("first compilation, to a first step", f"{cold:.1f} s", "< 30 s", cold < 30)
    report("warm import and first step", f"{statistics.median(warm):.2f} s", "< 2 s", statistics.median(warm) < 2)


def sizes(scratch: str) -> None:
    code = "import gin_agents; gin_agents.evaluate(['greedy', 'greedy'], hands={})"
    (seconds, small), (_, large) = (in_new_process(code.format(count)) for count in (10**6, 10**7))
    report("one million greedy hands, start-up included", f"{seconds:.1f} s", "< 15 s", seconds < 15)
    report(
        "memory for ten million, against one million",
        f"{large:.0f} vs {small:.0f} MB",
        "the same",
        large < 1.02 * small,
    )
    for algo, limit in (("ppo", 2), ("dqn", 3)):
        _, peak = in_new_process(
            f"import gin_agents; gin_agents.train(algo={algo!r}, steps=300_000, out={scratch + '/' + algo!r})"
        )
        report(f"peak memory of {algo.upper()} training", f"{peak:,.0f} MB", f"< {limit} GB", peak < 1024 * limit)


def trained_bots(scratch: str) -> None:
    """The default network, from the run that `sizes` trained, and the champion with its larger one and `insight`."""
    bot = str(gin_agents.export(f"{scratch}/ppo", f"{scratch}/bot.onnx"))
    ours, champion = (statistics.median(hands(name, 4096, 1) for _ in range(3)) for name in (bot, "champion"))
    report(
        "a trained bot against greedy, hands/s", f"{ours:,.0f}; the champion {champion:,.0f}", "≥ 2,000", ours >= 2000
    )
    player, times = gin_agents.load_player("champion"), []
    for seed in range(10):
        game = Game(seed=seed)
        while not game.over:
            position, began = json.loads(json.dumps(game.position().to_dict())), time.perf_counter()
            move = player.move(position)
            times.append(1000 * (time.perf_counter() - began))
            game.play(move)
    report("champion.move(dict), median", f"{statistics.median(times):.2f} ms", "< 1 ms", statistics.median(times) < 1)


def two_workers() -> None:
    def seconds(workers: int) -> float:
        began = time.perf_counter()
        gin_agents.evaluate(
            [f"py:{Path(__file__).with_name('slow_bot.py')}:Slow", "greedy"], hands=256, workers=workers
        )
        return time.perf_counter() - began

    one, two = seconds(1), seconds(2)
    report(
        "a slow player, two workers against one",
        f"{two:.1f} vs {one:.1f} s: {one / two:.2f}×",
        "≥ 1.7×",
        one / two >= 1.7,
    )


def use_cores(cores: set[int]) -> None:
    """Affinity belongs to a thread, so set it for torch's too."""
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)


def main() -> None:
    cores = os.sched_getaffinity(0)
    print(f"{platform.machine()}, {len(cores)} cores, Python {platform.python_version()}. Ours vs the peer's:")
    # This row comes first because torch's thread pool counts the cores once, on import, and is slow if it saw one.
    # The peer keeps its one thread: a second slows it, and so does SubprocVecEnv.
    compare(peers.openspiel_training, 2, ("PPO training, two cores, steps/s", partial(training, threads=2), 10))
    use_cores({min(cores)})
    compare(
        peers.openspiel_decisions,
        0.7,
        ("1,024 tables, planes, decisions/s", partial(env_decisions, 1024, "planes"), 100),
        ("1,024 tables, lookahead, decisions/s", partial(env_decisions, 1024, "lookahead"), 15),
        ("single environment, planes, decisions/s", partial(env_decisions, None, "planes"), 2),
    )
    compare(
        peers.rlcard_decisions,
        0.4,
        ("1,024 tables, planes, against RLCard", partial(env_decisions, 1024, "planes"), 100),
    )
    compare(peers.openspiel_hands, 0.7, ("greedy against greedy, hands/s", partial(hands, "greedy", 50_000), 300))
    compare(peers.openspiel_training, 2, ("PPO training, one core, steps/s", training, 10))
    with tempfile.TemporaryDirectory() as scratch:
        start_up(scratch)
        sizes(scratch)
        trained_bots(scratch)
    use_cores(cores)
    two_workers()


if __name__ == "__main__":
    main()
