"""How a batch of seats is put to a player, whatever kind of object that player is."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from gin_env.engine.state import VIEW
from gin_env.engine.table import copy_movers
from gin_env.engine.view import is_legal
from gin_env.errors import brief
from gin_env.game.cards import parse_move
from gin_env.game.position import to_positions, why_illegal

# (views, one random word for each) -> actions. An illegal action forfeits the hand.
Policy: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]


def movers(tables: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Copies of the movers' views, so that nothing a player is handed leads back to a table, and their dice."""
    views, noise = np.empty(len(rows), VIEW), np.empty(len(rows), np.int64)
    copy_movers(tables, rows, views, noise)
    return views, noise


def as_policy(player: Any) -> Policy:
    """The project's own players act on views. Any other object is given positions, and its mistakes raise."""
    if hasattr(player, "act_on_views"):
        return player.act_on_views
    if isinstance(player, type) or not (hasattr(player, "move") or hasattr(player, "moves")):
        raise ValueError(f"an opponent is a baseline's name or an object with move(position), not {brief(player)}")

    def act(views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        positions = to_positions(views)
        moves = player.moves(positions) if callable(getattr(player, "moves", None)) else map(player.move, positions)
        actions = np.array([parse_move(move) for move in moves], np.int64)
        for view, action in zip(views, actions, strict=True):
            if not is_legal(view, action):
                raise ValueError(f"the opponent made an {why_illegal(view, action)}")
        return actions

    return act
