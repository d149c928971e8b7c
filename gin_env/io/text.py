"""Reading text as people save it."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike, read_bytes

MAX_LINE = 1 << 16
_MOST_DIGITS = 100
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken: by looks, "λ" passes for Windows' "Î»"


def _encoding_of(data: bytes, path: PathLike) -> str:
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    if not found:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return min((each.encoding for each in found), key=_ENCODINGS.index)


def tidy(text: str) -> str:
    """Without what editors and web pages add: a BOM, Windows' line ends and end mark, and no-break spaces."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def from_pipe(data: bytes) -> str:
    return tidy(data.decode(errors="replace"))


def read_text(path: PathLike, what: str, max_bytes: int) -> str:
    data = read_bytes(path, what, max_bytes)
    return tidy(data.decode(_encoding_of(data, path)))


def read_lines(path: PathLike, what: str) -> Iterator[tuple[int, str]]:
    """(number, text) of each line that is not blank, holding one at a time. The first lines show the encoding."""
    try:
        with open(path, "rb", buffering=MAX_LINE) as file:
            head = file.peek()  # type: ignore[attr-defined]
            whole_characters = head[: head.rfind(b"\n") & ~1]
            lines = io.TextIOWrapper(file, _encoding_of(whole_characters, path), errors="replace")
            for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE + 2), ""), 1):
                if len(line.rstrip("\n")) > MAX_LINE:
                    raise InputError(f"{path}, line {number}: the line is longer than {MAX_LINE:,} characters")
                if text := tidy(line).strip():
                    yield number, text
    except OSError as error:
        raise InputError(f"cannot read {what} {path}: {error.strerror}") from None


def smart_quote_advice(text: str) -> str:
    """To add to a syntax error."""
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
