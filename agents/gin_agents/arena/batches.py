"""The arena's unit of work: a batch of pairs, which gives the same result wherever it is played."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gin_agents.arena.duplicate import play_pairs
from gin_agents.arena.tally import Tally
from gin_agents.distributed.packing import PackedPlayer
from gin_agents.players.base import Player
from gin_agents.players.loading import open_player
from gin_env import HandRecord, Simulator
from gin_env.game.rules import Rules

_KEPT_PLAYERS = 8
_loaded: dict[str, Player] = {}  # a worker's players, by label, least recently used first


@dataclass(frozen=True)
class Batch:
    names: tuple[str, str]
    rules: Rules
    seed: int
    pairs: range
    matches: bool
    recorded_tables: int  # hands are recorded at this many tables, from the first


def play_batch(batch: Batch, *players: Player) -> tuple[Tally, list[HandRecord]]:
    by_table: list[list[HandRecord]] = [[] for _ in range(batch.recorded_tables)]

    def record(simulator: Simulator, rows: np.ndarray, tables: np.ndarray) -> None:
        wanted = tables < len(by_table)
        for table, hand in zip(tables[wanted], simulator.records(rows[wanted]), strict=True):
            by_table[table].append(
                dataclasses.replace(hand, players=(batch.names[table % 2], batch.names[1 - table % 2]))
            )

    on_hands = record if by_table else None
    tally = play_pairs(players, batch.rules, batch.seed, batch.pairs, matches=batch.matches, on_hands=on_hands)
    return tally, [hand for hands in by_table for hand in hands]


def play_batch_on_worker(batch: Batch, *packed_players: PackedPlayer) -> tuple[Tally, list[HandRecord]]:
    return play_batch(batch, *_players_in(packed_players))


def _players_in(packed_players: Sequence[PackedPlayer]) -> list[Player]:
    for packed in packed_players:
        known = packed.label in _loaded
        _loaded[packed.label] = (
            _loaded.pop(packed.label) if known else open_player(packed.unpack(), packed.move_seconds)
        )
    while len(_loaded) > _KEPT_PLAYERS:
        _loaded.pop(next(iter(_loaded))).close()
    return [_loaded[packed.label] for packed in packed_players]
