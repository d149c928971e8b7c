"""A short digest of what a player or a plug-in is made of, so that stored work is reused only for the same thing.

Paths, comments and line numbers are left out. A library counts by its name alone.
"""

import ast
import functools
import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_OUR_PACKAGES = ("gin_env", "gin_agents")
_LIBRARY_FOLDERS = ("site-packages", "dist-packages", "node_modules", *_OUR_PACKAGES)
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".lua", ".jl", ".r", ".sh")
_RELATIVE_PATH = re.compile(r"""["'](\.\.?/[^"'\s]{1,200})["']""")


def fingerprint_of(*parts: Any) -> str:
    """Of files and folders given as `Path`, of functions and classes with all that they refer to, and of plain data."""
    digest = hashlib.sha256()
    for piece in _pieces(parts, {}):
        digest.update(hashlib.sha256(piece.encode(errors="replace") if isinstance(piece, str) else piece).digest())
    return digest.hexdigest()[:16]


def is_library_file(path: Path) -> bool:
    return path.is_relative_to(sysconfig.get_path("stdlib")) or any(part in _LIBRARY_FOLDERS for part in path.parts)


def with_local_imports(script: Path) -> set[Path]:
    """A file, and the user's own that it imports, however indirectly or late."""
    script = script.resolve()
    reached, waiting = {script}, [script]
    while waiting:
        found = {path.resolve() for path in _imported_by(waiting.pop(), script.parent) if path.is_file()}
        new = {path for path in found - reached if not is_library_file(path)}
        reached |= new
        waiting += new
    return reached


def _imported_by(file: Path, top_folder: Path) -> Iterator[Path]:
    """The places where its imports may be."""
    if file.suffix.lower() in _SCRIPTS:
        for name in _RELATIVE_PATH.findall(file.read_text(encoding="utf-8", errors="replace")):
            path = file.parent / name
            yield path if path.suffix.lower() in _SCRIPTS else file.parent / (name + file.suffix)
    for node in ast.walk(_syntax_of(file) or ast.Pass()):
        if isinstance(node, ast.Import):
            modules, levels_up = [alias.name for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            modules, levels_up = [f"{node.module or ''}.{alias.name}" for alias in node.names], node.level
        else:
            continue
        for root in file.parents[levels_up - 1 : levels_up] if levels_up else (top_folder, Path.cwd()):
            for module in modules:
                place = root
                for name in filter(None, module.split(".")):
                    yield from (place / f"{name}.py", place / name / "__init__.py")
                    place /= name


def _syntax_of(file: Path) -> ast.Module | None:
    try:
        return ast.parse(file.read_bytes()) if file.suffix.lower() == ".py" else None
    except (SyntaxError, ValueError):
        return None


def _file_digest(file: Path) -> str:
    if syntax := _syntax_of(file):
        return fingerprint_of(ast.unparse(syntax))
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _is_users(thing: Any) -> bool:
    """Of a function, a class or a module."""
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None)
    return not is_library_file(Path(file)) if file else name not in sys.stdlib_module_names


def _pieces(thing: Any, seen: dict[int, Any]) -> Iterator[str | bytes]:
    """`seen` ends circles, and keeps its objects alive so that no id is used twice."""
    thing = getattr(thing, "py_func", thing) if callable(thing) else thing  # inside a numba kernel
    if thing is None or isinstance(thing, str | bytes | int | float | complex | range | np.generic):
        yield repr(thing)
    elif isinstance(thing, Path):
        files = filter(Path.is_file, thing.rglob("*")) if thing.is_dir() else with_local_imports(thing)
        yield from sorted(map(_file_digest, files))
    elif isinstance(thing, set | frozenset):
        yield from sorted(fingerprint_of(each) for each in thing if isinstance(each, str | int | float | tuple))
    elif isinstance(thing, tuple):
        yield f"{len(thing)} items"
        for each in thing:
            yield from _pieces(each, seen)
    elif id(thing) not in seen:
        seen[id(thing)] = thing
        yield from _pieces(_parts_of(thing), seen)


def _parts_of(thing: Any) -> tuple[Any, ...]:
    if isinstance(thing, FunctionType | type | ModuleType) and not _is_users(thing):
        return (getattr(thing, "__qualname__", thing.__name__),)
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, thing.co_consts
    if isinstance(thing, FunctionType):
        used = {name: thing.__globals__[name] for name in _names_in(thing.__code__) if name in thing.__globals__}
        closed_over = inspect.getclosurevars(thing).nonlocals
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, _paths_as_text(used | dict(closed_over))
    if isinstance(thing, type):
        members = {name: each for name, each in vars(thing).items() if callable(each) or not name.startswith("_")}
        return thing.__bases__, _paths_as_text(members)
    if isinstance(thing, ModuleType):
        file = getattr(thing, "__file__", None)
        return (Path(file),) if file else ()
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, staticmethod | classmethod):
        return (thing.__func__,)
    if isinstance(thing, property):
        return (thing.fget,)
    if isinstance(thing, functools.partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, Mapping):
        return tuple(_paths_as_text(thing).items())
    if isinstance(thing, list):
        return tuple(str(each) if isinstance(each, Path) else each for each in thing)
    if hasattr(thing, "detach") and hasattr(thing, "cpu"):  # a tensor
        return (thing.detach().cpu().double().numpy(),)
    if isinstance(thing, np.ndarray):
        return thing.shape, tuple(thing.flat) if thing.dtype == object else hashlib.sha256(thing.tobytes()).hexdigest()
    if hasattr(thing, "__wrapped__"):
        return (thing.__wrapped__,)
    has_own_state = _is_users(type(thing)) or hasattr(thing, "state_dict")  # a torch module's is its layers and weights
    return type(thing), getattr(thing, "__dict__", None) if has_own_state else getattr(thing, "__name__", None)


def _paths_as_text(values: Mapping[Any, Any]) -> dict[Any, Any]:
    """A path that code merely holds may be where it writes."""
    return {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
