"""These checks on a config need more than its own values. They come before anything is written."""

import contextlib
import dataclasses
import functools
import warnings
from collections.abc import Iterator
from importlib import metadata

from packaging.requirements import Requirement

from gin_agents.models.config import BUILT_IN_NETWORKS
from gin_agents.training.config import BUILT_IN_ALGORITHMS, POOL, LeagueConfig, TrainConfig, make_config
from gin_agents.training.rewards import check_reward
from gin_env.io.errors import InputError
from gin_env.observations import ENCODINGS, get_encoding

_TRAINING_LIBRARIES = ("numba", "numpy", "torch")


def check_config(config: TrainConfig) -> None:
    """Try its plug-ins out, and warn of each setting that will have no effect."""
    _check_libraries()
    check_reward(config.objective, config.rule_sets[0])
    is_plugin = config.network.kind not in BUILT_IN_NETWORKS
    if is_plugin or config.network.options or config.observation not in ENCODINGS.keys() - ENCODINGS.plugins:
        from gin_agents.models.plugin_checks import check_network  # late, as it needs torch

        check_network(get_encoding(config.observation), config.network, extras=config.plugin_heads)
    if config.algo not in BUILT_IN_ALGORITHMS:
        from gin_agents.training.learner_checks import check_learner

        check_learner(config)
    for reason in [*_idle_sections(config), *(_idle_for_plugin(config) if is_plugin else ())]:
        warnings.warn(reason, stacklevel=3)


@functools.cache
def _check_libraries() -> None:
    """Installing another package may have replaced one of ours with a version that cannot work."""
    with contextlib.suppress(metadata.PackageNotFoundError):  # a copy of the code may be run without installing it
        for need in map(Requirement, metadata.requires("oklahoma-gin") or ()):
            if need.name in _TRAINING_LIBRARIES:
                installed = metadata.version(need.name)
                if not need.specifier.contains(installed, prereleases=True):
                    raise InputError(f"training needs {need}, but {installed} is installed")


def _idle_sections(config: TrainConfig) -> Iterator[str]:
    defaults = make_config({"version": config.version})
    for algo in config.plugin_sections.keys() - {config.algo}:
        yield f"with algo {config.algo}, the settings of {algo} have no effect"
    for algo in set(BUILT_IN_ALGORITHMS) - {config.algo}:
        usual = dataclasses.asdict(getattr(defaults, algo))
        if changed := [f"{algo}.{key}" for key, value in vars(getattr(config, algo)).items() if value != usual[key]]:
            yield f"with algo {config.algo}, these have no effect: {', '.join(changed)}"
    if config.league != LeagueConfig() and not config.opponents.get(POOL):
        yield "the league settings have no effect unless pool is among the opponents"


def _idle_for_plugin(config: TrainConfig) -> Iterator[str]:
    from gin_agents.models.building import is_sized

    network = config.network
    usual = TrainConfig(version=config.version).network
    if not is_sized(network.kind) and (network.width, network.depth) != (usual.width, usual.depth):
        yield (
            f"network.width and network.depth have no effect on {network.kind!r}: "
            "set network.options, or register it with sized=True"
        )
    if not config.plugin_heads:
        yield f"with plugin_heads false, ppo.hidden_critic and prediction_weight have no effect on {network.kind!r}"
