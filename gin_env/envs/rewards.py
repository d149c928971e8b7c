"""This module holds the environments' rewards. Only here do points become a learner's units."""

from gin_env.compiler.jit import kernel
from gin_env.engine.scoring import forfeit_points
from gin_env.engine.state import NONE, Record

POINTS_PER_REWARD = 100


@kernel
def hand_reward(table: Record, whole_match: bool, wins: bool) -> float:
    """Return seat 0's reward for the hand that has just ended."""
    winner = table.match_winner if wins and whole_match else table.hand_winner
    sign = 0 if winner == NONE else 1 - 2 * winner
    return sign * 1.0 if wins else sign * table.points / POINTS_PER_REWARD


@kernel
def forfeit_reward(table: Record, whole_match: bool, wins: bool) -> float:
    """Return the offender's reward. It is worse than the worst legal ending, so that giving up never pays."""
    return (
        -2.0 if wins else -(forfeit_points(table.rules) + table.rules.winning_score * whole_match) / POINTS_PER_REWARD
    )
