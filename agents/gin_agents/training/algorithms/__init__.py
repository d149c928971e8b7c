"""The table of learners. Each has a file here, and a section of the config under its own name."""

from collections.abc import Mapping
from typing import NamedTuple


class Algorithm(NamedTuple):
    learner: str  # imported on use, since a config is read without torch
    opponents: Mapping[str, float] = {"greedy": 1.0}  # where the config names none
    fixed_on_resume: tuple[str, ...] = ()  # those of its section that shape what it stores
    has_teacher: bool = False


ALGORITHMS = {
    "ppo": Algorithm("ppo:PPOLearner", fixed_on_resume=("optimizer",)),
    "dqn": Algorithm("dqn:DQNLearner", fixed_on_resume=("optimizer", "replay_size", "n_step")),
    "distill": Algorithm("distill:DistillLearner", {"self": 1.0}, has_teacher=True),
}
