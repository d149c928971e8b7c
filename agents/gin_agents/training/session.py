"""A session is a run in one worker's memory. Its parts start here, go into a checkpoint and come back."""

import dataclasses
import re
from typing import Any

import torch

from gin_agents.models.bot import Bot
from gin_agents.models.building import convert_scores, prepare
from gin_agents.models.checkpoints import Checkpoint, section, with_prefix
from gin_agents.models.compute import Compute
from gin_agents.models.config import BUILT_IN_NETWORKS
from gin_agents.models.networks import CandidateNetwork
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.parallel.group import ALONE, WorkerGroup
from gin_agents.players.model import evaluating
from gin_agents.training.algorithms import ALGORITHMS
from gin_agents.training.config import TrainConfig
from gin_agents.training.env import TrainingEnv
from gin_agents.training.ingredients import validation_fingerprint
from gin_agents.training.league import League
from gin_agents.training.learner import DivergenceError, Learner
from gin_agents.training.validation import Best
from gin_env import get_encoding
from gin_env.game.player import Player
from gin_env.observations.custom import definitions_of

_REPLAY = re.compile(r"(worker-\d+/)?learner/replay/")


def is_replay(name: str) -> bool:
    """Tell whether a checkpoint's tensor is one of those that only the newest keeps."""
    return bool(_REPLAY.match(name))


