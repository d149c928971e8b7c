"""Duplicate play: each deal is played at two tables, with the players' seats swapped."""

import contextlib
import copy
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gin_agents.arena.tally import Tally
from gin_env import Rules, Simulator
from gin_env.game.player import Player

# Called with the simulator, the rows whose hands have just ended, and those rows' table numbers within the batch.
OnHands = Callable[[Simulator, np.ndarray, np.ndarray], None]
_OTHER_DEALS = 1 << 60  # added to a table's number, it gives deals that no pair has


@contextlib.contextmanager
def twin_of(player: Player) -> Iterator[Player | None]:
    """Who plays the player's second table of each pair. The user's code could remember the cards of the first.

    It is None if the player cannot be copied. The two tables must then have deals of their own.
    """
    if not player.is_users_code and type(player).__module__.startswith("gin_agents."):
        yield player
        return
    try:
        twin = copy.deepcopy(player)
    except Exception as error:  # whatever the user's object holds may refuse in a way of its own
        warnings.warn(f"{player.name} cannot be copied ({error}), so no deal is played twice", stacklevel=1)
        twin = None
    with twin or contextlib.nullcontext():
        yield twin


def play_pairs(
    players: Sequence[Player],
    rules: Rules | Sequence[Rules],
    seed: int,
    pairs: range,
    *,
    matches: bool,
    deals: str = "arena",
    on_hands: OnHands | None = None,
    twins: Sequence[Player | None] | None = None,
) -> Tally:
    """Play the numbered pairs of hands, or of matches. The first player sits in seat `table % 2`.

    Given several rule sets, the pairs take them in turn. Without `twins`, they are made for this call.
    """
    if twins is None:
        with twin_of(players[0]) as first, twin_of(players[1]) as second:
            options: dict[str, Any] = {"matches": matches, "deals": deals, "on_hands": on_hands}
            return play_pairs(players, rules, seed, pairs, twins=(first, second), **options)
    if not isinstance(rules, Rules):
        rules = [rules[pair % len(rules)] for pair in pairs[: len(rules)] for _ in range(2)]
    count, tally = 2 * len(pairs), Tally()
    numbers = np.arange(pairs.start, pairs.stop).repeat(2)
    if None in twins:
        numbers[1::2] += _OTHER_DEALS
    simulator = Simulator(count, rules, seed=seed, deals=deals, numbers=numbers)
    instances = [(player, twin or player) for player, twin in zip(players, twins, strict=True)]  # by side and table % 2
    points, hands, winners = np.zeros((3, count), np.int64)
    for player in itertools.chain(*instances):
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
                        instances[side][first_seats[row]].watch(simulator, row, int(first_seats[row] ^ side))
                if on_hands:
                    on_hands(simulator, ended, at)
                finished = ended[outcomes.match_over] if matches else ended
                rows = np.delete(rows, np.searchsorted(rows, finished))
                simulator.next_hand(ended[~outcomes.match_over] if matches else [])
            for side, (player, twin) in enumerate(instances) if len(rows) else ():
                turn = rows[((simulator.to_move == first_seats ^ side) & ~simulator.done)[rows]]
                if twin is player:
                    _move(simulator, player, turn, side)
                else:
                    _move(simulator, player, turn[first_seats[turn] == 0], side)
                    _move(simulator, twin, turn[first_seats[turn] == 1], side)

    if any(player.remembers for player in players):  # such a player follows one table at a time
        for table in range(count):
            play(simulator.clone(table), np.array([table]))
    else:
        play(simulator, np.arange(count))
    half_wins = np.where(winners.reshape(-1, 2) < 0, 1, 2 * (winners.reshape(-1, 2) == [0, 1])).sum(axis=1)
    tally.add_pairs(points[::2] + points[1::2], hands[::2] + hands[1::2], half_wins if matches else None)
    tally.first_faults = [player.first_fault or twin.first_fault for player, twin in instances]
    return tally


def _move(simulator: Simulator, player: Player, rows: np.ndarray, side: int) -> None:
    if len(rows):
        simulator.step(player.act(simulator, rows, forfeit=True, stream=side), rows, forfeit=True)
