"""Seeded play through each public form, boiled down to numbers. `data/v1/traces.json` holds the release's."""

import itertools
import zlib
from functools import partial
from unittest import mock

import gymnasium
import numpy as np
from bots import Plain

import gin_agents
import gin_env

ID = "gin_env:OklahomaGin-v0"


class Summary:
    """Whole numbers and rewards must match exactly. Observations are projected, as they may round differently."""

    def __init__(self):
        self.exact, self.observed, self.random = 0, 0.0, np.random.default_rng(0)

    def add(self, observations, *exact):
        self.observed += float((np.asarray(observations, float) @ np.cos(np.arange(observations.shape[-1]))).sum())
        for each in exact:
            self.exact = zlib.crc32(np.asarray(each, float).__add__(0.0).tobytes(), self.exact)

    def choose(self, masks):
        """Mostly a legal action, and now and then any."""
        return (
            (masks + (self.random.random((*masks.shape[:-1], 1)) < 0.002)) * self.random.random(masks.shape)
        ).argmax(-1)

    def result(self):
        return [self.exact, self.observed]


def opponent_named(name):
    return Plain() if name == "plain" else gin_agents.load_player(name)


def vector(opponent, tables=256, **options):
    envs, summary = gymnasium.make_vec(ID, tables, opponent=opponent_named(opponent), **options), Summary()
    for seed in (3, None):
        _, info = envs.reset(seed=seed)
        for _ in range(150):
            observations, rewards, done, _, info = envs.step(summary.choose(info["action_mask"]))
            summary.add(observations, rewards, done, info["action_mask"], info["illegal_move"])
            summary.add(info.get("critic", np.zeros(1)))
    return summary.result()


def single(**options):
    env, summary = gymnasium.make(ID, **options), Summary()
    _, info = env.reset(seed=5)
    for _ in range(2000):
        observation, reward, done, _, info = env.step(summary.choose(info["action_mask"]))
        summary.add(observation, reward, done, info["action_mask"], info["illegal_move"])
        info = env.reset()[1] if done else info
    return summary.result()


def sb3(**options):
    env, summary = gin_agents.make_vec_env(64, seed=2, **options), Summary()
    env.reset()
    for _ in range(200):
        observations, rewards, done, infos = env.step(summary.choose(env.action_masks()))
        summary.add(observations, rewards, done, [info["episode"]["r"] for info in infos if "episode" in info])
    return summary.result()


def two_seats(**options):
    env, summary = gin_env.aec_env(**options), Summary()
    for seed in (1, None, None, None, None, None):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            seen, reward, done, _, _ = env.last()
            summary.add(seen["observation"], seen["action_mask"], reward, done, int(agent[-1]))
            env.step(None if done else summary.choose(seen["action_mask"]))
    return summary.result()


def arena(**options):
    """Without `expert`, whose near-ties in thousands of hands fall differently from one processor to another.

    The stored release numbered its pairings' deals in the order of play.
    """
    order = list(itertools.combinations(range(4), 2))
    with mock.patch("gin_agents.arena.tournament.first_deal", lambda meeting, field: order.index(meeting) << 40):
        results = gin_agents.evaluate(["greedy", Plain(), "random", "gin-hunter"], seed=7, **options)
    totals = [(pairing.tally.to_dict(), pairing.sample_hands) for pairing in results.pairings]
    return [zlib.crc32(repr(totals).encode()), 0.0]


TRACES = {
    "vector": partial(vector, "greedy", rules="standard"),
    "vector matches": partial(vector, "greedy", episode="match", rules={"knock_limit": 10, "winning_score": 60}),
    "vector wins": partial(vector, "random", episode="match", reward="win", seat="dealer", rules="club"),
    "vector lookahead": partial(vector, "expert", 32, observation="lookahead", episode="match", critic=True),
    "vector insight": partial(vector, "plain", 8, observation="insight", seat="non-dealer"),
    "single": partial(single, reward="win"),
    "single matches": partial(single, episode="match", opponent="gin-hunter"),
    "sb3": partial(sb3, rules="standard"),
    "two seats": partial(two_seats),
    "two seats, matches": partial(two_seats, episode="match", reward="win"),
    "arena hands": partial(arena, hands=1500),
    "arena matches": partial(arena, matches=60, rules="club"),
}
