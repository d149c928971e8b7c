"""The luck of the stock is how much better each card drawn was than the average of those left.

Every card left was as likely to come, so luck averages 0 whoever plays, and taking it out adds no bias. This is the
chance part of AIVAT (arXiv 1612.06915).
"""

from collections.abc import Sequence

import numpy as np

from gin_env import HandRecord
from gin_env.envs.arrays import replay
from gin_env.kernels import STOCK, aligned_record, kernel, next_card, oracle


def luck_of(hands: Sequence[HandRecord]) -> np.ndarray:
    """Return the points by which the stock favoured seat 0 in each hand.

    The oracle's values serve for any players. Poor values would only take out less of the luck.
    """
    luck = np.zeros(len(hands))
    work = aligned_record(oracle.WORKSPACE)
    for _, simulator, rows, actions in replay(hands):
        _add_luck(simulator.for_kernels, rows[actions == STOCK], oracle.load_weights(), work, luck)
    return luck


@kernel
def _add_luck(tables: np.ndarray, rows: np.ndarray, weights: np.ndarray, work: np.ndarray, luck: np.ndarray) -> None:
    for row in rows:
        table = tables[row]
        oracle.consult_at(table, weights[0], work[0])
        luck[row] += oracle.luck_of(work[0], next_card(table))[oracle.POINTS] * (1 - 2 * table.to_move)
