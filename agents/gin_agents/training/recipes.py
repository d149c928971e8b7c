"""The recipes and sweeps that ship with the package, by name."""

import os
from pathlib import Path

from gin_env.io.errors import InputError, brief, unknown
from gin_env.io.files import PathLike

_PACKAGE = Path(__file__).parent.parent
# A wheel has the repository's configs/ inside the package.
_FOLDERS = (_PACKAGE / "recipes", _PACKAGE.parent.parent / "configs")


def find_recipe(source: PathLike) -> Path:
    """The user's own file if there is one, and else the shipped `strong`, `strong.toml` or `configs/strong.toml`."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a file, a recipe's name or a dictionary of settings, not {brief(source)}")
    path = Path(source).expanduser()
    if (path.exists() and not path.is_dir()) or path.parent not in (Path(), Path("configs")):
        return path
    shipped = {each.stem: each for each in sorted(next(filter(Path.is_dir, _FOLDERS)).glob("*.toml"))}
    if (name := path.name.strip().lower().removesuffix(".toml")) in shipped:
        return shipped[name]
    if path.suffix:
        return path
    raise unknown("recipe", os.fspath(source), shipped, f"Give a TOML file, or one of {', '.join(shipped)}")
