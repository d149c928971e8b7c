"""Play each deal at two tables with the seats swapped, in batches that can run anywhere."""

import contextlib
import copy
import dataclasses
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gin_agents.analysis.luck import luck_of
from gin_agents.arena.statistics import LUCK_STEPS, Tally, moments_of
from gin_agents.loading.identity import source_of
from gin_agents.loading.packing import PackedPlayer, received
from gin_agents.players.external.guarded import GuardedPlayer
from gin_env import HandRecord, Rules, Simulator
from gin_env.game.player import Player
from gin_env.game.seating import Seating
from gin_env.io.fingerprints import is_users
from gin_env.positions.hands import net_points
from gin_env.positions.settlement import Bonuses

# Called with the simulator, the rows whose hands have just ended, and those rows' table numbers within the batch.
OnHands = Callable[[Simulator, np.ndarray, np.ndarray], None]
_OTHER_DEALS = 1 << 60  # added to a table's number, it gives deals that no pair has
Sent = Player | PackedPlayer


@contextlib.contextmanager
def twin_of(player: Player) -> Iterator[Player | None]:
    """Yield who plays the player's second table of each pair. The user's code could remember the cards of the first.

    It is None if the player cannot be copied. The two tables must then have deals of their own.
    """
    if not player.is_users_code and not is_users(type(player)):
        yield player
        return
    if isinstance(player, GuardedPlayer):
        source_of(player)  # which refuses if the copy of a program would start from a file that has been edited
    try:
        twin = copy.deepcopy(player)
    except Exception as error:  # whatever the user's object holds may refuse in a way of its own
        warnings.warn(f"{player.name} cannot be copied ({error}), so no deal is played twice", stacklevel=1)
        twin = None
    with twin or contextlib.nullcontext():
        yield twin


class _Scorer:
    """It plays a batch's tables to their ends, and keeps the first player's score at each."""

    def __init__(self, count: int, matches: bool, on_hands: OnHands | None) -> None:
        self._matches = matches
        self._on_hands = on_hands
        self._tally = Tally()
        self._points = np.zeros(count, np.int64)
        self._hands = np.zeros(count, np.int64)
        self._winners = np.zeros(count, np.int64)
        self._is_finished = np.zeros(count, bool)

    def play(self, simulator: Simulator, tables: np.ndarray, instances: Sequence[tuple[Player, Player]]) -> None:
        """Play the simulator's rows, which are these `tables` of the batch."""
        first_seats = tables % 2
        seating = Seating(simulator)
        for side, (player, twin) in enumerate(instances):
            seats = first_seats ^ side
            if twin is player:
                seating.add(player, seats, stream=side)
            else:
                seating.add(player, seats, tables=first_seats == 0, stream=side)
                seating.add(twin, seats, tables=first_seats == 1, stream=side)
        seating.play_on(lambda: self._score_and_deal_on(simulator, tables))

    def _score_and_deal_on(self, simulator: Simulator, tables: np.ndarray) -> bool:
        rows = np.flatnonzero(simulator.done & ~self._is_finished[tables])
        if not len(rows):
            return False
        ended = tables[rows]
        outcomes = simulator.outcomes(rows)
        self._points[ended] += self._tally.count_hands(outcomes, ended % 2)
        self._hands[ended] += 1
        self._winners[ended] = outcomes.match_winner
        if self._on_hands:
            self._on_hands(simulator, rows, ended)
        self._is_finished[ended] = outcomes.match_over if self._matches else True
        going_on = rows[~self._is_finished[ended]]
        simulator.next_hand(going_on)
        return len(going_on) > 0

    def total(self) -> Tally:
        winners = self._winners.reshape(-1, 2)  # by pair, where the first player has seat 0 and then seat 1
        is_won = winners == [0, 1]
        is_drawn = winners < 0
        half_wins = (2 * is_won + is_drawn).sum(axis=1)
        points = self._points.reshape(-1, 2).sum(axis=1)
        hands = self._hands.reshape(-1, 2).sum(axis=1)
        self._tally.add_pairs(points, hands, half_wins if self._matches else None)
        return self._tally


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
    count = 2 * len(pairs)
    numbers = np.arange(pairs.start, pairs.stop).repeat(2)
    if None in twins:
        numbers[1::2] += _OTHER_DEALS
    simulator = Simulator(count, rules, seed=seed, deals=deals, numbers=numbers)
    instances = [(player, twin or player) for player, twin in zip(players, twins, strict=True)]  # by side and table % 2
    for player in itertools.chain(*instances):
        player.first_fault = None
    scorer = _Scorer(count, matches, on_hands)
    if any(player.remembers for player in players):  # such a player follows one table at a time
        for table in range(count):
            scorer.play(simulator.clone(table), np.array([table]), instances)
    else:
        scorer.play(simulator, np.arange(count), instances)
    tally = scorer.total()
    tally.first_faults = [player.first_fault or twin.first_fault for player, twin in instances]
    return tally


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
    """Return (the pairing's number, its totals, the hands that were to be recorded)."""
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
            points[tables] = simulator.scores[rows]
            won[tables] = outcomes.match_winner[:, None] == [0, 1]
            boxes[tables] += outcomes.winner[:, None] == [0, 1]

    on_hands = note if by_table or batch.bonuses else None
    tally = play_pairs(
        players, batch.rules, batch.seed, batch.pairs, matches=batch.matches, on_hands=on_hands, twins=twins
    )
    if batch.bonuses:
        nets = _by_pair(batch.bonuses.totals(points, boxes, won != 0) @ [1, -1])
        tally.extras["settled"] = moments_of(nets, np.full(len(nets), 2))
    if batch.luck:
        lengths = np.array([len(hands) for hands in by_table])
        hands = [hand for hands in by_table for hand in hands]
        adjusted = np.array(list(map(net_points, hands))) - luck_of(hands)
        nets = _by_pair(np.bincount(np.arange(count).repeat(lengths), adjusted))
        tally.extras["luck_adjusted"] = moments_of(np.rint(nets * LUCK_STEPS), lengths[::2] + lengths[1::2])
    return batch.pairing, tally, [hand for hands in by_table[: batch.recorded_tables] for hand in hands]


def _by_pair(seat_0: np.ndarray) -> np.ndarray:
    """Return the first player's total at each pair's two tables, from seat 0's at each."""
    return seat_0[::2] - seat_0[1::2]
