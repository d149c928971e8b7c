"""Wording shared by the errors that name a user's mistake."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any


def brief(value: object) -> str:
    """A value for a message: quoted, on one line, and not too long."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(what: str, value: object, choices: Collection[str], advice: str = "") -> ValueError:
    nearest = difflib.get_close_matches(str(value)[:100].lower(), list(choices), n=1, cutoff=0.5)
    hint = f": did you mean {nearest[0]!r}?" if nearest else "."
    return ValueError(f"unknown {what} {brief(value)}{hint} {advice or 'Choose from ' + ', '.join(choices)}")


def choose(what: str, value: object, choices: Collection[str], advice: str = "") -> str:
    """The choice that `value` names, whatever its letter case and stray spaces."""
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    raise unknown(what, value, choices, advice)


def known_keys(what: str, data: Mapping[Any, Any], keys: Collection[str]) -> dict[str, Any]:
    """`data` with its keys in their proper spelling."""
    cleaned = {choose(what, key, keys): value for key, value in data.items()}
    if len(cleaned) < len(data):
        raise ValueError(f"a {what} is given twice among {brief(list(data))}")
    return cleaned


def whole_if_exact(value: Any) -> Any:
    """Some programs write every number with a point, and people write 1e6."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def whole_number(what: str, value: Any, low: int, high: int) -> int:
    value = whole_if_exact(value)
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise ValueError(f"{what} must be a whole number from {low:,} to {high:,}, not {brief(value)}")
    return int(value)


def check_version(what: str, found: object, newest: int) -> None:
    found = whole_if_exact(found)
    if isinstance(found, bool) or not isinstance(found, int) or found < 1:
        raise ValueError(f"{what} has no valid format version (found {brief(found)})")
    if found > newest:
        raise ValueError(f"{what} has format version {found}, newer than this release reads ({newest}): upgrade it")
