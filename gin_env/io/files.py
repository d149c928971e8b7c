"""Reading files as people save them, and writing files so that a crash never leaves half of one."""

import codecs
import contextlib
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from gin_env.errors import brief

PathLike: TypeAlias = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"


def decode(data: bytes) -> str:
    """UTF-8 with or without a BOM, UTF-16 with one, or else Windows' own encoding. Line ends become newlines."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").rstrip("\x1a")


def read_bytes(path: PathLike, what: str, max_bytes: int) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(max_bytes + 1) if os.fstat(file.fileno()).st_size <= max_bytes else None
    except OSError as error:
        raise ValueError(f"cannot read {what} {path}: {error.strerror}") from None
    if data is None or len(data) > max_bytes:
        raise ValueError(f"{path} is too large: the limit for {what} is {max_bytes:,} bytes")
    return data


def read_text(path: PathLike, what: str, max_bytes: int) -> str:
    return decode(read_bytes(path, what, max_bytes))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " * ("\n" in text.strip()) + f"column {error.colno}"
        raise ValueError(f"not valid JSON: {error.msg} ({where})") from None
    except RecursionError:
        raise ValueError("not valid JSON: nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {brief(key)} is given twice")
        found[key] = value
    return found


@contextlib.contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that appears under `path` only once it is complete and on disk."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with atomic_file(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def check_writable(path: PathLike) -> None:
    """Fail now, not after the work, if `path` cannot be written."""
    path = Path(path).absolute()
    folder = next(parent for parent in path.parents if parent.exists())
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"cannot write {path}: {folder} is not a writable folder")
