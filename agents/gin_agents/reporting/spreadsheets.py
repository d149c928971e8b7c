"""Write CSV that a spreadsheet reads as data."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a name such as `=1+1`."""
    risky = isinstance(cell, str) and (cell.lstrip()[:1] in ("=", "+", "-", "@") or cell[:1] in ("\t", "\r"))
    return "'" + cell if risky else cell


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_as_text, columns))
    writer.writerows([_as_text(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()
