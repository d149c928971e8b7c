"""A run in memory: its parts, how they start, and how they go into a checkpoint and come back."""

import dataclasses
from typing import Any, cast

import numpy as np
import torch

from gin_agents.models.checkpoints import Checkpoint, section, with_prefix
from gin_agents.models.compute import Compute
from gin_agents.models.networks import Bot, CandidateNetwork, Network, build_network
from gin_agents.players.base import Player, draw_noise
from gin_agents.training.algorithms.dqn import DQNLearner
from gin_agents.training.algorithms.league import League
from gin_agents.training.algorithms.learner import Learner
from gin_agents.training.algorithms.ppo import PPOLearner
from gin_agents.training.algorithms.tables import TrainingTables
from gin_agents.training.runs.config import TrainConfig, make_config
from gin_agents.training.runs.validation import Best
from gin_env.engine.baselines import GREEDY, baseline_actions
from gin_env.engine.episodes import HAND_OF_MATCH
from gin_env.engine.table import TRAINING_DEALS
from gin_env.envs.episodes import Seats
from gin_env.observations import get_encoding

_KNOCK_RELUCTANCE = 3.0  # knocking at once is a trap that PPO does not leave, so it starts out unlikely


def fresh_network(config: TrainConfig) -> Network:
    """Random weights, with inputs standardised on a little `greedy` play."""
    network = build_network(get_encoding(config.observation), config.network, config.seed)
    seats = Seats(
        ["greedy"],
        np.zeros(128, np.int64),
        config.rule_sets,
        span=HAND_OF_MATCH,
        observation=config.observation,
        family=TRAINING_DEALS,
    )
    seats.reset(0)
    random, actions, seen = np.random.default_rng(0), np.empty(seats.count, np.int64), []
    for _ in range(100):
        seen.append(seats.observe()[0])
        baseline_actions(GREEDY, seats.views.copy(), draw_noise(random, seats.count), actions)
        seats.step(actions)
        seats.restart_finished()
    network.calibrate(torch.from_numpy(np.concatenate(seen)))
    if config.algo == "ppo":
        network.lower_knock_scores(_KNOCK_RELUCTANCE)
    return network


def inherited_network(config: TrainConfig, parent: Network) -> Network:
    """`elder` itself, unless the config asks to move it from `lookahead` up to `insight`."""
    if isinstance(parent, CandidateNetwork) and (parent.encoding.name, config.observation) == ("lookahead", "insight"):
        child = cast(CandidateNetwork, fresh_network(dataclasses.replace(config, network=parent.config)))
        child.inherit(parent)
        return child
    return parent


class Session:
    def __init__(self, config: TrainConfig, network: Network, compute: Compute, named: dict[str, Player]) -> None:
        self.config = config
        self.bot = Bot(network.to(compute.device), config.algo)
        self.league = League(config, self.bot, compute, named)
        self.tables = TrainingTables(config, self.league)
        self.tables.seats.encoding = network.encoding  # a stored network keeps the version that it was trained on
        self.learner: Learner = (PPOLearner if config.algo == "ppo" else DQNLearner)(
            config, network, self.tables, compute
        )
        self.best = Best()
        self.seconds = 0.0

    @property
    def steps(self) -> int:
        return self.learner.num_timesteps

    @property
    def progress(self) -> float:
        return self.config.progress(self.steps, self.seconds)

    def start(self) -> None:
        self.tables.seats.reset(self.config.seed)

    def iterate(self) -> None:
        self.league.update(self.steps, self.learner.random)
        self.learner.progress = self.progress
        self.learner.iterate()

    def weights(self) -> Checkpoint:
        """Enough to play."""
        encoding = self.bot.network.encoding
        metadata: dict[str, Any] = {"observation": {"name": encoding.name, "version": encoding.version}}
        metadata |= {"config": self.config.to_dict(), "steps": self.steps, "seconds": self.seconds}
        return Checkpoint(with_prefix("network", self.bot.network.state_dict()), metadata)

    def checkpoint(self) -> Checkpoint:
        """Enough to go on as if never stopped."""
        weights, (pool, league) = self.weights(), self.league.state()
        games = {name: torch.from_numpy(array) for name, array in self.tables.seats.save_games().items()}
        tensors = weights.tensors | with_prefix("optimiser", self.learner.optimiser.state())
        tensors |= (
            with_prefix("learner", self.learner.state()) | with_prefix("pool", pool) | with_prefix("games", games)
        )
        metadata = {
            "league": league,
            "best": dataclasses.asdict(self.best),
            "random": self.learner.random.bit_generator.state,
        }
        return Checkpoint(tensors, weights.metadata | metadata)

    def restore(self, checkpoint: Checkpoint) -> None:
        """The network was built from the checkpoint; this brings back the rest."""
        tensors, metadata = checkpoint.tensors, checkpoint.metadata
        self.learner.optimiser.restore(section("optimiser", tensors))
        self.learner.restore(section("learner", tensors))
        self.learner.num_timesteps, self.seconds = metadata["steps"], metadata["seconds"]
        self.learner.random.bit_generator.state = metadata["random"]
        self.league.restore(section("pool", tensors), metadata["league"])
        self.tables.seats.restore_games({name: value.numpy() for name, value in section("games", tensors).items()})
        before = make_config(metadata["config"])
        if (before.panel, before.objective) == (self.config.panel, self.config.objective):
            self.best = Best(**metadata["best"])  # scores against another panel, or in other units, do not compare
