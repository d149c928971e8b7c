"""The `kernel` decorator: numba compilation, with a disk cache that cannot go stale."""

import functools
import hashlib
import inspect
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_IMPORT = re.compile(rb"^from (gin_env|gin_agents)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on first use. Kernels never allocate, so they run without reference counting."""
    # numba's own check sees only the function's file, not its callees', so the folder is named after them all.
    folder = _cache_folder(Path(inspect.getfile(function)))
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")
    try:
        compiled = numba.njit(
            cache=folder is not None,
            _nrt=False,
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            fastmath=True,
            forceinline=True,
        )
        return cast(Function, compiled(function))
    finally:
        numba.config.CACHE_DIR = usual_folder


@functools.cache
def _imports(source: Path) -> set[Path]:
    """The project's files that this one imports."""
    found = set()
    for package, module, names in _IMPORT.findall(source.read_bytes()):
        home = Path(inspect.getfile(sys.modules[package.decode()])).parent.joinpath(*module.decode().split("."))
        found |= {home.with_suffix(".py"), *(home / f"{name}.py" for name in re.findall(r"\w+", names.decode()))}
    return {path for path in found if path.is_file()}


def source_digest(source: Path) -> str:
    """Of a file and of all the project's files that it imports, however indirectly."""
    reached, waiting = {source}, [source]
    while waiting:
        waiting += (new := _imports(waiting.pop()) - reached)
        reached |= new
    return hashlib.sha256(b"".join(sorted(path.read_bytes() for path in reached))).hexdigest()[:16]


@functools.cache
def _cache_folder(source: Path) -> Path | None:
    digest = f"{source_digest(source)}-{numba.__version__}"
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


class _CompileNotice(event.Listener):
    """Explains the pause, once in a process."""

    shown = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.shown and module.startswith(("gin_env", "gin_agents")):
            self.shown = True
            print("Compiling the gin engine; this takes some seconds and is cached for next time.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
