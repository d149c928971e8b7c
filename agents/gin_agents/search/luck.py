"""The luck of the stock: how much better each card drawn was than the average of those left.

Every card left was as likely to come, so luck averages 0 whoever plays, and taking it out adds no bias. This is the
chance part of AIVAT (arXiv 1612.06915).
"""

import functools
from collections.abc import Sequence

import numpy as np

from gin_agents.players.loading import load_player
from gin_agents.players.scoring import ScoringPlayer
from gin_agents.search.playouts import at_level_score
from gin_env import MOVES, HandRecord
from gin_env.arrays import replay
from gin_env.game.cards import parse_card, to_bits

_STOCK = MOVES.index("stock")


@functools.cache
def _judge() -> ScoringPlayer:
    """The champion's values serve for any players. Poor values would only take out less of the luck."""
    judge = load_player("champion")
    assert isinstance(judge, ScoringPlayer)
    judge.trained_rules = ()
    return judge


def luck_of(hands: Sequence[HandRecord]) -> np.ndarray:
    """In each hand, the points by which the stock favoured seat 0."""
    luck = np.zeros(len(hands))
    stocks = np.array([[to_bits([parse_card(card)]) for card in hand.stock] for hand in hands])
    for _, simulator, rows, actions in replay(hands):
        if len(rows := rows[actions == _STOCK]):
            drawn = simulator.clone(rows)
            drawn.step(np.full(len(rows), _STOCK))
            views = at_level_score(drawn.views()[0])
            first = stocks.shape[1] - 1 - views["stock_left"]
            draws, places = (np.arange(stocks.shape[1]) >= first[:, None]).nonzero()
            others = views.take(draws)
            others["hand"] ^= stocks[rows, first][draws] ^ stocks[rows[draws], places]
            values = _judge().assess(others)[1]
            surprise = values[places == first[draws]] - np.bincount(draws, values) / np.bincount(draws)
            luck[rows] += surprise * (1 - 2 * drawn.to_move)
    return luck
