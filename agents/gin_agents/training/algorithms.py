"""Register learners. The built-in ones come in by the same door as a user's."""

import inspect
from collections.abc import Callable
from typing import TypeVar

from gin_agents.training.compare import CompareLearner
from gin_agents.training.config import ALGORITHMS, BUILT_IN_ALGORITHMS, TrainConfig, plain_section
from gin_agents.training.distill import DistillLearner
from gin_agents.training.dqn import DQNLearner
from gin_agents.training.learner import Learner
from gin_agents.training.ppo import PPOLearner
from gin_env.io.errors import InputError
from gin_env.io.registry import origin

Kind = TypeVar("Kind", bound=type[Learner])


def register_algorithm(name: str) -> Callable[[Kind], Kind]:
    """Register a subclass of `Learner` as `algo = name`. Its `Settings` become the config's section of that name."""

    def register(learner: Kind) -> Kind:
        caller = inspect.stack(context=0)[1]
        where = f"{caller.filename}, line {caller.lineno}" if inspect.isclass(learner) else origin(learner)
        if not (inspect.isclass(learner) and issubclass(learner, Learner)):
            raise InputError(f"{where}: an algo must be a subclass of gin_agents.Learner")
        if missing := sorted(learner.__abstractmethods__):
            raise InputError(f"{where}: the algo {name!r} must define {' and '.join(missing)}")
        is_built_in = name in BUILT_IN_ALGORITHMS and name not in ALGORITHMS
        if not is_built_in:
            _check_section(name, learner, where)
        ALGORITHMS.add(name, learner, where, is_built_in)
        return learner

    return register


def _check_section(name: str, learner: type[Learner], where: str) -> None:
    key = str(name).strip().lower()
    if "." in key or key.replace("-", "_") in TrainConfig.__dataclass_fields__:
        raise InputError(f"{where}: the algo's name {name!r} is in use in the config, or has a dot in it")
    try:
        plain_section(learner, {})
    except Exception as error:  # pydantic and dataclasses each refuse in ways of their own
        raise InputError(f"{where}: Settings must be a class of plain defaults, such as rate = 0.1: {error}") from None


register_algorithm("ppo")(PPOLearner)
register_algorithm("dqn")(DQNLearner)
register_algorithm("distill")(DistillLearner)
register_algorithm("compare")(CompareLearner)
