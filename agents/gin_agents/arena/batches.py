"""The arena's unit of work: a batch of pairs, which gives the same result wherever it is played."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from gin_agents.analysis.luck import luck_of
from gin_agents.arena.duplicate import play_pairs
from gin_agents.arena.tally import LUCK_STEPS, Tally, moments_of
from gin_agents.players.packing import PackedPlayer, received
from gin_env import HandRecord, Simulator
from gin_env.game.hands import net_points
from gin_env.game.player import Player
from gin_env.game.rules import Rules
from gin_env.game.settlement import Bonuses

Sent = Player | PackedPlayer


@dataclass(frozen=True)
class Batch:
    pairing: int
    names: tuple[str, str]
    rules: Rules
    seed: int
    pairs: range
    matches: bool
    recorded_tables: int  # hands are recorded at this many tables, from the first
    luck: bool = False
    bonuses: Bonuses | None = None


def play_batch(
    batch: Batch, first: Sent, second: Sent, *sent_twins: Sent | None
) -> tuple[int, Tally, list[HandRecord]]:
    """(the pairing's number, its totals, the hands that were to be recorded)."""
    players = [received(first), received(second)]
    twins = [received(sent) if sent else None for sent in sent_twins]
    count = 2 * len(batch.pairs)
    by_table: list[list[HandRecord]] = [[] for _ in range(count if batch.luck else batch.recorded_tables)]
    points, boxes, won = np.zeros((3, count, 2), np.int64)  # by table and seat

    def note(simulator: Simulator, rows: np.ndarray, tables: np.ndarray) -> None:
        wanted = tables < len(by_table)
        for table, hand in zip(tables[wanted], simulator.records(rows[wanted]), strict=True):
            by_table[table].append(
                dataclasses.replace(hand, players=(batch.names[table % 2], batch.names[1 - table % 2]))
            )
        if batch.bonuses:
            outcomes = simulator.outcomes(rows)
            points[tables], won[tables] = simulator.scores[rows], outcomes.match_winner[:, None] == [0, 1]
            boxes[tables] += outcomes.winner[:, None] == [0, 1]

    on_hands = note if by_table or batch.bonuses else None
    tally = play_pairs(
        players, batch.rules, batch.seed, batch.pairs, matches=batch.matches, on_hands=on_hands, twins=twins
    )
    if batch.bonuses:
        nets = _by_pair(batch.bonuses.totals(points, boxes, won != 0) @ [1, -1])
        tally.extras["settled"] = moments_of(nets, np.full(len(nets), 2))
    if batch.luck:
        hands, lengths = [hand for hands in by_table for hand in hands], np.array([len(hands) for hands in by_table])
        adjusted = np.array(list(map(net_points, hands))) - luck_of(hands)
        nets = _by_pair(np.bincount(np.arange(count).repeat(lengths), adjusted))
        tally.extras["luck_adjusted"] = moments_of(np.rint(nets * LUCK_STEPS), lengths[::2] + lengths[1::2])
    return batch.pairing, tally, [hand for hands in by_table[: batch.recorded_tables] for hand in hands]


def _by_pair(seat_0: np.ndarray) -> np.ndarray:
    """The first player's total at each pair's two tables, from seat 0's at each."""
    return seat_0[::2] - seat_0[1::2]
