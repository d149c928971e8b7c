"""Check the values that users give."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from gin_env.io.errors import InputError, brief, counted, unknown


def choose(what: str, value: object, choices: Collection[str], advice: str = "") -> str:
    """Return the choice that `value` names, whatever its letter case and stray spaces."""
    if isinstance(value, str) and value.strip().lower() in choices:
        return value.strip().lower()
    raise unknown(what, value, choices, advice)


def known_keys(what: str, data: Mapping[Any, Any], keys: Collection[str]) -> dict[str, Any]:
    """Return `data` with its keys in their proper spelling."""
    cleaned = {choose(what, key, keys): value for key, value in data.items()}
    if len(cleaned) < len(data):
        raise InputError(f"a {what} is given twice among {brief(list(data))}")
    return cleaned


def whole_if_exact(value: Any) -> Any:
    """Some programs write every number with a point, and people write 1e6."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def whole_number(what: str, value: Any, low: int, high: int) -> int:
    value = whole_if_exact(value)
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {brief(value)}")
    return int(value)


def flag(what: str, value: Any) -> bool:
    """Text is refused, because "False" would count as true."""
    if not (value is None or isinstance(value, (int, np.integer, np.bool_))):
        raise InputError(f"{what} must be True or False, not {brief(value)}")
    return bool(value)


def true_or_false(what: str, value: Any) -> bool:
    """Read a `flag` in a file, where 0 and 1 could be seats."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be true or false, not {brief(value)}")
    return bool(value)


def check_seed(seed: Any) -> int | None:
    if seed is not None and (isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0):
        raise InputError(f"seed must be a whole number, 0 or more, not {brief(seed)}")
    return None if seed is None else int(seed)


def as_actions(actions: Any, count: int, rows: np.ndarray | None = None) -> np.ndarray:
    """Return one whole number for each table. Whether it is legal there is the simulator's to say."""
    if count == 1 and type(actions) is np.int64:  # the single environment's hot path
        return np.array(actions, ndmin=1)
    array = np.asarray(actions)
    if array.size != count or (array.ndim > 1 and len(array) != count):
        raise InputError(f"expected {counted(count, 'whole-number action')}, one a table, not shape {array.shape}")
    if array.dtype.kind not in "iu" and count:
        given = np.asarray(actions, object).ravel().tolist()
        at = int(np.argmax([np.asarray(each).dtype.kind not in "iu" for each in given]))
        table = at if rows is None else rows[at]
        raise InputError(f"expected whole-number actions, not {brief(given[at])} (table {table})")
    return array.astype(np.int64).ravel()


def as_rows(rows: Any, tables: int) -> np.ndarray:
    """Return table numbers, from one, a list of them, a slice or a mask."""
    array = np.arange(tables)[rows] if isinstance(rows, slice) else np.array(rows, ndmin=1, copy=None)
    if array.dtype == bool and array.shape == (tables,):
        return array.nonzero()[0]
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"rows must be a list of table numbers, or a mask of {tables} tables, not {brief(rows)}")
    numbers = array.astype(np.int64)
    if numbers.size and (outside := numbers.view(np.uint64)).max() >= tables:
        raise InputError(f"there is no table {array[outside.argmax()]}: the tables are 0 to {tables - 1}")
    return numbers
