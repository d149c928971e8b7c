"""Turn recorded hands into arrays, to learn from."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gin_env.engine.state import ACTIONS
from gin_env.game.simulator import Simulator
from gin_env.io.errors import InputError, brief
from gin_env.observations import get_encoding
from gin_env.positions.cards import parse_move
from gin_env.positions.hands import HandRecord, net_points

_HANDS_AT_ONCE = 1024


@dataclass(frozen=True)
class Arrays:
    """This is what `to_arrays` gives: a row for each move, in the order of the records."""

    observations: np.ndarray
    action_masks: np.ndarray
    actions: np.ndarray
    returns: np.ndarray  # the hand's points for the mover; 0 in an unfinished hand
    seats: np.ndarray
    hands: np.ndarray  # the index of the record

    def __len__(self) -> int:
        return len(self.actions)


def replay(hands: Sequence[HandRecord]) -> Iterator[tuple[int, Simulator, np.ndarray, np.ndarray]]:
    """Play the hands side by side. Before each move: (its index, the simulator, the rows with one, the actions)."""
    simulator = Simulator.from_records(hands)
    lengths = np.array([len(hand.moves) for hand in hands])
    for at in range(lengths.max()):
        rows = np.flatnonzero(lengths > at)
        actions = np.array([parse_move(hands[row].moves[at]) for row in rows.tolist()])
        yield at, simulator, rows, actions
        simulator.step(actions, rows)


def in_batches(records: Iterable[HandRecord], size: int) -> Iterator[list[HandRecord]]:
    if isinstance(records, str) or not isinstance(records, Iterable):
        raise InputError(f"expected hands from read_records() or records(), not {brief(records)}")
    remaining = iter(records)
    while hands := list(itertools.islice(remaining, size)):
        for hand in hands:
            if not isinstance(hand, HandRecord):
                raise InputError(f"expected hands from read_records() or records(), not {brief(hand)}")
        yield hands


def to_arrays(records: Iterable[HandRecord], observation: str = "lookahead") -> Arrays:
    """Return what each mover saw, could do and did, and how the hand came out for it."""
    encoding = get_encoding(observation)
    hands = [hand for batch in in_batches(records, _HANDS_AT_ONCE) for hand in batch]
    lengths = np.array([len(hand.moves) for hand in hands], np.int64)
    starts = np.cumsum(lengths) - lengths
    total = lengths.sum()
    observations = np.empty((total, encoding.size), np.float32)
    masks = np.empty((total, ACTIONS), bool)
    actions, seats = np.empty((2, total), np.int64)
    for first in range(0, len(hands), _HANDS_AT_ONCE):
        for at, simulator, rows, played in replay(hands[first : first + _HANDS_AT_ONCE]):
            into = starts[first + rows] + at
            observations[into] = simulator.observe(encoding, rows=rows)
            masks[into] = simulator.action_masks(rows)
            actions[into] = played
            seats[into] = simulator.to_move[rows]
    returns = np.repeat([net_points(hand) for hand in hands], lengths) * (1 - 2 * seats)
    return Arrays(
        observations, masks, actions, returns.astype(np.float32), seats, np.arange(len(hands)).repeat(lengths)
    )
