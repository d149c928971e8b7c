"""Read text as people save it."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike, read_bytes

MAX_LINE = 1 << 16
_MOST_DIGITS = 100


def _decoded(data: bytes) -> Any:
    """Read it by its BOM, or else as UTF-8 if it is that, or else as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])


def tidy(text: str) -> str:
    """Take out what editors and web pages add: a BOM, Windows' line ends and end mark, and no-break spaces."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def from_pipe(data: bytes) -> str:
    return tidy(data.decode(errors="replace"))


def read_text(path: PathLike, what: str, max_bytes: int) -> str:
    return tidy(_decoded(read_bytes(path, what, max_bytes)).unicode_markup)


def read_lines(path: PathLike, what: str) -> Iterator[tuple[int, str]]:
    """Yield (number, text) of each line that is not blank, holding one at a time. The first lines show the encoding."""
    try:
        with open(path, "rb", buffering=MAX_LINE) as file:
            head = file.peek()  # type: ignore[attr-defined]
            line_end = head.rfind(b"\n")
            whole_characters = head[: line_end - line_end % 2]  # UTF-16 has two bytes to each
            lines = io.TextIOWrapper(file, _decoded(whole_characters).original_encoding or "utf-8", errors="replace")
            for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE + 2), ""), 1):
                if len(line.rstrip("\n")) > MAX_LINE:
                    raise InputError(f"{path}, line {number}: the line is longer than {MAX_LINE:,} characters")
                if text := tidy(line).strip():
                    yield number, text
    except OSError as error:
        raise InputError(f"cannot read {what} {path}: {error.strerror}") from None


def smart_quote_advice(text: str) -> str:
    """Return advice to add to a syntax error."""
    found = re.search("[“”„‘’]", text)
    return f'. It has smart quotes, such as {found[0]}: type plain ones (") instead' if found else ""


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_int=_short_int)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise InputError(f"not valid JSON: {error.msg} ({where}){smart_quote_advice(text)}") from None
    except RecursionError:
        raise InputError("not valid JSON: nested too deeply") from None


def _short_int(digits: str) -> int:
    if len(digits) > _MOST_DIGITS:
        raise InputError(f"the number {brief(digits)} has over {_MOST_DIGITS} digits")
    return int(digits)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {brief(key)} is given twice")
        found[key] = value
    return found
