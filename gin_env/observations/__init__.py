"""This package holds observation encodings.

A released version is never changed or removed: stored bots name the one they need.
"""

from dataclasses import dataclass

import numpy as np

from gin_env.io.errors import InputError, brief
from gin_env.io.registry import Registry
from gin_env.observations.built_in import BUILT_IN, WITH_CANDIDATES
from gin_env.observations.layout import Encoding

__all__ = ["WITH_CANDIDATES", "Encoding", "get_encoding"]

ENCODINGS = Registry[dict[int, Encoding]]("observation", __name__)  # by name, and then by version
for _encoding in BUILT_IN:
    ENCODINGS.add(_encoding.name, {_encoding.version: _encoding}, "built in", built_in=True)
_MOST_JOINED = 8


def get_encoding(name: str, version: int | None = None) -> Encoding:
    """Return an encoding by name; its newest version unless one is given.

    `lookahead+history` is those two, side by side.
    """
    if isinstance(name, str) and "+" in name:
        return _joined(name, version)
    versions = ENCODINGS.find(name)
    if version is None:
        return versions[max(versions)]
    if not isinstance(version, int) or version not in versions:
        if name in ENCODINGS.plugins:
            raise ENCODINGS.blame(name, f"is version {max(versions)}, but version {version!r} is needed")
        raise InputError(f"observation {name!r} version {version!r} is newer than this release knows: upgrade it")
    return versions[version]


@dataclass(frozen=True)
class _SideBySide:
    parts: tuple[Encoding, ...]

    def __call__(self, views: np.ndarray, observations: np.ndarray) -> None:
        blocks = [np.empty((len(views), part.size), np.float32) for part in self.parts]
        for part, block in zip(self.parts, blocks, strict=True):
            part.write(views, block)
        np.concatenate(blocks, axis=1, out=observations)


def _joined(name: str, version: int | None) -> Encoding:
    """Its version rises whenever a part's does. A block whose name is taken gets its encoding's name before it."""
    parts = tuple(map(get_encoding, name.split("+", _MOST_JOINED)))
    if len({part.name for part in parts}) < len(parts) or len(parts) > _MOST_JOINED:
        raise InputError(f"join up to {_MOST_JOINED} different observations with '+', not {brief(name)}")
    name = "+".join(part.name for part in parts)
    newest = 1 + sum(part.version - 1 for part in parts)
    blocks = {}
    if version not in (None, newest):
        raise InputError(f"observation {name!r} is version {newest}, but version {version!r} is needed")
    for part in parts:
        for key, block in part.blocks.items():
            blocks[f"{part.name}.{key}" if key in blocks else key] = block
    return Encoding(name, newest, blocks, _SideBySide(parts), all(part.bounded for part in parts))
