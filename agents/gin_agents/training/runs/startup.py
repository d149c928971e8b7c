"""Get a run under way on each of its workers."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch

from gin_agents.loading.loader import borrowed_player
from gin_agents.loading.packing import PackedPlayer, pack
from gin_agents.models.checkpoints import Checkpoint, read_first_sound
from gin_agents.models.compute import Compute, keep_freed_memory, torch_threads
from gin_agents.parallel.cluster import torchrun_size
from gin_agents.parallel.executors import available_cores
from gin_agents.parallel.group import WorkerGroup
from gin_agents.parallel.launching import lead_group
from gin_agents.training.config import TrainConfig, make_config
from gin_agents.training.league import tables_for
from gin_agents.training.loop import Trainer
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.saver import Saver
from gin_agents.training.session import Session
from gin_env.game.player import Player
from gin_env.io.errors import InputError, brief, option
from gin_env.io.plugins import pack_plugins, unpack_plugins
from gin_env.observations import WITH_CANDIDATES

_FIXED_ON_RESUME = ("algo", "seed", "tables", "rules", "observation", "network", "plugin_heads")
_NO_SUMMARY = (
    "prediction_weight has no effect: the network has no hidden layer for the auxiliary targets to train. "
    "If it has, return that layer's (batch, features) output after the scores and the values"
)


@dataclass(frozen=True)
class _Job:
    """This is all that a worker needs, as it may be on another machine."""

    settings: dict[str, Any]
    weights: Checkpoint | None
    resuming: bool
    players: dict[str, PackedPlayer]
    plugins: bytes


@contextlib.contextmanager
def open_trainer(
    folder: RunFolder, config: TrainConfig, local_names: Mapping[str, Any], ray: str | None = None, **options: Any
) -> Iterator[Trainer]:
    """Open the leading trainer, at the run's newest sound checkpoint, or at its start. `options` are `Trainer`'s."""
    Compute.choose(config.device, config.precision)
    config, weights, resuming = _starting_point(folder, config, local_names)
    if ray and config.workers == 1:
        raise InputError(
            f"{option('ray')} places the workers after the first, so {option('workers')} must be 2 or more"
        )
    if (size := torchrun_size()) > 1:
        config = dataclasses.replace(config, workers=size)
    elif not ray and config.workers > 1 and config.workers * config.threads > (cores := available_cores()):
        wanted = f"{config.workers} workers with {config.threads} thread(s) each"
        warnings.warn(f"{wanted} are more than the {cores} cores here, so they will slow each other", stacklevel=2)
    with contextlib.ExitStack() as stack:
        sources = {name: local_names.get(name, name) for name in config.players}
        named = {name: stack.enter_context(borrowed_player(source)) for name, source in sources.items()}
        for player, rules in itertools.product(named.values(), config.rule_sets):
            player.check_rules(rules)
        if config.algo == "compare" and named[config.teacher or ""].remembers:
            raise InputError("teacher: a player that remembers follows whole games, so it cannot play on from a copy")
        if not resuming:
            config = dataclasses.replace(config, tables=tables_for(config, named))
        group = stack.enter_context(lead_group(follow, config.workers, config.threads, ray))
        packed = {
            name: pack(player, with_files=bool(ray) or size > 1) for name, player in named.items() if group.size > 1
        }
        group.share(_Job(config.to_dict(), weights, resuming, packed, pack_plugins() if group.size > 1 else b""))
        session = stack.enter_context(_open_session(config, weights, resuming, named, group))
        del weights
        folder.write_config(config)
        if session.learner.heads and config.prediction_weight and not session.learner.heads.reach_the_network:
            warnings.warn(_NO_SUMMARY, stacklevel=2)
        yield Trainer(session, named, stack.enter_context(contextlib.closing(Saver(folder, session))), **options)


def follow(group: WorkerGroup) -> None:
    """This is the whole life of a worker other than the leader."""
    if (job := group.share(None)) is None:
        return
    unpack_plugins(job.plugins)
    with contextlib.ExitStack() as stack:
        named = {name: stack.enter_context(packed.open()) for name, packed in job.players.items()}
        session = stack.enter_context(_open_session(make_config(job.settings), job.weights, job.resuming, named, group))
        del job
        Trainer(session, named).run()


@contextlib.contextmanager
def _open_session(
    config: TrainConfig, weights: Checkpoint | None, resuming: bool, named: dict[str, Player], group: WorkerGroup
) -> Iterator[Session]:
    keep_freed_memory()
    stored = weights.metadata["observation"] if weights else {}
    with torch_threads(config.threads), torch.random.fork_rng(devices=[]):
        compute = Compute.choose(config.device, config.precision, group.rank)
        session = Session(
            config, compute, named, group, stored["version"] if stored.get("name") == config.observation else None
        )
        if weights and resuming:
            session.restore(weights)
        else:
            session.start(weights.bot() if weights else None)
        del weights
        yield session


def _starting_point(
    folder: RunFolder, config: TrainConfig, local_names: Mapping[str, Any]
) -> tuple[TrainConfig, Checkpoint | None, bool]:
    """Return (the config, with what `init` fixes filled in; the weights to start from; whether they are the
    run's own).
    """
    if stored := folder.checkpoints():
        checkpoint = read_first_sound(stored)
        _check_same_run(config, make_config(checkpoint.metadata["config"]))
        return config, checkpoint, True
    if folder.best.exists():
        raise InputError(
            f"{folder.path} has no checkpoints left to resume: start a new run from it with {option('init')}"
        )
    if not config.init:
        return config, None, False
    from gin_agents.models.weights import read_any_weights  # late, as it loads onnx

    parent = read_any_weights(local_names.get(config.init, config.init))
    return inheriting(config, parent), parent, False


def inheriting(config: TrainConfig, parent: Checkpoint) -> TrainConfig:
    """The parent's network and observation replace the config's, except to move up to a richer encoding."""
    network = parent.network_config
    observation = parent.metadata["observation"]["name"]
    if network.kind == "candidate" and {observation, config.observation} <= set(WITH_CANDIDATES):
        observation = max(observation, config.observation, key=WITH_CANDIDATES.index)
    usual = TrainConfig(version=config.version, init=config.init)
    if config.network not in (network, usual.network) or config.observation not in (observation, usual.observation):
        warnings.warn(
            f"init fixes the network and the observation, so they are {network} and {observation!r}", stacklevel=2
        )
    return dataclasses.replace(config, network=network, observation=observation)


def _check_same_run(config: TrainConfig, stored: TrainConfig) -> None:
    """Most settings may change on resume, but not those that give the stored state its shape."""
    for key in (*_FIXED_ON_RESUME, *(f"{config.algo}.{name}" for name in config.algorithm.fixed_on_resume)):
        section, _, name = key.partition(".")
        old, new = (each.to_dict()[section][name] if name else each.to_dict()[key] for each in (stored, config))
        if old != new:
            raise InputError(
                f"{key} cannot change when a run resumes (it is {brief(old)}): start a new run with {option('init')}"
            )
