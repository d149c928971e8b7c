"""Play moves out on sampled worlds, with one player in both seats. This is Python's host of `lambda_return.py`."""

from typing import NamedTuple

import numpy as np

from gin_agents.players.scoring import NotANumberError, ScoringPlayer, best_actions
from gin_agents.search.equity import match_equity
from gin_agents.search.lambda_return import (
    PLAYOUT,
    begin_playout,
    level_the_score,
    note_level_value,
    note_value,
    playout_result,
)
from gin_agents.search.worlds import deal_worlds
from gin_env import Encoding, Simulator
from gin_env.game.player import Player
from gin_env.kernels import Record, kernel, position_key
from gin_env.positions.position import to_positions

_TABLES_AT_ONCE = 2048
_POINTS, _CHANCE, _CHANCE_IN_POINTS = range(3)  # what `playout_result` gives


class Playouts(NamedTuple):
    """Each of `actions` is played from the view that `positions` names, on that view's numbered worlds."""

    views: np.ndarray
    positions: np.ndarray  # in order
    actions: np.ndarray
    worlds: range
    seed: int
    in_points: bool = True  # or else, for a bot that plays for the match, in its own units
    to_the_end: np.ndarray | bool = False  # for each action: never stop at the bot's values


def play_out(player: Player, playouts: Playouts) -> np.ndarray:
    """Return the mover's (points, chance of the match), by move and world."""
    views, positions, actions, worlds, seed, in_points, to_the_end = playouts
    to_the_end = np.broadcast_to(to_the_end, len(actions))
    returns = np.empty((2, len(actions), len(worlds)), np.float32)
    worlds_at_once = max(_TABLES_AT_ONCE // np.bincount(positions).max(), 1)
    for start in range(0, len(worlds), worlds_at_once):
        some = worlds[start : start + worlds_at_once]
        first_move_of_position = np.searchsorted(positions, positions)
        batch_of_move = first_move_of_position * len(some) // _TABLES_AT_ONCE  # a position's moves stay together
        for batch in np.unique(batch_of_move):
            moves = np.flatnonzero(batch_of_move == batch)
            used, start_of_move = np.unique(positions[moves], return_inverse=True)
            starts = views.take(used)
            # The worlds are dealt once for each position, and then copied for each of its moves.
            dealt = deal_worlds(starts, some, seed)
            copies = start_of_move[:, None] * len(some) + np.arange(len(some))
            played = _play(
                player,
                starts,
                origins=start_of_move.repeat(len(some)),
                tables=dealt.clone(copies.ravel()),
                actions=actions[moves].repeat(len(some)),
                to_the_end=to_the_end[moves].repeat(len(some)),
                in_points=in_points,
            )
            returns[:, moves, start : start + len(some)] = played.reshape(2, len(moves), -1)
    return returns


def _play(
    player: Player,
    starts: np.ndarray,
    origins: np.ndarray,
    tables: Simulator,
    actions: np.ndarray,
    to_the_end: np.ndarray,
    in_points: bool,
) -> np.ndarray:
    bot = player if isinstance(player, ScoringPlayer) and player.has_values else None
    for_match = bool(bot and bot.plays_for_match)
    playouts = np.zeros(len(tables), PLAYOUT)
    running = np.ones(len(tables), bool)
    _begin_all(playouts, starts, origins, ~to_the_end & (bot is not None), for_match and in_points)
    net_points = tables.step(actions)[:, 0]
    while (waiting := ~tables.done & running).any():
        rows = np.flatnonzero(waiting)
        if bot is None:
            actions = player.act(tables, rows)
        else:
            views = tables.views(rows)[0]
            again = np.zeros(len(rows), bool)
            actions, values = _assess(bot, views, origins[rows], playouts["trusts_values"][rows])
            _note_all(playouts, rows, tables.to_move, values, views, again, running)
            if again.any():
                level_values = _assess_each_once(bot, bot.quick_encoding, views[again], origins[rows[again]])[1]
                _note_levels(playouts, rows[again], values[again], level_values)
            playing_on = running[rows]
            rows = rows[playing_on]
            actions = actions[playing_on]
        net_points[rows] = tables.step(actions, rows)[:, 0]
    results = np.empty((3, len(tables)))
    for origin, position in enumerate(to_positions(starts)):
        equity = match_equity(position.rules).record
        _finish_all(playouts, np.flatnonzero(origins == origin), equity, net_points, results)
    measure = _CHANCE_IN_POINTS if for_match and not in_points else _POINTS
    return results[[measure, _CHANCE]]


def _assess(
    bot: ScoringPlayer, views: np.ndarray, origins: np.ndarray, on_values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A playout to the end is exactly the bot's own play. One that stops at its values may see a cheaper encoding."""
    is_quick = on_values & (bot.quick_encoding is not bot.encoding)
    actions = np.empty(len(views), np.int64)
    values = np.empty(len(views), np.float32)
    for encoding, rows in ((bot.quick_encoding, is_quick), (bot.encoding, ~is_quick)):
        if rows.any():
            actions[rows], values[rows] = _assess_each_once(bot, encoding, views[rows], origins[rows])
    return actions, values


def _assess_each_once(
    bot: ScoringPlayer, encoding: Encoding, views: np.ndarray, origins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return (actions, values). The mover often meets the same position in many worlds."""
    keys = np.empty(len(views), np.int64)
    _write_keys(views, origins, keys)
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    scores, values = bot.assess(views.take(firsts), encoding)
    if not np.isfinite(values).all():
        raise NotANumberError(f"{bot.name} values a position as NaN or infinite: {bot.why_not_finite}")
    return best_actions(scores)[copies], values[copies]


@kernel
def _write_keys(views: np.ndarray, origins: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(views)):
        keys[row] = position_key(views[row], origins[row])


@kernel
def _begin_all(
    playouts: np.ndarray, starts: np.ndarray, origins: np.ndarray, on_values: np.ndarray, converts: bool
) -> None:
    for row in range(len(playouts)):
        begin_playout(playouts[row], starts[origins[row]], on_values[row], converts)


@kernel
def _note_all(
    playouts: np.ndarray,
    rows: np.ndarray,
    movers: np.ndarray,
    values: np.ndarray,
    views: np.ndarray,
    again: np.ndarray,
    running: np.ndarray,
) -> None:
    """Each view that must be valued `again` is left at a level score."""
    for at in range(len(rows)):
        if movers[rows[at]] == 0:
            again[at] = note_value(playouts[rows[at]], values[at])
            running[rows[at]] = playouts[rows[at]].left > 0
            level_the_score(views[at])


@kernel
def _note_levels(playouts: np.ndarray, rows: np.ndarray, values: np.ndarray, level_values: np.ndarray) -> None:
    for at in range(len(rows)):
        note_level_value(playouts[rows[at]], values[at], level_values[at])


@kernel
def _finish_all(
    playouts: np.ndarray, rows: np.ndarray, equity: Record, net_points: np.ndarray, results: np.ndarray
) -> None:
    for row in rows:
        points, chance, chance_in_points = playout_result(playouts[row], equity, net_points[row])
        results[_POINTS, row] = points
        results[_CHANCE, row] = chance
        results[_CHANCE_IN_POINTS, row] = chance_in_points
