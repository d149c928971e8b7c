"""Where compiled kernels are kept. A folder is named after all the source behind it, so it cannot go stale."""

import functools
import hashlib
import inspect
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

# `game` and `io` are plain Python, and no kernel takes a constant from them.
_IMPORT = re.compile(rb"^from (gin_env|gin_agents)(?!\.game|\.io)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _imports(source: Path) -> set[Path]:
    """The project's files that this one imports."""
    found = set()
    for package, module, names in _IMPORT.findall(source.read_bytes()):
        home = Path(inspect.getfile(sys.modules[package.decode()])).parent.joinpath(*module.decode().split("."))
        found |= {home.with_suffix(".py"), *(home / f"{name}.py" for name in re.findall(r"\w+", names.decode()))}
    return {path for path in found if path.is_file()}


def compiled_sources(*sources: Path) -> set[Path]:
    """These files, and all of the project's that they import, however indirectly."""
    reached, waiting = set(sources), list(sources)
    while waiting:
        waiting += (new := _imports(waiting.pop()) - reached)
        reached |= new
    return reached


def source_digest(*sources: Path, also: Iterable[Path] = ()) -> str:
    """Of the `compiled_sources`, and of some files whose imports do not count."""
    paths = compiled_sources(*sources) | set(also)
    return hashlib.sha256(b"".join(sorted(path.read_bytes() for path in paths))).hexdigest()[:16]


def cache_for(function: Any, *sources: Path) -> Any:
    """numba's own would go by the file's place, and so compile again for each copy of the same code."""
    if not (folder := _cache_folder(*sources)):
        return caching.NullCache()

    class Locator(caching._CacheLocator):
        @classmethod
        def from_function(cls, *_: Any) -> "Locator":
            return cls()

        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> str:
            return str(folder)

        def get_disambiguator(self) -> str:
            return str(function.__code__.co_firstlineno)

    class Files(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):
        _impl_class = Files

    return Cache(function)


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
