"""The run's `objective` says what a finished hand is worth to the learner. Does not import torch."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gin_agents.search.equity import match_equity
from gin_env import ENDINGS, Rules
from gin_env.io.registry import Registry, origin


class FinishedHands(NamedTuple):
    """A reward is given these: hands played under one rule set, each seen from one seat.

    The other fields are arrays over those hands.
    """

    rules: Rules
    points: np.ndarray  # negative if the seat lost
    scores: np.ndarray  # (n, 2), before the hand: the seat's, then the opponent's
    ending: np.ndarray  # as text: "gin", "knock", "undercut", "draw" or "forfeit"
    turns: np.ndarray  # both seats' together


Reward = TypeVar("Reward", bound=Callable[[FinishedHands], Any])
REWARDS = Registry[Callable[[FinishedHands], Any]]("reward", __name__)
ENDING_NAMES = np.array(ENDINGS)


def register_reward(name: str) -> Callable[[Reward], Reward]:
    """Register `function(hands)` as `objective = name`. It gives each of the `FinishedHands` a reward, in points."""

    def register(function: Reward) -> Reward:
        REWARDS.add(name, function, origin(function), built_in=getattr(function, "__module__", None) == __name__)
        return function

    return register


@register_reward("points")
def _points(hands: FinishedHands) -> np.ndarray:
    return hands.points


@register_reward("match")
def _match(hands: FinishedHands) -> np.ndarray:
    return match_equity(hands.rules).reward(hands.scores, hands.scores + np.maximum(hands.points[:, None] * [1, -1], 0))


def rewards_of(objective: str, hands: FinishedHands) -> np.ndarray:
    try:
        rewards = np.asarray(REWARDS[objective](hands), np.float32)
    except Exception as error:
        raise REWARDS.blame(objective, error) from error
    if rewards.shape != hands.points.shape:
        raise REWARDS.blame(objective, f"gave rewards of shape {rewards.shape}, not {hands.points.shape}")
    if not np.isfinite(rewards).all():
        raise REWARDS.blame(objective, "gave NaN or infinity")
    return rewards


def check_reward(objective: str, rules: Rules) -> None:
    """Try a plug-in on each kind of ending, so that its mistakes show before any work."""
    points = np.array([0, 12, -40, 14, -125])
    rewards_of(objective, FinishedHands(rules, points, np.zeros((len(points), 2), int), ENDING_NAMES, 9 + 0 * points))
