"""What every encoding has in common: a name, a version and a named layout."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gin_env.game.position import PositionLike, to_views


@dataclass(frozen=True)
class Block:
    """A stretch of an observation. `features` names the entries along its last axis, or along its first for planes."""

    shape: tuple[int, ...]
    features: tuple[str, ...]


@dataclass(frozen=True)
class Encoding:
    """A flat float32 observation. Only rounding may change within a version."""

    name: str
    version: int
    blocks: Mapping[str, Block]
    write: Callable[[np.ndarray, np.ndarray], None]
    bounded: bool = True  # every entry is in [0, 1], as in all the built-in ones

    @cached_property
    def slices(self) -> dict[str, slice]:
        slices, start = {}, 0
        for name, block in self.blocks.items():
            slices[name] = slice(start, start + math.prod(block.shape))
            start = slices[name].stop
        return slices

    @cached_property
    def size(self) -> int:
        return sum(math.prod(block.shape) for block in self.blocks.values())

    def encode(self, positions: Iterable[PositionLike] | np.ndarray) -> np.ndarray:
        """(n, size) observations of a list of positions."""
        views = to_views(positions)
        observations = np.empty((len(views), self.size), np.float32)
        self.write(views, observations)
        return observations

    def split(self, observation: Any) -> dict[str, Any]:
        """The blocks of one observation, or of a batch, by name and in their own shapes. It may be a tensor."""
        batch, size = observation.shape[:-1], observation.shape[-1]
        if size < self.size:
            raise ValueError(f"a {self.name} observation has {self.size} entries, not {size}")
        return {
            name: observation[..., at].reshape((*batch, *self.blocks[name].shape)) for name, at in self.slices.items()
        }

    def describe(self) -> dict[str, Any]:
        blocks = [
            {"name": name, "start": self.slices[name].start, "shape": [*block.shape], "features": [*block.features]}
            for name, block in self.blocks.items()
        ]
        return {"name": self.name, "version": self.version, "size": self.size, "blocks": blocks}
