"""Keep compiled kernels between runs. A folder is named after all the code behind it, so it cannot go stale."""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from gin_env.io.files import write_atomically

# `game`, `positions` and `io` are plain Python, and no kernel takes a constant from them.
_IMPORT = re.compile(
    r"^from (gin_env|gin_agents)(?!\.game|\.positions|\.io)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE
)
_PROSE = re.compile(
    r"""
      ^[ ]*"{3} (?s:(?!"{3}).)* "{3} (?=[ ]*(?:\#|$))  # a docstring
    | (?P<string> "{3}(?s:.*?)"{3} | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' )  # kept, with any # in it
    | \#.*  # a comment
    """,
    re.MULTILINE | re.VERBOSE,
)


@functools.cache
def _code_of(source: Path) -> str:
    """Return the file without its comments, docstrings and blank lines. Parsing it would slow every start."""
    stripped = _PROSE.sub(lambda found: found["string"] or "", source.read_text(encoding="utf-8"))
    return "\n".join(line.rstrip() for line in stripped.splitlines() if line.strip())


@functools.cache
def _imports(source: Path) -> set[Path]:
    """Return the project's files that this one imports."""
    found = set()
    for package, module, names in _IMPORT.findall(_code_of(source)):
        home = Path(inspect.getfile(sys.modules[package])).parent.joinpath(*module.split("."))
        found |= {home.with_suffix(".py"), *(home / f"{name}.py" for name in re.findall(r"\w+", names))}
    return {path for path in found if path.is_file()}


def compiled_sources(*sources: Path) -> set[Path]:
    """Return these files, and all of the project's that they import, however indirectly."""
    reached = set(sources)
    waiting = list(sources)
    while waiting:
        new = _imports(waiting.pop()) - reached
        waiting += new
        reached |= new
    return reached


def source_digest(*sources: Path, also: Iterable[Path] = ()) -> str:
    """Digest the code in the `compiled_sources`, and in some files whose imports do not count."""
    paths = compiled_sources(*sources) | set(also)
    return _digest("\n".join(sorted(map(_code_of, paths))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class _Files:
    """It keeps one kernel's machine code, in a file for each signature.

    A file that is damaged or unwritten is just a miss.

    numba's own store raises then, and has an index that two processes can write over each other.
    """

    def __init__(self, folder: Path, kernel_name: str) -> None:
        self._folder = folder
        self._kernel_name = kernel_name

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._kernel_name}-{_digest(repr(key))}.zlib"

    def load(self, key: Any) -> Any:
        try:
            pickled = zlib.decompress(self._path(key).read_bytes())  # which also verifies a checksum
        except (OSError, zlib.error):
            return None
        return pickle.loads(pickled)

    def save(self, key: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            write_atomically(self._path(key), zlib.compress(serialize.dumps(compiled), level=1))


def is_missing(*sources: Path) -> bool:
    """Tell whether there is a cache for the code in these files, with nothing in it yet."""
    folder = _cache_folder(*sources)
    return folder is not None and not any(folder.iterdir())


def cache_for(function: Any, *sources: Path) -> Any:
    """numba's own would go by the file's place and the function's line, and so compile the same code again."""
    if not (folder := _cache_folder(*sources)):
        return caching.NullCache()

    class Locator(caching._CacheLocator):
        @classmethod
        def from_function(cls, *_: Any) -> "Locator":
            return cls()

        def ensure_cache_path(self) -> None:
            """`_Files` makes the folder, and puts up with a full disk."""

        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> str:
            return ""

        def get_disambiguator(self) -> str:
            return ""

    class Results(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):
        _impl_class = Results

        def __init__(self) -> None:
            super().__init__(function)
            self._cache_file = _Files(Path(self.cache_path), self._impl.filename_base)

    return Cache()


@functools.cache
def _cache_folder(*sources: Path) -> Path | None:
    digest = f"{source_digest(*sources)}-{numba.__version__}"
    for root in _cache_roots():
        try:
            root.mkdir(parents=True, exist_ok=True, mode=0o700)
            if hasattr(os, "getuid") and root.stat().st_uid != os.getuid():
                continue  # the cache holds machine code, so another user's folder is not to be trusted
            (root / digest).mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=root / digest).close()
        except OSError:
            continue
        return root / digest
    return None


def _cache_roots() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen) / "oklahoma-gin"
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    if home.is_absolute():
        yield home / "oklahoma-gin"
    try:
        yield Path(tempfile.gettempdir()) / f"oklahoma-gin-{os.getuid() if hasattr(os, 'getuid') else 'cache'}"
    except OSError:
        return
