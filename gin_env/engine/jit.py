"""The `kernel` decorator: numba compilation, with a disk cache that cannot go stale."""

import functools
import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parent.parent


def kernel(function: Function) -> Function:
    """Compile `function` on first use. Kernels never allocate, so they run without reference counting."""
    # numba's own check sees only the function's file, not its callees', so the folder is named after them all.
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or "")
    try:
        compiled = numba.njit(
            cache=folder is not None,
            _nrt=False,
            error_model="numpy",
            no_cfunc_wrapper=True,
            fastmath=True,
            forceinline=True,
        )
        return cast(Function, compiled(function))
    finally:
        numba.config.CACHE_DIR = usual_folder


@functools.cache
def _cache_folder(home: Path) -> Path | None:
    """For the kernels defined in `home`, which may call the engine's, the encoders' and each other."""
    paths = {*_PACKAGE.glob("engine/*.py"), *_PACKAGE.glob("observations/*.py"), *_PACKAGE.glob("beliefs/*.py")}
    paths |= {path for path in home.glob("*.py") if b"@kernel" in path.read_bytes()}
    sources = b"".join(path.read_bytes() for path in sorted(paths))
    digest = hashlib.sha256(sources + numba.__version__.encode()).hexdigest()[:16]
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
