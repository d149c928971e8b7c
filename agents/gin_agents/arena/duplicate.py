"""Duplicate play: each deal is played at two tables, with the players' seats swapped."""

from collections.abc import Callable, Sequence

import numpy as np

from gin_agents.arena.tally import Tally, count_hand
from gin_agents.players.base import Player
from gin_agents.players.baselines import BaselinePlayer
from gin_env.engine.baselines import baseline_action
from gin_env.engine.bits import widen
from gin_env.engine.jit import kernel
from gin_env.engine.state import NONE
from gin_env.engine.table import (
    ARENA_DEALS,
    apply_move,
    apply_or_forfeit,
    deal_next_hand,
    move_noise,
    new_tables,
    start_match,
)
from gin_env.envs.opponents import movers
from gin_env.game.rules import Rules, pack_rules

# The first player sits in seat `row % 2` of table `row`.
_LEDGER = np.dtype([("points", "i8"), ("hands", "i8"), ("finished", "i8")])


@kernel
def _start(tables: np.ndarray) -> None:
    for row in range(len(tables)):
        start_match(tables[row], widen(NONE))


@kernel
def _play(tables: np.ndarray, rows: np.ndarray, actions: np.ndarray, baselines: np.ndarray) -> None:
    """Play each action, and then on through the hand for as long as a compiled baseline is to move."""
    for at in range(len(rows)):
        table = tables[rows[at]]
        apply_or_forfeit(table, actions[at])
        while not table.hand_over:
            kind = baselines[table.to_move ^ rows[at] & 1]
            if kind == NONE:
                break
            apply_move(table, baseline_action(kind, table.views[table.to_move], move_noise(table)))


@kernel
def _settle(
    tables: np.ndarray, ledger: np.ndarray, style: np.ndarray, matches: bool, waiting: np.ndarray
) -> tuple[int, int]:
    """Count finished hands, deal on, and list the tables that wait for each player. Returns the lists' lengths."""
    firsts = seconds = 0
    for row in range(len(tables)):
        entry, table = ledger[row], tables[row]
        if entry.finished:
            continue
        if table.hand_over:
            entry.points += count_hand(style[0], table, row & 1)
            entry.hands += 1
            if table.match_over or not matches:
                entry.finished = True
                continue
            deal_next_hand(table)
        if table.to_move == row & 1:
            waiting[0, firsts] = row
            firsts += 1
        else:
            waiting[1, seconds] = row
            seconds += 1
    return firsts, seconds


def play_pairs(
    players: Sequence[Player],
    rules: Rules,
    seed: int,
    pairs: range,
    *,
    matches: bool,
    family: int = ARENA_DEALS,
    on_hand: Callable[[int, np.void], None] | None = None,
) -> Tally:
    """Play the numbered pairs of hands, or of matches. `on_hand` is given each finished hand's row and table."""
    tables = new_tables(pack_rules(rules), np.arange(pairs.start, pairs.stop).repeat(2), seed, family)
    ledger, waiting, tally = np.zeros(len(tables), _LEDGER), np.empty((2, len(tables)), np.int64), Tally()
    for player in players:
        player.first_fault = None
    baselines = np.array([player.kind if isinstance(player, BaselinePlayer) else NONE for player in players])
    _start(tables)
    while any(lengths := _settle(tables, ledger, tally.style, matches, waiting)):
        for player, rows in zip(players, (waiting[0, : lengths[0]], waiting[1, : lengths[1]]), strict=True):
            if len(rows):
                _play(tables, rows, player.act_on_views(*movers(tables, rows)), baselines)
                for row in rows[tables["hand_over"][rows] != 0] if on_hand else ():
                    on_hand(int(row), tables[row])  # type: ignore[misc]
    winners = tables["match_winner"].reshape(-1, 2)
    half_wins = np.where(winners == NONE, 1, 2 * (winners == [0, 1])).sum(axis=1)
    points, hands = (ledger[name].reshape(-1, 2).sum(axis=1) for name in ("points", "hands"))
    tally.add_pairs(points, hands, half_wins if matches else None)
    tally.first_faults = [player.first_fault for player in players]
    return tally
