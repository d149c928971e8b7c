"""Worlds are whole deals that fit a position, and are as well melded as real ones."""

import numpy as np

from gin_env import Simulator
from gin_env.beliefs.worlds import sample_hands
from gin_env.io.arguments import check_seed, whole_number
from gin_env.io.errors import InputError
from gin_env.kernels import kernel, mix, position_key
from gin_env.positions.cards import to_flags
from gin_env.positions.position import PositionLike, to_views
from gin_env.positions.views import have_a_move

MAX_WORLDS = 1 << 16


@kernel
def _world_keys(views: np.ndarray, seed: int, first: int, keys: np.ndarray) -> None:
    for row in range(len(views)):
        key = position_key(views[row], seed)
        for world in range(keys.shape[1]):
            keys[row, world] = mix(key, first + world) & 0x7FFF_FFFF_FFFF_FFFF


def deal_worlds(views: np.ndarray, worlds: range, seed: int) -> Simulator:
    """Deal the numbered worlds of each view in turn.

    A world follows from the position, the seed and its number alone.
    """
    keys = np.empty((len(views), len(worlds)), np.int64)
    _world_keys(views, seed % (1 << 63), worlds.start, keys)
    hands = to_flags(sample_hands(views, keys).ravel())
    return Simulator.from_positions(views.take(np.arange(len(views)).repeat(len(worlds))), keys.ravel(), hands)


def sample_worlds(position: PositionLike, worlds: int, seed: int | None = None) -> Simulator:
    """Return a simulator of `worlds` plausible deals for a position, with its mover in seat 0.

    It sees the position alone.
    """
    views = to_views([position])
    count = whole_number("worlds", worlds, 1, MAX_WORLDS)
    seed = check_seed(seed)
    if not have_a_move(views)[0]:
        raise InputError("the position has no move to make")
    return deal_worlds(views, range(count), int(np.random.default_rng().integers(1 << 63)) if seed is None else seed)
