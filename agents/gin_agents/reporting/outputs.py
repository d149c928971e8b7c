"""Decide what an output may replace. An older output may go, but not work that cannot be made again."""

import re
from collections.abc import Iterable
from pathlib import Path

from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, check_writable
from gin_env.io.plugins import plugin_files

_HEAD_BYTES = 4096
# How each starts, in lower case and without spaces, so that a file which a person has saved again is still known.
_IRREPLACEABLE = {
    "a saved match": re.compile(rb'\{[^\n]*"players":\[(?:"you",|"[^"]*","you"\])[^\n]*"(?:dealer|hands)":(?:\d|\[)'),
    "a grade's answers": re.compile(rb'\{\n?"version":\d+,\n?"set":\d+,'),
    "a text player's log": re.compile(rb'\{"prompt":'),
    "a checkpoint": re.compile(rb'(?s).{0,8}\{"__metadata__":\{"(?:oklahoma_gin|checksum)"'),
}
_RUN_FILES = ("config.toml", "summary.json", "metrics.csv")


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), adds_to: str | None = None) -> None:
    """Fail now if `path` cannot be written, or if writing it would destroy an input, a plug-in or stored work.

    `adds_to` is the kind of stored work that the caller keeps in the file.
    """
    check_writable(path, [*inputs, *plugin_files()])
    kind = _kind_of_work(Path(path))
    if kind not in (None, adds_to):
        raise InputError(f"{path} holds {kind}, which would be overwritten: choose another name")


def _kind_of_work(path: Path) -> str | None:
    if not path.is_file():
        return None
    if path.name in _RUN_FILES and (path.parent / "checkpoints").is_dir():
        return "part of a run"
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    head = head.translate(None, b" \t\r\0").lstrip(b"\xef\xbb\xbf\xff\xfe\n").lower()
    return next((kind for kind, start in _IRREPLACEABLE.items() if start.match(head)), None)
