"""The `kernel` decorator compiles with numba, and does each piece of work once.

By itself numba optimises every function, makes machine code of it and wraps it for Python, and then does the first two
again inside each caller. Here a kernel that another kernel calls is only translated to LLVM's code. The kernel that
Python calls takes those in, and is the one that is optimised and cached.
"""

import functools
import gc
import inspect
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import types
from numba.core import codegen, compiler, registry
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate

from gin_env.compiler.cache import cache_for, is_missing

Function = TypeVar("Function", bound=Callable[..., Any])
# Kernels never allocate, so they run without reference counting.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "fastmath": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. A kernel that calls it gets a copy of its code."""
    return cast(Function, _Kernel(function, inline=True))


def subroutine(function: Function) -> Function:
    """Mark a `kernel` that is large and has several callers, so that a copy in each would be slow to compile."""
    return cast(Function, _Kernel(function, inline=False))


def awaits_compiling(function: Callable[..., Any]) -> bool:
    """Tell whether another process could save this one time by compiling the kernel into the cache."""
    return isinstance(function, _Kernel) and not function.overloads and is_missing(*function._sources())


class _Kernel(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function, targetoptions=_OPTIONS | {"nogil": True})
        self._inline = inline
        self._translations = dict[tuple[Any, ...], Any]()

    def __reduce__(self) -> str:
        """Pickle by name, so that a kernel which holds another in its closure is found in the cache again."""
        return str(self.__qualname__)

    def _sources(self) -> list[Path]:
        held = [cell.cell_contents for cell in self.py_func.__closure__ or ()]
        return [Path(inspect.getfile(each.py_func)) for each in (self, *held) if isinstance(each, _Kernel)]

    def compile(self, signature: Any) -> Any:
        """Compile for a call from Python."""
        if not self.overloads:
            self._cache = cache_for(self.py_func, *self._sources())
        was_collecting = gc.isenabled()
        gc.disable()  # compiling makes millions of objects that last, and scanning them again and again is slow
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()
            _PROGRESS.end_line()

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """Return what another kernel sees."""

        def generic(_: Any, arguments: tuple[Any, ...], keywords: Any) -> Any:
            return self.translated(tuple(map(_widest, arguments))).signature

        def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            callee = self.translated(signature.args)
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, arguments)

        lower_builtin(call, types.VarArg(types.Any))(call)
        return types.Function(type(self.__name__, (AbstractTemplate,), {"key": staticmethod(call), "generic": generic}))

    @global_compiler_lock
    def translated(self, arguments: tuple[Any, ...]) -> Any:
        """Return numba's result for these types of argument, whose `library` holds LLVM's code."""
        if arguments not in self._translations:
            _PROGRESS.advance()
            flags = compiler.Flags()
            options = {"no_cpython_wrapper": True, "forceinline": self._inline}
            self.targetdescr.options.parse_as_flags(flags, _OPTIONS | options)
            flags.no_compile = True
            library = _Unoptimised(self.targetctx.codegen(), self.__name__)
            self._translations[arguments] = compiler.compile_extra(
                self.typingctx, self.targetctx, self.py_func, arguments, None, flags, {}, library
            )
            library.finalize()
        return self._translations[arguments]


def _widest(kind: Any) -> Any:
    """Without this, numba would translate a kernel again for each integer type and each constant that it is passed."""
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)


class _Unoptimised(codegen.JITCodeLibrary):
    """The outermost caller optimises, for all its callees at once."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Progress:
    """It explains the pause. A terminal gets a running count, and a log a line now and then."""

    def __init__(self) -> None:
        self._done = 0
        self._said_at = -1e9
        self._line_is_open = False

    def advance(self) -> None:
        self._done += 1
        line = f"Compiling the gin engine, which is cached for next time: part {self._done}"
        if sys.stderr is not None and sys.stderr.isatty():
            self._line_is_open = True
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._said_at > 10:
            self._said_at = time.monotonic()
            print(line, file=sys.stderr, flush=True)

    def end_line(self) -> None:
        if self._line_is_open:
            self._line_is_open = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


_PROGRESS = _Progress()
