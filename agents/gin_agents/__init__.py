"""Players, the arena and trainers. Each name is imported on first use, so playing never needs torch."""

import importlib
from typing import TYPE_CHECKING, Any

from gin_env import __version__ as __version__

if TYPE_CHECKING:
    from gin_agents.arena.report import write_report
    from gin_agents.arena.results import Results
    from gin_agents.arena.tournament import evaluate
    from gin_agents.distributed.sweeps.runner import sweep
    from gin_agents.exporting.bots import export
    from gin_agents.integrations.policies import CandidatePolicy
    from gin_agents.integrations.vec_env import make_vec_env
    from gin_agents.models.building import register_network
    from gin_agents.players.base import Player, PlayerError
    from gin_agents.players.loading import load_player
    from gin_agents.players.model import model_player
    from gin_agents.plugins import load_plugin
    from gin_agents.search.advice import advise
    from gin_agents.search.reviewing import review
    from gin_agents.search.worlds import sample_worlds
    from gin_agents.training.algorithms.rewards import register_reward
    from gin_agents.training.config import TrainConfig
    from gin_agents.training.runs.launch import resume, train

__all__ = [
    "CandidatePolicy",
    "Player",
    "PlayerError",
    "Results",
    "TrainConfig",
    "advise",
    "evaluate",
    "export",
    "load_player",
    "load_plugin",
    "make_vec_env",
    "model_player",
    "register_network",
    "register_reward",
    "resume",
    "review",
    "sample_worlds",
    "sweep",
    "train",
    "write_report",
]

_HOMES = {
    "CandidatePolicy": "integrations.policies",
    "Player": "players.base",
    "PlayerError": "players.base",
    "Results": "arena.results",
    "TrainConfig": "training.config",
    "advise": "search.advice",
    "evaluate": "arena.tournament",
    "export": "exporting.bots",
    "load_player": "players.loading",
    "load_plugin": "plugins",
    "make_vec_env": "integrations.vec_env",
    "model_player": "players.model",
    "register_network": "models.building",
    "register_reward": "training.algorithms.rewards",
    "resume": "training.runs.launch",
    "review": "search.reviewing",
    "sample_worlds": "search.worlds",
    "sweep": "distributed.sweeps.runner",
    "train": "training.runs.launch",
    "write_report": "arena.report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
