"""Players, the arena and trainers. Each name is imported on first use, so playing never needs torch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gin_agents.arena.report import write_report
    from gin_agents.arena.results import Results
    from gin_agents.arena.tournament import evaluate
    from gin_agents.coach import advise, review
    from gin_agents.players.base import Player, PlayerError
    from gin_agents.players.loading import load_player
    from gin_agents.sweeps.runner import sweep
    from gin_agents.training.config import TrainConfig
    from gin_agents.training.export import export
    from gin_agents.training.runs import resume, train
    from gin_agents.training.vec_env import make_vec_env

__all__ = [
    "Player",
    "PlayerError",
    "Results",
    "TrainConfig",
    "advise",
    "evaluate",
    "export",
    "load_player",
    "make_vec_env",
    "resume",
    "review",
    "sweep",
    "train",
    "write_report",
]

_HOMES = {
    "Player": "players.base",
    "PlayerError": "players.base",
    "Results": "arena.results",
    "TrainConfig": "training.config",
    "advise": "coach",
    "evaluate": "arena.tournament",
    "export": "training.export",
    "load_player": "players.loading",
    "make_vec_env": "training.vec_env",
    "resume": "training.runs",
    "review": "coach",
    "sweep": "sweeps.runner",
    "train": "training.runs",
    "write_report": "arena.report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
