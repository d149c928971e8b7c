"""`make bench` measures speed beside the peers, alternating the two sides and quoting the median ratio."""

import itertools
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import gin_agents
from benchmarks import matrix_rate, peers, training
from benchmarks.reporting import compare, report, use_cores
from gin_env import Game, Simulator

ENV = "gin_env:OklahomaGin-v0"


def env_decisions(tables: int | None, observation: str, seconds: float) -> float:
    """Time a random learner against `greedy`.

    Only the learner's decisions count; choosing them is left out of the time.
    """
    random = np.random.default_rng(0)
    decisions = 0
    spent = 0.0
    env = (
        gymnasium.make_vec(ENV, tables, observation=observation)
        if tables
        else gymnasium.make(ENV, observation=observation)
    )
    (_, info) = env.reset(seed=0)
    done = np.zeros(tables or (), bool)
    weights = itertools.cycle(random.integers(1, 128, (16, *info["action_mask"].shape), np.int8))
    while spent < seconds:
        actions = (info["action_mask"] * next(weights)).argmax(-1)
        decisions += int(np.sum(~done)) if tables else 1  # a finished table spends its step on a new deal
        began = time.perf_counter()
        _, _, done, _, info = env.step(actions)  # type: ignore[assignment]
        if not tables and done:
            _, info = env.reset()
        spent += time.perf_counter() - began
    return decisions / spent


def hands(player: str, count: int, seconds: float) -> float:
    loaded = gin_agents.load_player(player)
    played = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        played += gin_agents.evaluate([loaded, "greedy"], hands=count, seed=played).pairings[0].hands
    return played / (time.perf_counter() - began)


def simulator_decisions(tables: int, observation: str, threads: int, seconds: float) -> float:
    """Both seats play at random, with an observation and a mask for each decision. Choosing is left out of the time."""
    simulator = Simulator(tables, seed=0, threads=threads)
    decisions = 0
    spent = 0.0
    weights = itertools.cycle(np.random.default_rng(0).integers(1, 128, (16, tables, 107), np.int8))
    masks = simulator.action_masks()
    while spent < seconds:
        actions = (masks * next(weights)).argmax(-1)
        began = time.perf_counter()
        simulator.step(actions)
        simulator.reset(simulator.done)
        simulator.observe(observation)
        masks = simulator.action_masks()
        decisions += tables
        spent += time.perf_counter() - began
    return decisions / spent


def redeals(seconds: float) -> float:
    """Time one game, twelve moves in, cloned to 1,024 tables that are each dealt afresh."""
    game = Simulator(1, seed=0)
    rows = np.zeros(1024, int)
    done = 0
    began = time.perf_counter()
    for _ in range(peers.MOVES_BEFORE_REDEAL):
        game.step(game.action_masks().argmax(1))
    while time.perf_counter() - began < seconds:
        game.clone(rows).redeal(done)
        done += len(rows)
    return done / (time.perf_counter() - began)


def in_new_process(code: str, **variables: str) -> tuple[float, float]:
    """Return (seconds, peak memory in MB).

    The peak is Linux's VmHWM, since `ru_maxrss` starts from the parent's size.
    """
    peak = "\nprint(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", code + peak], env=os.environ | variables, capture_output=True, check=True
    )
    return time.perf_counter() - began, int(done.stdout.split()[-1]) / 1024


def start_up(scratch: str, cores: set[int]) -> None:
    code = f"import gymnasium; env = gymnasium.make({ENV!r}, observation='lookahead'); env.reset(); env.step(105)"
    cold, *warm = (in_new_process(code, NUMBA_CACHE_DIR=scratch)[0] for _ in range(4))
    report("first compilation, to a first step", f"{cold:.1f} s", "< 30 s", cold < 30)
    code = "import gin_agents, gin_env; gin_agents.load_player('champion').move(gin_env.Game().position())"
    cold, _ = in_new_process(code, NUMBA_CACHE_DIR=f"{scratch}/champion")
    report("first compilation, to the champion's move", f"{cold:.1f} s", "< 30 s", cold < 30)
    code = f"import gin_agents; gin_agents.train(steps=1, out={scratch + '/first'!r})"
    use_cores(cores)
    cold, _ = in_new_process(code, NUMBA_CACHE_DIR=f"{scratch}/training")
    use_cores({min(cores)})
    report("first compilation, to a run's end, two cores", f"{cold:.1f} s", "< 25 s", cold < 25)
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
    for algo, limit in (("ppo", 1), ("dqn", 1)):
        _, peak = in_new_process(
            f"import gin_agents; gin_agents.train(algo={algo!r}, steps=300_000, out={scratch + '/' + algo!r})"
        )
        report(f"peak memory of {algo.upper()} training", f"{peak:,.0f} MB", f"< {limit} GB", peak < 1024 * limit)


