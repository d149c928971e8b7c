"""Observation encodings. A released version is never changed or removed: stored bots name the one they need."""

from gin_env.errors import choose
from gin_env.observations.insight import INSIGHT
from gin_env.observations.layout import Encoding
from gin_env.observations.lookahead import LOOKAHEAD
from gin_env.observations.planes import PLANES

__all__ = ["Encoding", "get_encoding"]

ENCODINGS = {"planes": {1: PLANES}, "lookahead": {1: LOOKAHEAD}, "insight": {1: INSIGHT}}


def get_encoding(name: str, version: int | None = None) -> Encoding:
    """An encoding by name; its newest version unless one is given."""
    versions = ENCODINGS[choose("observation", name, ENCODINGS)]
    if version is None:
        return versions[max(versions)]
    if not isinstance(version, int) or version not in versions:
        raise ValueError(f"observation {name!r} version {version!r} is newer than this release knows: upgrade it")
    return versions[version]
