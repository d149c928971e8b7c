"""Observation encodings. A released version is never changed or removed: stored bots name the one they need."""

from gin_env.observations.foresight import FORESIGHT
from gin_env.observations.insight import INSIGHT
from gin_env.observations.layout import Encoding
from gin_env.observations.lookahead import LOOKAHEAD
from gin_env.observations.planes import PLANES
from gin_env.registry import Registry, origin

__all__ = ["Encoding", "get_encoding"]

WITH_CANDIDATES = ("lookahead", "insight", "foresight")  # each has all the features of the one before
ENCODINGS = Registry[dict[int, Encoding]]("observation")  # by name, and then by version
for _encoding in (PLANES, LOOKAHEAD, INSIGHT, FORESIGHT):
    ENCODINGS.add(_encoding.name, {_encoding.version: _encoding}, origin(_encoding.write), built_in=True)


def get_encoding(name: str, version: int | None = None) -> Encoding:
    """An encoding by name; its newest version unless one is given."""
    versions = ENCODINGS.find(name)
    if version is None:
        return versions[max(versions)]
    if not isinstance(version, int) or version not in versions:
        if name in ENCODINGS.plugins:
            raise ENCODINGS.blame(name, f"is version {max(versions)}, but version {version!r} is needed")
        raise ValueError(f"observation {name!r} version {version!r} is newer than this release knows: upgrade it")
    return versions[version]