def trained_bots(scratch: str) -> None:
    """Time the default network, from the run that `sizes` trained, and the champion."""
    bot = str(gin_agents.export(f"{scratch}/ppo", f"{scratch}/bot.onnx"))
    ours, champion = (statistics.median(hands(name, 4096, 1) for _ in range(3)) for name in (bot, "champion"))
    report(
        "a trained bot against greedy, hands/s", f"{ours:,.0f}; the champion {champion:,.0f}", "≥ 2,000", ours >= 2000
    )
    player = gin_agents.load_player("champion")
    times = []
    for seed in range(10):
        game = Game(seed=seed)
        while not game.over:
            position = json.loads(json.dumps(game.position().to_dict()))
            began = time.perf_counter()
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

    one = seconds(1)
    two = seconds(2)
    report(
        "a slow player, two workers against one",
        f"{two:.1f} vs {one:.1f} s: {one / two:.2f}×",
        "≥ 1.7×",
        one / two >= 1.7,
    )


def on_two_cores() -> None:
    """These come first because torch's thread pool counts the cores once, on import, and is slow if it saw one."""
    training.main()
    for observation, least in (("lookahead", 1.6), ("glimpse", 1.7)):
        one_thread, two_threads = (partial(simulator_decisions, 4096, observation, threads) for threads in (1, 2))
        compare(one_thread, 0.7, (f"4,096 tables, {observation}, two threads vs one", two_threads, least))
    two_workers()


def advice() -> None:
    champion = gin_agents.load_player("champion")
    game = Game(seed=0)
    seconds = list[float]()
    while len(seconds) < 13:
        began = time.perf_counter()
        game.play(gin_agents.advise(champion, game.position(), worlds=256).move)
        seconds.append(time.perf_counter() - began)
    figure = f"{statistics.median(seconds[1:]):.1f} s; at most {max(seconds[1:]):.1f} s"
    report("advice on 256 worlds, median", figure, "< 3 s", max(seconds[1:]) < 3)


def review() -> None:
    champion = gin_agents.load_player("champion")
    expert = gin_agents.load_player("expert")
    game = Game(seed=0)
    while not game.over:
        game.play((expert, champion)[game.to_move].move(game.position()))
    began = time.perf_counter()
    decisions, _ = gin_agents.review(champion, game.records(), seat=0, worlds=256)
    seconds = time.perf_counter() - began
    figure = f"{seconds:.0f} s for {decisions} decisions in {len(game.records())} hands"
    report("review of one seat's match on 256 worlds", figure, "< 120 s", seconds < 120)


def main() -> None:
    cores = getattr(os, "sched_getaffinity")(0)  # noqa: B009  only Linux has it
    print(f"{platform.machine()}, {len(cores)} cores, Python {platform.python_version()}. Ours vs the peer's:")
    on_two_cores()
    use_cores({min(cores)})
    compare(peers.openspiel_redeals, 0.4, ("clone and redeal, games/s", redeals, 50))
    compare(
        peers.openspiel_decisions,
        0.7,
        ("simulator, 1,024 tables, planes, decisions/s", partial(simulator_decisions, 1024, "planes", 1), 150),
        ("1,024 tables, planes, decisions/s", partial(env_decisions, 1024, "planes"), 100),
        ("1,024 tables, lookahead, decisions/s", partial(env_decisions, 1024, "lookahead"), 15),
        ("simulator, 1,024 tables, history, decisions/s", partial(simulator_decisions, 1024, "history", 1), 75),
        ("1,024 tables, glimpse, decisions/s", partial(env_decisions, 1024, "glimpse"), 2),
        ("1,024 tables, foresight, decisions/s", partial(env_decisions, 1024, "foresight"), 1),
        ("single environment, planes, decisions/s", partial(env_decisions, None, "planes"), 2),
    )
    compare(
        peers.rlcard_decisions,
        0.4,
        ("1,024 tables, planes, against RLCard", partial(env_decisions, 1024, "planes"), 100),
    )
    compare(
        peers.openspiel_hands,
        0.7,
        ("greedy against greedy, hands/s", partial(hands, "greedy", 50_000), 300),
        ("the champion against greedy, hands/s", partial(hands, "champion", 1024), 3),
    )
    compare(
        matrix_rate.peak_megaflops, 0.3, ("belief network against torch.mm, MFLOP/s", matrix_rate.belief_megaflops, 0.6)
    )
    with tempfile.TemporaryDirectory() as scratch:
        start_up(scratch, cores)
        sizes(scratch)
        trained_bots(scratch)
    advice()
    review()


if __name__ == "__main__":
    main()
