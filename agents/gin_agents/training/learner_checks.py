"""Try a plug-in learner as a run will use it, so that its mistakes show before any work."""

import copy
import dataclasses
import time

import torch

from gin_agents.loading.loader import load_player
from gin_agents.models.checkpoints import Checkpoint
from gin_agents.models.compute import CPU, torch_threads
from gin_agents.training.config import ALGORITHMS, SELF, TrainConfig
from gin_agents.training.session import Session

_ROLLOUTS = 2  # before a checkpoint, and after it
_WARM_UP_SECONDS = 20  # the longest that the trial waits for a first update


class _FlawError(Exception):
    pass


def check_learner(config: TrainConfig) -> None:
    """It is tried on the CPU, against itself and a baseline."""
    opponents = {SELF: 1.0, "greedy": 1.0} if config.tables > 1 else {SELF: 1.0}
    try:
        with torch_threads(1), torch.random.fork_rng(devices=[]):
            _try_out(dataclasses.replace(config, opponents=opponents))
    except _FlawError as flaw:
        raise ALGORITHMS.blame(config.algo, str(flaw)) from None
    except Exception as error:
        raise ALGORITHMS.blame(config.algo, error) from error


def _try_out(config: TrainConfig) -> None:
    unbroken = _new_session(config)
    unbroken.start()
    deadline = time.monotonic() + _WARM_UP_SECONDS
    _train(unbroken)
    while not unbroken.learner.updates and unbroken.progress < 1 and time.monotonic() < deadline:
        _train(unbroken)
    checkpoint = _checkpoint_of(unbroken)
    _train(unbroken)

    resumed = _new_session(config)
    resumed.restore(checkpoint)
    _train(resumed)
    for name, value in vars(unbroken.learner).items():  # a counter may show in the weights only much later
        if type(value) is int and getattr(resumed.learner, name, value) != value:
            raise _FlawError(f"loses self.{name} after a resume. Return it from state(), and take it back in restore()")
    theirs = _checkpoint_of(resumed).tensors
    if not all(name in theirs and _same(each, theirs[name]) for name, each in _checkpoint_of(unbroken).tensors.items()):
        raise _FlawError(
            "goes another way after a resume. Return whatever lasts between rollouts from state(), take it back in "
            "restore(), and draw random numbers from self.random or from torch"
        )


def _same(first: torch.Tensor, second: torch.Tensor) -> bool:
    return torch.equal(first.nan_to_num(), second.nan_to_num())


def _new_session(config: TrainConfig) -> Session:
    return Session(config, CPU, dict.fromkeys(config.players, load_player("greedy")))


def _train(session: Session) -> None:
    learner = session.learner
    for _ in range(_ROLLOUTS):
        steps = learner.steps
        updates = learner.updates
        weights = torch.nn.utils.parameters_to_vector(learner.network.parameters())
        session.prepare_rollout()
        learner.play()
        session.learn()
        if learner.steps == steps:
            raise _FlawError("played no step: play() must call self.step_env(actions)")
        has_changed = not _same(weights, torch.nn.utils.parameters_to_vector(learner.network.parameters()))
        if has_changed and learner.updates == updates:
            raise _FlawError("changed the network without self.optimizer_step(loss), so its workers would drift apart")


def _checkpoint_of(session: Session) -> Checkpoint:
    state = session.learner.state()
    if not isinstance(state, dict) or not all(isinstance(each, torch.Tensor) for each in state.values()):
        raise _FlawError("must return a dictionary of tensors from state(), as a checkpoint holds nothing else")
    checkpoint = session.checkpoint()
    tensors = {name: each.detach().clone() for name, each in checkpoint.tensors.items()}
    return Checkpoint(tensors, copy.deepcopy(checkpoint.metadata))
