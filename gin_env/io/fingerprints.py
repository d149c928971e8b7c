"""Digest what a player or a plug-in is made of, so that stored work is reused only for the same thing.

Paths, comments and line numbers are left out. A library counts by its name alone.
"""

import ast
import contextlib
import dis
import functools
import hashlib
import os
import random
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
_WEIGHTS = (".safetensors", ".onnx", ".pt", ".pth", ".ckpt", ".npy", ".npz", ".bin", ".pkl", ".h5", ".gguf", ".zip")
_RANDOM_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)  # their state differs at each start
_RELATIVE_PATH = re.compile(r"""["'](\.\.?/[^"'\s]{1,200})["']""")


def fingerprint_of(*parts: Any) -> str:
    """Digest files and folders given as `Path`, functions and classes with all that they refer to, and plain data."""
    digest = hashlib.sha256()
    for piece in _pieces(parts, {}):
        digest.update(hashlib.sha256(piece.encode(errors="replace") if isinstance(piece, str) else piece).digest())
    return digest.hexdigest()[:16]


def is_library_file(path: Path) -> bool:
    return path.is_relative_to(sysconfig.get_path("stdlib")) or any(part in _LIBRARY_FOLDERS for part in path.parts)


def with_local_imports(script: Path) -> set[Path]:
    """Return a file, the user's own that it imports, however indirectly or late, and the weights that they name."""
    script = script.resolve()
    reached = {script}
    waiting = [script]
    while waiting:
        found = {path.resolve() for path in _imported_by(waiting.pop(), script.parent) if os.path.isfile(path)}
        new = {path for path in found - reached if not is_library_file(path)}
        reached |= new
        waiting += new
    return reached


def _imported_by(file: Path, top_folder: Path) -> Iterator[Path]:
    """Return the places where its imports may be."""
    if file.suffix.lower() in _SCRIPTS:
        for name in _RELATIVE_PATH.findall(file.read_text(encoding="utf-8", errors="replace")):
            path = file.parent / name
            yield path if path.suffix.lower() in _SCRIPTS else file.parent / (name + file.suffix)
    for node in ast.walk(_syntax_of(file) or ast.Pass()):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(_WEIGHTS):
            yield from (root / node.value for root in (file.parent, Path.cwd()))
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
            levels_up = 0
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module or ''}.{alias.name}" for alias in node.names]
            levels_up = node.level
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


def is_users(thing: Any) -> bool:
    """Tell whether a function, a class or a module is the user's own."""
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    file = getattr(sys.modules.get(name), "__file__", None)
    return not is_library_file(Path(file)) if file else name not in sys.stdlib_module_names


def _pieces(thing: Any, seen: dict[int, Any]) -> Iterator[str | bytes]:
    """`seen` ends circles, and keeps its objects alive so that no id is used twice."""
    if thing is None or isinstance(thing, str | bytes | int | float | complex | range | np.generic):
        yield repr(thing)
    elif isinstance(thing, Path):
        files = filter(Path.is_file, thing.rglob("*")) if thing.is_dir() else with_local_imports(thing)
        yield from sorted(map(_file_digest, files))
    elif isinstance(thing, set | frozenset):  # whose order changes from one process to the next
        yield from sorted(repr(list(_pieces(each, dict(seen)))) for each in thing)
    elif isinstance(thing, tuple):
        yield f"{len(thing)} items"
        for each in thing:
            yield from _pieces(each, seen)
    elif id(thing) not in seen:
        seen[id(thing)] = thing
        is_code = isinstance(thing, FunctionType | type | ModuleType | CodeType)
        yield from _pieces(_parts_of_code(thing) if is_code else _parts_of_object(thing), seen)


def _parts_of_code(thing: Any) -> tuple[Any, ...]:
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, thing.co_consts
    if not is_users(thing):
        return (getattr(thing, "__qualname__", thing.__name__),)
    if isinstance(thing, ModuleType):
        file = getattr(thing, "__file__", None)
        return (Path(file),) if file else ()
    if isinstance(thing, type):
        members = {name: each for name, each in vars(thing).items() if callable(each) or not name.startswith("__")}
        return thing.__bases__, members
    code = thing.__code__
    used = {name: thing.__globals__[name] for name in _names_in(code) if name in thing.__globals__}
    for name, cell in zip(code.co_freevars, thing.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            used[name] = cell.cell_contents
    beside = (Path(code.co_filename).with_name(f"{name}.py") for name in _late_imports(code))
    return code, thing.__defaults__, thing.__kwdefaults__, used, tuple(filter(Path.is_file, beside))


def _parts_of_object(thing: Any) -> tuple[Any, ...]:
    if isinstance(thing, Mapping):
        return tuple(_paths_as_text(thing).items())
    if isinstance(thing, list):
        return tuple(_paths_as_text(dict(enumerate(thing))).values())
    if isinstance(thing, np.ndarray) and thing.dtype != object:
        return thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, classmethod):
        return (thing.__func__,)
    if isinstance(thing, property | functools.cached_property):
        return (thing.fget if isinstance(thing, property) else thing.func,)
    if isinstance(thing, _RANDOM_GENERATORS):
        return (type(thing),)
    try:
        return _state_of(thing)
    except Exception:  # a lock, a connection or the like has no contents to speak of, and says so in its own way
        return (type(thing),)


def _state_of(thing: Any) -> tuple[Any, ...]:
    kind = type(thing)
    if hasattr(kind, "to_dense"):  # a torch tensor
        return (thing.detach().to_dense().dequantize().cpu().numpy(),)
    for inner in ("py_func", "__wrapped__", "_orig_mod"):  # numba's, functools' and torch.compile's
        if callable(thing) and inner in dir(thing):
            return (getattr(thing, inner),)
    if hasattr(kind, "state_dict") and hasattr(kind, "code"):  # a TorchScript module, which cannot be pickled
        return (thing.state_dict(),)
    pickled = thing.__reduce_ex__(4)
    if isinstance(pickled, str):
        return (pickled,)
    return kind, *(list(part) if isinstance(part, Iterator) else part for part in pickled[1:])


def _paths_as_text(values: Mapping[Any, Any]) -> dict[Any, Any]:
    """A path that code merely holds may be where it writes."""
    return {key: str(value) if isinstance(value, Path) else value for key, value in values.items()}


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _late_imports(code: CodeType) -> list[str]:
    return [each.argval.partition(".")[0] for each in dis.get_instructions(code) if each.opname == "IMPORT_NAME"]
