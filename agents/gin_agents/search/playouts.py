"""Playing moves out on sampled worlds, with one player in both seats."""

from typing import NamedTuple

import numpy as np

from gin_agents.players.base import Player
from gin_agents.players.constants import EXACT_STOCK, HORIZON, VALUE_SHARE
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.equity import match_equity
from gin_agents.search.worlds import deal_worlds
from gin_env import Simulator
from gin_env.game.rules import unpack_rules

_TABLES_AT_ONCE = 2048


class Returns(NamedTuple):
    """For the mover, by move and world."""

    points: np.ndarray
    match_win: np.ndarray


def at_level_score(views: np.ndarray) -> np.ndarray:
    """A bot that plays for the match values a hand in points only while the match is young."""
    level = views.take(np.arange(len(views)))
    level["score"] = 0
    return level


def play_out(
    player: Player,
    views: np.ndarray,
    positions: np.ndarray,
    actions: np.ndarray,
    worlds: range,
    seed: int,
    in_points: bool = True,
) -> Returns:
    """Each of `actions`, from the view that `positions` names, on that view's numbered worlds.

    Without `in_points`, the points of a bot that plays for the match are left in its own units, which saves time.
    """
    returns = np.empty((2, len(actions), len(worlds)), np.float32)
    worlds_at_once = max(_TABLES_AT_ONCE // np.bincount(positions).max(), 1)
    for start in range(0, len(worlds), worlds_at_once):
        some = worlds[start : start + worlds_at_once]
        groups = (
            np.searchsorted(positions, positions) * len(some) // _TABLES_AT_ONCE
        )  # a position's moves stay together
        for moves in (np.flatnonzero(groups == group) for group in np.unique(groups)):
            used, local = np.unique(positions[moves], return_inverse=True)
            tables = deal_worlds(views.take(used), some, seed).clone(
                (local[:, None] * len(some) + np.arange(len(some))).ravel()
            )
            played = _play(player, tables, actions[moves].repeat(len(some)), in_points)
            returns[:, moves, start : start + len(some)] = played.reshape(2, len(moves), -1)
    return Returns(*returns)


def _play(player: Player, tables: Simulator, actions: np.ndarray, in_points: bool) -> np.ndarray:
    starts, bot = tables.views()[0], player if isinstance(player, ScoringPlayer) and player.has_values else None
    trusted = starts["stock_left"] > EXACT_STOCK
    needs_level = (starts["score"].sum(axis=1) > 0) & bool(in_points and bot and bot.plays_for_match)
    left, decisions = np.ones(len(tables)), np.zeros(len(tables), int)
    points, own_units = np.zeros((2, len(tables)))
    final = tables.step(actions)[:, 0]
    while len(rows := np.flatnonzero(~tables.done & (left > 0))):
        if bot is None:
            actions = player.act(tables, rows)
        else:
            views = tables.views(rows)[0]
            scores, values = bot.assess(views)
            actions, mine = best_actions(scores), (tables.to_move[rows] == 0) & trusted[rows]
            decisions[rows] += mine
            share = mine * left[rows] * np.where(decisions[rows] < HORIZON, VALUE_SHARE, 1)
            own_units[rows] += share * values
            if len(again := np.flatnonzero(mine & needs_level[rows])):
                values[again] = bot.assess(at_level_score(views.take(again)))[1]
            points[rows] += share * values
            left[rows] -= share
        final[rows] = tables.step(actions, rows)[:, 0]
    match_win = np.empty(len(tables))
    for packed in set(starts["rules"].tolist()):
        equity, at = match_equity(unpack_rules(packed)), starts["rules"] == np.array(packed, starts["rules"].dtype)
        before, after = starts["score"][at].T, tables.scores[at].T
        guessed = (1 - left[at]) * equity.chance(*before) + own_units[at] * equity.price(*before)
        match_win[at] = guessed + left[at] * equity.chance(*after)
        if bot and bot.plays_for_match and not in_points:
            points[at], final[at] = (match_win[at] - equity.chance(*before)) / equity.price(*before), 0
    return np.stack([points + left * final, match_win])
