"""Episodes for a learner in seat 0: its moves, the opponent's replies, rewards and restarts."""

import numpy as np

from gin_env.engine.baselines import baseline_action
from gin_env.engine.bits import widen
from gin_env.engine.jit import kernel
from gin_env.engine.scoring import forfeit_points
from gin_env.engine.state import NONE, Record
from gin_env.engine.table import apply_move, apply_or_forfeit, deal_next_hand, move_noise, start_match
from gin_env.engine.view import is_legal

LEARNER = 0
# An episode is one hand from 0-0, a whole match, or one hand of a match that goes on in the next episode.
HAND, MATCH, HAND_OF_MATCH = range(3)
# Opponents other than the compiled baselines: one that Python asks, and the learner itself playing both seats.
OUTSIDE, MIRROR = -1, -2

EPISODE = np.dtype(
    [
        ("span", "i2"),
        ("reward_wins", "i2"),
        ("opponent", "i2"),
        ("first_dealer", "i2"),
        ("started", "?"),  # the learner has moved
        ("done", "?"),
        ("illegal", "?"),
        ("unpaid", "f8"),  # reward not yet handed to the learner
    ],
    align=True,
)


@kernel
def forfeit_reward(rules: Record, span: int, reward_wins: bool) -> float:
    """Worse than the worst legal ending, so that giving up never pays."""
    return -2.0 if reward_wins else -(forfeit_points(rules) + (rules.winning_score if span == MATCH else 0)) / 100


@kernel
def _restart(table: Record, episode: Record) -> None:
    episode.started = episode.done = episode.illegal = False
    episode.unpaid = 0
    if episode.span == HAND_OF_MATCH and table.hand_number >= 0 and not table.match_over:
        deal_next_hand(table)
    else:
        start_match(table, widen(episode.first_dealer))


@kernel
def _settle_hand(table: Record, episode: Record) -> None:
    sign = 0 if table.hand_winner == NONE else 1 if table.hand_winner == LEARNER else -1
    episode.done = episode.span != MATCH or table.match_over != 0
    if not episode.reward_wins:
        episode.unpaid += sign * table.points / 100
    elif episode.done and (episode.span != MATCH or table.match_winner != NONE):
        episode.unpaid += sign
    if not episode.done:
        deal_next_hand(table)
    elif not episode.started:
        _restart(table, episode)  # the opponent knocked at once, and an episode needs a decision


@kernel
def _advance(table: Record, episode: Record) -> bool:
    """Play on until the learner must move or the episode ends. True if an outside opponent must move first."""
    while not episode.done:
        if table.hand_over:
            _settle_hand(table, episode)
        elif table.to_move == LEARNER or episode.opponent == MIRROR:
            break
        elif episode.opponent == OUTSIDE:
            return True
        else:
            apply_move(table, baseline_action(episode.opponent, table.views[1 - LEARNER], move_noise(table)))
    return False


@kernel
def first_illegal(tables: np.ndarray, episodes: np.ndarray, actions: np.ndarray) -> int:
    for row in range(len(tables)):
        if not episodes[row].done and not is_legal(tables[row].views[LEARNER], actions[row]):
            return row
    return NONE


@kernel
def play_learners(tables: np.ndarray, episodes: np.ndarray, actions: np.ndarray, waiting: np.ndarray) -> int:
    """Play an action where the episode is running, and restart where it is done.

    Like the kernels below, it lists the tables that wait for an outside opponent and returns their number.
    """
    for row in range(len(tables)):
        table, episode = tables[row], episodes[row]
        if episode.done:
            _restart(table, episode)
            continue
        episode.started = True
        if not apply_or_forfeit(table, actions[row]):
            episode.unpaid = forfeit_reward(table.rules, widen(episode.span), episode.reward_wins != 0)
            episode.done = episode.illegal = True
    return _advance_all(tables, episodes, waiting)


@kernel
def restart_finished(tables: np.ndarray, episodes: np.ndarray, waiting: np.ndarray) -> int:
    for row in range(len(tables)):
        if episodes[row].done:
            _restart(tables[row], episodes[row])
    return _advance_all(tables, episodes, waiting)


@kernel
def play_opponents(
    tables: np.ndarray, episodes: np.ndarray, rows: np.ndarray, actions: np.ndarray, waiting: np.ndarray
) -> int:
    for at in range(len(rows)):
        apply_or_forfeit(tables[rows[at]], actions[at])
    return _advance_all(tables, episodes, waiting)


@kernel
def _advance_all(tables: np.ndarray, episodes: np.ndarray, waiting: np.ndarray) -> int:
    found = 0
    for row in range(len(tables)):
        if _advance(tables[row], episodes[row]):
            waiting[found] = row
            found += 1
    return found


@kernel
def pay_rewards(episodes: np.ndarray, rewards: np.ndarray, done: np.ndarray, illegal: np.ndarray) -> bool:
    """Hand out what each step earned. True if any move was illegal."""
    any_illegal = False
    for row in range(len(episodes)):
        episode = episodes[row]
        rewards[row], done[row], illegal[row] = 0.0, episode.done, episode.illegal
        if episode.started:
            rewards[row], episode.unpaid = episode.unpaid, 0.0
        any_illegal |= episode.illegal
    return any_illegal


@kernel
def replay_hands(tables: np.ndarray, moves: np.ndarray, move_counts: np.ndarray) -> None:
    """Deal each table's current hand again and play these moves, to pick up a stored game."""
    for row in range(len(tables)):
        tables[row].hand_number -= 1
        deal_next_hand(tables[row])
        for at in range(move_counts[row]):
            apply_or_forfeit(tables[row], widen(moves[row, at]))
