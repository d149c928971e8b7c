"""Duplicate play: each deal is played at two tables, with the players' seats swapped."""

from collections.abc import Callable, Sequence

import numpy as np

from gin_agents.arena.tally import Tally
from gin_env import Rules, Simulator
from gin_env.game.player import Player

# Called with the simulator, the rows whose hands have just ended, and those rows' table numbers within the batch.
OnHands = Callable[[Simulator, np.ndarray, np.ndarray], None]


def play_pairs(
    players: Sequence[Player],
    rules: Rules | Sequence[Rules],
    seed: int,
    pairs: range,
    *,
    matches: bool,
    deals: str = "arena",
    on_hands: OnHands | None = None,
) -> Tally:
    """Play the numbered pairs of hands, or of matches. The first player sits in seat `table % 2`.

    Given several rule sets, the pairs take them in turn.
    """
    if not isinstance(rules, Rules):
        rules = [rules[pair % len(rules)] for pair in pairs[: len(rules)] for _ in range(2)]
    count, tally = 2 * len(pairs), Tally()
    simulator = Simulator(count, rules, seed=seed, deals=deals, numbers=np.arange(pairs.start, pairs.stop).repeat(2))
    points, hands, winners = np.zeros((3, count), np.int64)
    for player in players:
        player.first_fault = None

    def play(simulator: Simulator, tables: np.ndarray) -> None:
        first_seats, rows = tables & 1, np.arange(len(tables))
        for side, player in enumerate(players):
            if baseline := player.compiled_baseline:
                for seat in (0, 1):
                    simulator.autoplay(baseline, seat, first_seats == seat ^ side)
        while len(rows):
            if len(ended := rows[simulator.done[rows]]):
                outcomes, at = simulator.outcomes(ended), tables[ended]
                points[at] += tally.count_hands(outcomes, first_seats[ended])
                hands[at], winners[at] = hands[at] + 1, outcomes.match_winner
                for side, player in enumerate(players):
                    for row in ended if player.remembers else ():
                        player.watch(simulator, row, int(first_seats[row] ^ side))
                if on_hands:
                    on_hands(simulator, ended, at)
                finished = ended[outcomes.match_over] if matches else ended
                rows = np.delete(rows, np.searchsorted(rows, finished))
                simulator.next_hand(ended[~outcomes.match_over] if matches else [])
            for side, player in enumerate(players) if len(rows) else ():
                if len(turn := rows[((simulator.to_move == first_seats ^ side) & ~simulator.done)[rows]]):
                    simulator.step(player.act(simulator, turn, forfeit=True, stream=side), turn, forfeit=True)

    if any(player.remembers for player in players):  # such a player follows one table at a time
        for table in range(count):
            play(simulator.clone(table), np.array([table]))
    else:
        play(simulator, np.arange(count))
    half_wins = np.where(winners.reshape(-1, 2) < 0, 1, 2 * (winners.reshape(-1, 2) == [0, 1])).sum(axis=1)
    tally.add_pairs(points[::2] + points[1::2], hands[::2] + hands[1::2], half_wins if matches else None)
    tally.first_faults = [player.first_fault for player in players]
    return tally
