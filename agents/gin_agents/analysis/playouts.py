"""Playing moves out on sampled worlds, with one player in both seats. This is Python's host of `returns.py`."""

from typing import NamedTuple

import numpy as np

from gin_agents.analysis.equity import match_equity
from gin_agents.analysis.returns import (
    PLAYOUT,
    begin_playout,
    level_the_score,
    note_level_value,
    note_value,
    playout_result,
)
from gin_agents.analysis.worlds import deal_worlds
from gin_agents.players.scoring import NotANumberError, ScoringPlayer, best_actions
from gin_env import Simulator
from gin_env.game.player import Player
from gin_env.game.position import to_positions
from gin_env.kernels import Record, kernel, position_key

_TABLES_AT_ONCE = 2048


class Playouts(NamedTuple):
    """Each of `actions`, from the view that `positions` names, on that view's numbered worlds."""

    views: np.ndarray
    positions: np.ndarray  # in order
    actions: np.ndarray
    worlds: range
    seed: int
    in_points: bool = True  # or else, for a bot that plays for the match, in its own units
    to_the_end: np.ndarray | bool = False  # for each action: never stop at the bot's values


def play_out(player: Player, playouts: Playouts) -> np.ndarray:
    """The mover's (points, chance of the match), by move and world."""
    views, positions, actions, worlds, seed, in_points, to_the_end = playouts
    to_the_end = np.broadcast_to(to_the_end, len(actions))
    returns = np.empty((2, len(actions), len(worlds)), np.float32)
    worlds_at_once = max(_TABLES_AT_ONCE // np.bincount(positions).max(), 1)
    for start in range(0, len(worlds), worlds_at_once):
        some = worlds[start : start + worlds_at_once]
        groups = (
            np.searchsorted(positions, positions) * len(some) // _TABLES_AT_ONCE
        )  # a position's moves stay together
        for moves in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            used, local = np.unique(positions[moves], return_inverse=True)
            rows = (local[:, None] * len(some) + np.arange(len(some))).ravel()
            tables, origins = deal_worlds(views.take(used), some, seed).clone(rows), local.repeat(len(some))
            first_actions, in_full = actions[moves].repeat(len(some)), to_the_end[moves].repeat(len(some))
            played = _play(player, views.take(used), origins, tables, first_actions, in_full, in_points)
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
    for_match, playouts, running = (
        bool(bot and bot.plays_for_match),
        np.zeros(len(tables), PLAYOUT),
        np.ones(len(tables), bool),
    )
    _begin_all(playouts, starts, origins, ~to_the_end & (bot is not None), for_match and in_points)
    net_points = tables.step(actions)[:, 0]
    while len(rows := np.flatnonzero(~tables.done & running)):
        if bot is None:
            actions = player.act(tables, rows)
        else:
            views, again = tables.views(rows)[0], np.zeros(len(rows), bool)
            actions, values = _assess_each_once(bot, views, origins[rows])
            _note_all(playouts, rows, tables.to_move, values, views, again, running)
            if again.any():
                level_values = _assess_each_once(bot, views[again], origins[rows[again]])[1]
                _note_levels(playouts, rows[again], values[again], level_values)
            rows, actions = rows[running[rows]], actions[running[rows]]
        net_points[rows] = tables.step(actions, rows)[:, 0]
    results = np.empty((3, len(tables)))
    for origin, position in enumerate(to_positions(starts)):
        _finish_all(
            playouts, np.flatnonzero(origins == origin), match_equity(position.rules).record, net_points, results
        )
    return results[[2, 1] if for_match and not in_points else [0, 1]]


def _assess_each_once(bot: ScoringPlayer, views: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(actions, values). The mover often meets the same position in many worlds."""
    _write_keys(views, origins, keys := np.empty(len(views), np.int64))
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    scores, values = bot.assess(views.take(firsts))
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
        results[0, row], results[1, row], results[2, row] = playout_result(playouts[row], equity, net_points[row])
