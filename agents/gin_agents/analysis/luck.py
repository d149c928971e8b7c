"""The luck of the stock is how much better each card drawn was than the average of those left.

Every card left was as likely to come, so luck averages 0 whoever plays, and taking it out adds no bias. This is the
chance part of AIVAT (arXiv 1612.06915).
"""

import functools
from collections.abc import Sequence

import numpy as np

from gin_agents.loading.loader import load_player
from gin_agents.players.scoring import ScoringPlayer
from gin_agents.search.lambda_return import swap_draw
from gin_env import HandRecord
from gin_env.envs.arrays import replay
from gin_env.kernels import STOCK, kernel
from gin_env.positions.cards import parse_cards


@functools.cache
def _valuer() -> ScoringPlayer:
    """The champion's values serve for any players. Poor values would only take out less of the luck."""
    champion = load_player("champion")
    assert isinstance(champion, ScoringPlayer)
    champion.trained_rules = ()
    return champion


def luck_of(hands: Sequence[HandRecord]) -> np.ndarray:
    """Return the points by which the stock favoured seat 0 in each hand."""
    luck = np.zeros(len(hands))
    stocks = np.array([parse_cards(hand.stock) for hand in hands])
    drawn_so_far = np.zeros(len(hands), np.int64)
    for _, simulator, rows, actions in replay(hands):
        rows = rows[actions == STOCK]
        if len(rows):
            drawn = simulator.clone(rows)
            first = drawn_so_far[rows]
            drawn.step(np.full(len(rows), STOCK))
            draws, places = (np.arange(stocks.shape[1]) >= first[:, None]).nonzero()
            others = drawn.views(draws)[0]
            _swap_draws(others, stocks[rows, first][draws], stocks[rows[draws], places])
            values = _valuer().assess(others)[1]
            surprise = values[places == first[draws]] - np.bincount(draws, values) / np.bincount(draws)
            luck[rows] += surprise * (1 - 2 * drawn.to_move)
            drawn_so_far[rows] += 1
    return luck


@kernel
def _swap_draws(views: np.ndarray, drawn: np.ndarray, others: np.ndarray) -> None:
    for row in range(len(views)):
        swap_draw(views[row], drawn[row], others[row])
