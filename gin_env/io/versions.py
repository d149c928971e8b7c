"""Every stored format carries a version."""

from collections.abc import Mapping
from typing import Any

from gin_env.io.arguments import whole_if_exact
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike
from gin_env.io.text import parse_json, read_text


def check_version(what: str, found: object, newest: int) -> None:
    found = whole_if_exact(found)
    if isinstance(found, bool) or not isinstance(found, int) or found < 1:
        raise InputError(f"{what} has no valid format version (found {brief(found)})")
    if found > newest:
        raise InputError(f"{what} has format version {found}, newer than this release reads ({newest}): upgrade it")


class DamagedFileError(InputError):
    """The file is cut short or corrupt, as opposed to being from a newer release."""


def read_document(
    path: PathLike, what: str, newest: int, needs: Mapping[str, Any], max_bytes: int = 1 << 20
) -> dict[str, Any]:
    """Read one of our small JSON files, with a value of the given type for each key that the caller needs."""
    try:
        document = dict(parse_json(read_text(path, what, max_bytes)))
    except (ValueError, TypeError) as error:
        raise DamagedFileError(f"{what} {path} is damaged: {error}") from None
    if isinstance(document.get("version"), int):
        check_version(str(path), document["version"], newest)
    for key, kind in {"version": int, **needs}.items():
        if not isinstance(document.get(key), kind):
            raise DamagedFileError(f"{what} {path} is damaged: it has no valid {key!r}")
    return document
