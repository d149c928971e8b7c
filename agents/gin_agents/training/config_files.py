"""Find and read settings as people write them: in TOML files, as shipped recipes and on the command line."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from gin_env.io.errors import InputError, brief, unknown
from gin_env.io.files import PathLike, user_path
from gin_env.io.text import read_text, smart_quote_advice

_PACKAGE = Path(__file__).parent.parent
# A wheel has the repository's configs/ inside the package.
_FOLDERS = (_PACKAGE / "recipes", _PACKAGE.parent.parent / "configs")
MAX_CONFIG_BYTES = 1 << 20
_ESCAPES = {
    "\b": r"a backspace, \b",
    "\t": r"a tab, \t",
    "\n": r"a line break, \n",
    "\f": r"a form feed, \f",
    "\r": r"a return, \r",
}
_PATH_ADVICE = (
    r"In double quotes a backslash starts an escape: write a path as 'runs\first', in single quotes, or with /"
)


def find_recipe(source: PathLike) -> Path:
    """Return the user's own file if there is one, and else the shipped `strong`, `strong.toml` or
    `configs/strong.toml`.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a file, a recipe's name or a dictionary of settings, not {brief(source)}")
    path = user_path(source)
    if (path.exists() and not path.is_dir()) or path.parent not in (Path(), Path("configs")):
        return path
    shipped = {each.stem: each for each in sorted(next(filter(Path.is_dir, _FOLDERS)).glob("*.toml"))}
    if (name := path.name.strip().lower().removesuffix(".toml")) in shipped:
        return shipped[name]
    if path.suffix:
        return path
    raise unknown("recipe", os.fspath(source), shipped, f"Give a TOML file, or one of {', '.join(shipped)}")


def read_toml(path: PathLike, what: str, stored: bool = False) -> dict[str, Any]:
    """A `stored` file is one that we wrote, so what it holds was meant."""
    text = read_text(path, what, MAX_CONFIG_BYTES)
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = f". {_PATH_ADVICE}" if re.search("Unescaped '|hex value", str(error)) else smart_quote_advice(text)
        raise InputError(f"{path} is not valid TOML: {error}{advice}") from None
    if not stored:
        _refuse_escapes(settings, f"{path}: ")
    return settings


def parse_override(text: str) -> tuple[str, Any]:
    """Read `ppo.entropy=0.02` as a key and a value. What is not a TOML value is taken as a string."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"write a setting as KEY=VALUE, not {brief(text)}")
    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value.strip()
    _refuse_escapes({key: parsed}, "")
    return key, parsed


def _refuse_escapes(value: Any, where: str) -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            _refuse_escapes(key, where)
            _refuse_escapes(item, f"{where}{key} = " if isinstance(item, str) else where)
    elif isinstance(value, list):
        for item in value:
            _refuse_escapes(item, where)
    elif isinstance(value, str) and not value.lower().startswith(("exec:", "stateful:")):  # a command may mean them
        for character in value.strip("\n"):
            if character in _ESCAPES:
                raise InputError(f"{where}{brief(value)} holds {_ESCAPES[character]}. {_PATH_ADVICE}")
