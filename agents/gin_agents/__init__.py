"""Players, the arena and trainers. Each name is imported on first use, so playing never needs torch."""

import importlib
from typing import TYPE_CHECKING, Any

from gin_env import __version__ as __version__

if TYPE_CHECKING:
    from gin_agents.analysis.advice import Advice as Advice, Option as Option, advise as advise
    from gin_agents.analysis.estimates import Estimate as Estimate
    from gin_agents.analysis.examining import grade as grade
    from gin_agents.analysis.grading import Grade as Grade
    from gin_agents.analysis.reviewing import Disagreement as Disagreement, review as review
    from gin_agents.analysis.worlds import sample_worlds as sample_worlds
    from gin_agents.arena.report import write_report as write_report
    from gin_agents.arena.results import Pairing as Pairing, Results as Results, Style as Style
    from gin_agents.arena.tournament import evaluate as evaluate
    from gin_agents.exporting.bots import export as export
    from gin_agents.integrations.policies import CandidatePolicy as CandidatePolicy
    from gin_agents.integrations.vec_env import make_vec_env as make_vec_env
    from gin_agents.models.building import register_network as register_network
    from gin_agents.models.networks import NetworkOutput as NetworkOutput
    from gin_agents.players.external.text import text_player as text_player
    from gin_agents.players.loading import load_player as load_player
    from gin_agents.players.model import model_player as model_player
    from gin_agents.sweeps.runner import sweep as sweep
    from gin_agents.sweeps.summary import SweepResults as SweepResults
    from gin_agents.training.algorithms.rewards import (
        FinishedHands as FinishedHands,
        register_reward as register_reward,
    )
    from gin_agents.training.config import TrainConfig as TrainConfig
    from gin_agents.training.runs.launch import Run as Run, resume as resume, train as train
    from gin_env.game.player import Player as Player, PlayerError as PlayerError
    from gin_env.io.plugins import load_plugin as load_plugin

_NAMES = {
    "gin_agents.analysis.advice": ("Advice", "Option", "advise"),
    "gin_agents.analysis.estimates": ("Estimate",),
    "gin_agents.analysis.examining": ("grade",),
    "gin_agents.analysis.grading": ("Grade",),
    "gin_agents.analysis.reviewing": ("Disagreement", "review"),
    "gin_agents.analysis.worlds": ("sample_worlds",),
    "gin_agents.arena.report": ("write_report",),
    "gin_agents.arena.results": ("Pairing", "Results", "Style"),
    "gin_agents.arena.tournament": ("evaluate",),
    "gin_agents.exporting.bots": ("export",),
    "gin_agents.integrations.policies": ("CandidatePolicy",),
    "gin_agents.integrations.vec_env": ("make_vec_env",),
    "gin_agents.models.building": ("register_network",),
    "gin_agents.models.networks": ("NetworkOutput",),
    "gin_agents.players.external.text": ("text_player",),
    "gin_agents.players.loading": ("load_player",),
    "gin_agents.players.model": ("model_player",),
    "gin_agents.sweeps.runner": ("sweep",),
    "gin_agents.sweeps.summary": ("SweepResults",),
    "gin_agents.training.algorithms.rewards": ("FinishedHands", "register_reward"),
    "gin_agents.training.config": ("TrainConfig",),
    "gin_agents.training.runs.launch": ("Run", "resume", "train"),
    "gin_env.game.player": ("Player", "PlayerError"),
    "gin_env.io.plugins": ("load_plugin",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
