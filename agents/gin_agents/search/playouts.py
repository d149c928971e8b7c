"""Play moves out on sampled worlds, with one player in both seats. This is Python's host of `returns.py`."""

from typing import NamedTuple

import numpy as np

from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.equity import match_equity
from gin_agents.search.returns import (
    HORIZON,
    PLAYOUT,
    TO_THE_END,
    begin_playout,
    note_move,
    note_position,
    playout_result,
)
from gin_agents.search.worlds import deal_worlds
from gin_env import Encoding, Simulator
from gin_env.game.player import Player
from gin_env.kernels import Record, aligned_record, kernel, oracle, position_key
from gin_env.positions.rules import unpack_rules

_TABLES_AT_ONCE = 2048
POINTS, CHANCE, EQUITY = range(3)  # what `playout_result` gives


class Playouts(NamedTuple):
    """Each of `actions` is played from the view that `positions` names, on that view's numbered worlds."""

    views: np.ndarray
    positions: np.ndarray  # in order
    actions: np.ndarray
    worlds: range
    seed: int
    in_points: bool = True  # or else, for a bot that plays for the match, in match equity
    to_the_end: np.ndarray | bool = False  # for each action: never stop at the oracle's values


def play_out(player: Player, playouts: Playouts) -> np.ndarray:
    """Return the mover's (points, chance of the match), by move and world."""
    views, positions, actions, worlds, seed, in_points, to_the_end = playouts
    horizons = np.where(np.broadcast_to(to_the_end, len(actions)), TO_THE_END, HORIZON)
    in_equity = not in_points and isinstance(player, ScoringPlayer) and player.plays_for_match
    measures = [EQUITY if in_equity else POINTS, CHANCE]
    returns = np.empty((2, len(actions), len(worlds)), np.float32)
    worlds_at_once = max(_TABLES_AT_ONCE // np.bincount(positions).max(), 1)
    for start in range(0, len(worlds), worlds_at_once):
        some = worlds[start : start + worlds_at_once]
        first_move_of_position = np.searchsorted(positions, positions)
        batch_of_move = first_move_of_position * len(some) // _TABLES_AT_ONCE  # a position's moves stay together
        for batch in np.unique(batch_of_move):
            moves = np.flatnonzero(batch_of_move == batch)
            used, start_of_move = np.unique(positions[moves], return_inverse=True)
            # The worlds are dealt once for each position, and then copied for each of its moves.
            dealt = deal_worlds(views.take(used), some, seed)
            copies = start_of_move[:, None] * len(some) + np.arange(len(some))
            by_table = (each.repeat(len(some)) for each in (actions[moves], horizons[moves], start_of_move))
            played = play_on(player, dealt.clone(copies.ravel()), *by_table)
            returns[:, moves, start : start + len(some)] = played[measures].reshape(2, len(moves), -1)
    return returns


def play_on(
    player: Player, tables: Simulator, actions: np.ndarray, horizons: np.ndarray, origins: np.ndarray
) -> np.ndarray:
    """Play an action at each table, and then play on. Returns what `playout_result` gives, by table.

    Tables with the same number in `origins` must have the same rules and the same dealer.
    """
    playouts = np.zeros(len(tables), PLAYOUT)
    consulting = (oracle.load_weights(), aligned_record(oracle.WORKSPACE))
    _begin_all(playouts, tables.for_kernels, actions, horizons, *consulting)
    net_points = tables.step(actions)
    running = ~tables.done
    while True:
        _note_positions(playouts, tables.for_kernels, running, *consulting)
        rows = np.flatnonzero(running)
        if not len(rows):
            break
        if isinstance(player, ScoringPlayer):
            actions = _choose(player, tables.views(rows)[0], origins[rows], playouts["horizon"][rows] != TO_THE_END)
        else:
            actions = player.act(tables, rows)
        _note_moves(playouts, rows, actions)
        net_points[rows] = tables.step(actions, rows)
        running &= ~tables.done

    results = np.empty((3, len(tables)))
    _, firsts, origin_of = np.unique(origins, return_index=True, return_inverse=True)
    rule_sets, rule_set_of = np.unique(tables.for_kernels["rules"][firsts], return_inverse=True)
    for index, rules in enumerate(rule_sets):
        rows = np.flatnonzero(rule_set_of[origin_of] == index)
        _finish_all(playouts, rows, match_equity(unpack_rules(rules.item())).record, net_points, results)
    return results


def _choose(bot: ScoringPlayer, views: np.ndarray, origins: np.ndarray, is_short: np.ndarray) -> np.ndarray:
    """A playout to the end is exactly the bot's own play. A short one may see a cheaper encoding."""
    is_quick = is_short & (bot.quick_encoding is not bot.encoding)
    actions = np.empty(len(views), np.int64)
    for encoding, rows in ((bot.quick_encoding, is_quick), (bot.encoding, ~is_quick)):
        if rows.any():
            actions[rows] = _choose_each_once(bot, encoding, views[rows], origins[rows])
    return actions


def _choose_each_once(bot: ScoringPlayer, encoding: Encoding, views: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The mover often meets the same position in many worlds."""
    keys = np.empty(len(views), np.int64)
    _write_keys(views, origins, keys)
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    return best_actions(bot.assess(views.take(firsts), encoding)[0])[copies]


@kernel
def _write_keys(views: np.ndarray, origins: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(views)):
        keys[row] = position_key(views[row], origins[row])


@kernel
def _begin_all(
    playouts: np.ndarray,
    tables: np.ndarray,
    actions: np.ndarray,
    horizons: np.ndarray,
    weights: np.ndarray,
    work: np.ndarray,
) -> None:
    for row in range(len(playouts)):
        begin_playout(playouts[row], tables[row], actions[row], horizons[row], weights[0], work[0])


@kernel
def _note_positions(
    playouts: np.ndarray, tables: np.ndarray, running: np.ndarray, weights: np.ndarray, work: np.ndarray
) -> None:
    for row in range(len(playouts)):
        if running[row]:
            running[row] = note_position(playouts[row], tables[row], weights[0], work[0])


@kernel
def _note_moves(playouts: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    for at in range(len(rows)):
        note_move(playouts[rows[at]], actions[at])


@kernel
def _finish_all(
    playouts: np.ndarray, rows: np.ndarray, equity: Record, net_points: np.ndarray, results: np.ndarray
) -> None:
    for row in rows:
        playout = playouts[row]
        result = playout_result(playout, equity, net_points[row, playout.seat])
        for measure in range(len(result)):
            results[measure, row] = result[measure]
