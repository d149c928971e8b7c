"""Every encoding has a name, a version and a named layout."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from gin_env.beliefs.network import Architecture
from gin_env.compiler.jit import awaits_compiling, kernel
from gin_env.engine.state import Record, aligned_record
from gin_env.io.errors import InputError
from gin_env.positions.position import PositionLike, to_views

_NOTHING = np.dtype([("unused", "i8")], align=True)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.ready: dict[Any, Any] = {}


_THREAD = _PerThread()


@dataclass(frozen=True)
class Block:
    """A block is a stretch of an observation.

    `features` names the entries along its last axis, or along its first for planes.
    """

    shape: tuple[int, ...]
    features: tuple[str, ...]


@dataclass(frozen=True)
class Encoding:
    """An encoding turns a position into a flat float32 observation. Only rounding may change within a version."""

    name: str
    version: int
    blocks: Mapping[str, Block]
    write: Callable[[np.ndarray, np.ndarray], None]
    bounded: bool = True  # every entry is in [0, 1], as in all the built-in ones

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Return where each block lies in an observation."""
        slices = {}
        start = 0
        for name, block in self.blocks.items():
            slices[name] = slice(start, start + math.prod(block.shape))
            start = slices[name].stop
        return slices

    @cached_property
    def size(self) -> int:
        """Return the number of entries in an observation."""
        return sum(math.prod(block.shape) for block in self.blocks.values())

    def encode(self, positions: Iterable[PositionLike] | np.ndarray) -> np.ndarray:
        """Return (n, size) observations of a list of positions."""
        return self.of_views(to_views(positions))

    def of_views(self, views: np.ndarray) -> np.ndarray:
        """This is `encode` for views that come straight from the engine, and so need no check."""
        observations = np.empty((len(views), self.size), np.float32)
        self.write(views, observations)
        return observations

    def split(self, observation: Any) -> dict[str, Any]:
        """Return the blocks of one observation, or of a batch, by name and in their own shapes. It may be a tensor."""
        batch = observation.shape[:-1]
        size = observation.shape[-1]
        if size < self.size:
            raise InputError(f"a {self.name} observation has {self.size} entries, not {size}")
        return {
            name: observation[..., at].reshape((*batch, *self.blocks[name].shape)) for name, at in self.slices.items()
        }

    def describe(self) -> dict[str, Any]:
        """Return the name, the version, and each block's offset, shape and feature names."""
        blocks = [
            {"name": name, "start": self.slices[name].start, "shape": [*block.shape], "features": [*block.features]}
            for name, block in self.blocks.items()
        ]
        return {"name": self.name, "version": self.version, "size": self.size, "blocks": blocks}


@dataclass(frozen=True)
class Compiled:
    """This is the `write` of a built-in encoding. WebAssembly calls the same kernel, with the same records."""

    write_one: Callable[[Record, Record, Record, np.ndarray], None]  # (view, weights, workspace, observation)
    workspace: np.dtype = _NOTHING  # it starts as zeros
    beliefs: Architecture | None = None  # the network whose weights it reads

    @property
    def weights(self) -> np.ndarray:
        return self.beliefs.weights if self.beliefs else np.zeros(1, _NOTHING)

    @property
    def awaits_compiling(self) -> bool:
        loop = _for_each_alone if self.workspace is _NOTHING else _for_each
        return awaits_compiling(loop(self.write_one))

    def __call__(self, views: np.ndarray, observations: np.ndarray) -> None:
        if self.workspace is _NOTHING:  # at one table, passing two more records would cost more than the work
            _for_each_alone(self.write_one)(views, observations)
            return
        if (ready := _THREAD.ready.get(self.write_one)) is None:  # each thread keeps a workspace of its own
            ready = _THREAD.ready[self.write_one] = (
                _for_each(self.write_one),
                self.weights,
                aligned_record(self.workspace),
            )
        ready[0](views, ready[1], ready[2], observations)


@cache
def _for_each(write_one: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def write_all(views: np.ndarray, weights: np.ndarray, workspace: np.ndarray, observations: np.ndarray) -> None:
        for row in range(len(views)):
            write_one(views[row], weights[0], workspace[0], observations[row])

    return write_all


@cache
def _for_each_alone(write_one: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def write_all(views: np.ndarray, observations: np.ndarray) -> None:
        for row in range(len(views)):
            write_one(views[row], None, None, observations[row])

    return write_all
