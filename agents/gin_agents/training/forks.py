"""Close decisions played both ways on the same cards. The luck of the draw then cancels out of the comparison."""

from collections.abc import Callable

import numpy as np

from gin_agents.players.base import roll
from gin_agents.players.scoring import ILLEGAL_SCORE
from gin_agents.training.practice import PracticeTables, Sight, look_at
from gin_agents.training.sampling import sample_actions

Judge = Callable[[Sight], tuple[np.ndarray, np.ndarray]]  # to (action scores, the mover's value)
_SOFTENING = 0.5  # of the scores, so that a move that the policy has nearly given up still gets a hearing


def choose_forks(
    scores: np.ndarray, masks: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(up to `count` rows, two different legal actions for each), favouring the rows where the policy is in doubt."""
    scores, others = scores * _SOFTENING, masks.copy()
    first, log_chance = sample_actions(scores, masks, roll(random, len(masks)))
    others[np.arange(len(masks)), first] = False
    doubt = -np.expm1(log_chance.astype(np.float64)) * others.any(axis=1)
    rows = np.flatnonzero(doubt > 0)
    rows = rows[np.argsort(random.random(len(rows)) / doubt[rows])[:count]]
    second, _ = sample_actions(scores[rows], others[rows], roll(random, len(rows)))
    return rows, np.stack([first[rows], second], axis=1)


def play_forks(tables: PracticeTables, rows: np.ndarray, pairs: np.ndarray, depth: int, judge: Judge) -> np.ndarray:
    """How much better each pair's first action turns out for the mover, judged `depth` of its decisions later."""
    origins, actions = np.repeat(rows, 2), pairs.ravel()
    seats, mover = tables.seats.copy(origins), tables.to_move[origins]
    worth, left, playing = np.zeros(len(origins), np.float32), np.full(len(origins), depth), np.arange(len(origins))
    while len(playing):
        hundreds, done, _ = seats.step(actions)
        ended = playing[done]
        rewards = tables.rewards(origins[ended], hundreds[done], seats.tables["scores"][done])
        worth[ended] = rewards * (1 - 2 * mover[ended])
        seats, playing = seats.copy(np.flatnonzero(~done)), playing[~done]
        if len(playing):
            sight = look_at(seats)
            scores, worth[playing] = judge(sight)
            left[playing] -= seats.tables["to_move"] == mover[playing]
            going_on = np.flatnonzero(left[playing])
            actions = np.where(sight.masks, scores, ILLEGAL_SCORE)[going_on].argmax(axis=1)
            seats, playing = seats.copy(going_on), playing[going_on]
    return worth[::2] - worth[1::2]
