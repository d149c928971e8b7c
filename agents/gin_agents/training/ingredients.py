"""Fingerprint what a config only names: its players and its plug-ins."""

from collections.abc import Mapping

from gin_agents.loading.identity import identity_of
from gin_agents.models.config import BUILT_IN_NETWORKS
from gin_agents.training.config import ALGORITHMS, TrainConfig
from gin_agents.training.rewards import REWARDS
from gin_env.game.player import Player
from gin_env.io.fingerprints import fingerprint_of
from gin_env.observations.custom import definitions_of


def plugin_fingerprints(config: TrainConfig) -> dict[str, str]:
    """Return the fingerprint of each plug-in that the run uses, by its description."""
    fingerprints = {}
    if config.algo in ALGORITHMS.plugins:
        fingerprints[f"the algo {config.algo!r}"] = fingerprint_of(ALGORITHMS[config.algo])
    if config.objective in REWARDS.plugins:
        fingerprints[f"the reward {config.objective!r}"] = fingerprint_of(REWARDS[config.objective])
    if definitions := definitions_of(config.observation):
        fingerprints[f"the observation {config.observation!r}"] = fingerprint_of(definitions)
    if config.network.kind not in BUILT_IN_NETWORKS:
        from gin_agents.models.building import NETWORKS  # late, as it needs torch

        fingerprints[f"the network {config.network.kind!r}"] = fingerprint_of(NETWORKS[config.network.kind])
    return fingerprints


def validation_fingerprint(config: TrainConfig, players: Mapping[str, Player]) -> str | None:
    """Scores compare only where this is the same. It is None if a panel member's contents cannot be known."""
    panel = [identity_of(players[name]) for name in config.panel]
    if not all(member.is_whole for member in panel):
        return None
    fingerprints = [member.fingerprint for member in panel]
    return fingerprint_of(fingerprints, config.objective, config.sure_wins, plugin_fingerprints(config))