class Session:
    """Call `start` or `restore` before learning. A stored network keeps the `version` of its encoding."""

    def __init__(
        self,
        config: TrainConfig,
        compute: Compute,
        named: dict[str, Player],
        group: WorkerGroup = ALONE,
        version: int | None = None,
    ) -> None:
        self.config = config
        self.group = group
        encoding = get_encoding(config.observation, version)
        self.env = TrainingEnv(config, encoding, group.rank, pinned=compute.device.type == "cuda")
        self.learner: Learner = ALGORITHMS[config.algo](config, self.env, compute, group, named)
        self.bot = Bot(self.learner.network, encoding, self.learner.gives_q_values)
        self.league = League(config, self.bot, compute, named, self.learner.plays_both_seats)
        self.best = Best()
        self.best_needs_measuring = False  # its score is from another panel, or in other units
        self._validation_fingerprint = validation_fingerprint(config, named)
        self._uses_plugins = config.network.kind not in BUILT_IN_NETWORKS or bool(definitions_of(config.observation))
        self.seconds = 0.0

    @property
    def steps(self) -> int:
        return self.learner.steps

    @property
    def progress(self) -> float:
        return self.config.progress(self.steps, self.seconds)

    def start(self, parent: Bot | None = None) -> None:
        """Start from random weights, or from those of a parent that reads this encoding or a part of it."""
        network = self.bot.network
        encoding = self.bot.encoding
        if parent and parent.encoding.name == encoding.name:
            network.load_state_dict(parent.network.state_dict())
        else:
            prepare(network, encoding, self.config.rule_sets, for_policy=not self.learner.gives_q_values)
            if parent and isinstance(network, CandidateNetwork) and isinstance(parent.network, CandidateNetwork):
                network.inherit(parent.network)
        if parent and parent.gives_q_values != self.bot.gives_q_values:
            convert_scores(network, to_q_values=self.bot.gives_q_values)
        # Workers on different processors would round the first weights differently.
        network.load_state_dict(self.group.share({name: value.cpu() for name, value in network.state_dict().items()}))
        if heads := self.learner.heads:
            heads.load_state_dict(self.group.share({name: value.cpu() for name, value in heads.state_dict().items()}))
        for extra in self.learner.extra_networks.values():
            extra.load_state_dict(network.state_dict())
        self.league.update(self.steps, self.learner.random)
        self.env.start(self.league)

    def prepare_rollout(self) -> None:
        self.learner.progress = self.progress
        self.league.update(self.steps, self.learner.random)
        # For a plug-in's dropout, so that a resumed run draws what an unbroken one would.
        torch.default_generator.manual_seed(hash((self.config.seed, self.steps, self.group.rank)))

    def learn(self) -> None:
        self.learner.network.train()
        self.learner.learn()
        self.learner.network.eval()

    @torch.no_grad()
    def check_finite(self) -> None:
        """An update's damage shows only in the next one's loss, which is too late for a checkpoint between them."""
        with evaluating(self.learner.network):
            output = self.learner.forward(self.learner.compute.tensor(self.env.inputs.observations))
        is_finite = all(part is None or bool(part.isfinite().all()) for part in output)
        if not all(self.group.gather(is_finite)):
            raise DivergenceError("the network's outputs became NaN or infinite; a lower learning_rate may help")

    def weights(self) -> Checkpoint:
        """Return what it takes to play."""
        encoding = self.bot.encoding
        metadata: dict[str, Any] = {"observation": {"name": encoding.name, "version": encoding.version}}
        metadata |= {"config": self.config.to_dict(), "steps": self.steps, "seconds": self.seconds}
        metadata |= self.learner.describe_weights() | {"q_values": self.bot.gives_q_values}
        if self._uses_plugins:
            metadata["probe"] = TorchPlayer("probe", self.bot, Compute(self.learner.compute.device)).steady_probe()
        return Checkpoint(with_prefix("network", self.bot.network.state_dict()), metadata)

    def checkpoint(self) -> Checkpoint:
        """Return what it takes to go on as if never stopped.

        Worker 0's own state is at the top, and the others' under `worker-N`.
        """
        weights = self.weights()
        tensors = weights.tensors | with_prefix("optimiser", self.learner.optimizer.state())
        metadata = weights.metadata
        tensors |= with_prefix("heads", self.learner.heads.state_dict()) if self.learner.heads else {}
        for rank, (own_tensors, own_metadata) in enumerate(self.group.collect(self._own_state())):
            tensors |= with_prefix(f"worker-{rank}", own_tensors) if rank else own_tensors
            metadata |= {f"worker-{rank}": own_metadata} if rank else own_metadata
        metadata |= {"best": dataclasses.asdict(self.best), "validated_against": self._validation_fingerprint}
        return Checkpoint(tensors, metadata)

    def _own_state(self) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
        pool, league = self.league.state()
        games = {name: torch.from_numpy(array) for name, array in self.env.simulator.save_games().items()}
        tensors = with_prefix("learner", self.learner.state()) | with_prefix("pool", pool) | with_prefix("games", games)
        for name, network in self.learner.extra_networks.items():
            tensors |= network.state_dict(prefix=f"learner/{name}/network.")
        metadata = {
            "league": league,
            "updates": self.learner.updates,
            "random": self.learner.random.bit_generator.state,
        }
        return {name: value.cpu() for name, value in tensors.items()}, metadata

    def restore(self, checkpoint: Checkpoint) -> None:
        """A worker that the run did not have before takes the leader's league and networks, and starts new games."""
        tensors = checkpoint.tensors
        metadata = checkpoint.metadata
        own = f"worker-{self.group.rank}"
        checkpoint.load_into(self.bot.network)
        if self.learner.heads:
            self.learner.heads.load_state_dict(section("heads", tensors))
        self.learner.optimizer.restore(section("optimiser", tensors))
        self.learner.steps = metadata["steps"]
        self.seconds = metadata["seconds"]
        self.best = Best(**metadata["best"])
        is_same = self._validation_fingerprint and self._validation_fingerprint == metadata.get("validated_against")
        self.best_needs_measuring = self.best.steps is not None and not is_same
        if own in metadata:
            tensors = section(own, tensors)
            metadata = metadata[own]
        self.league.restore(section("pool", tensors), metadata["league"])
        self.learner.updates = metadata.get("updates", 0)
        if self.group.leads or own in checkpoint.metadata:
            self._restore_learner(section("learner", tensors))
            self.learner.random.bit_generator.state = metadata["random"]
            self.env.simulator.restore_games({name: each.numpy() for name, each in section("games", tensors).items()})
        else:
            self._restore_learner(section("learner", {name: tensors[name] for name in tensors if not is_replay(name)}))
            self.env.simulator.reset(seed=self.config.seed + self.steps)
        self.env.start(self.league)

    def _restore_learner(self, state: dict[str, torch.Tensor]) -> None:
        for name, network in self.learner.extra_networks.items():
            network.load_state_dict({key: state.pop(f"{name}/network.{key}") for key in network.state_dict()})
        self.learner.restore(state)
