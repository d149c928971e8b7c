"""Load users' plug-in files, and pass what they registered on to workers."""

import importlib
import linecache
import os
import pickle
import sys
import warnings
from pathlib import Path
from types import ModuleType

from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, user_path
from gin_env.io.fingerprints import with_local_imports
from gin_env.io.registry import REGISTRIES, describe_failure

_loaded: dict[Path, tuple[bytes, ModuleType]] = {}  # each file's source when it was last run, and the outcome
_imported: dict[str, bytes] = {}  # likewise for modules


def import_source(source: str) -> ModuleType:
    """Import a `.py` file, whose folder then joins the import path, or a module that the working directory may hold.

    It is run again if it has been edited since. It is compiled from its text, as cached bytecode can miss a quick edit.
    """
    if not source.lower().endswith(".py"):
        sys.path.insert(0, os.getcwd())
        return _import_module(source)
    path = user_path(source).resolve()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {source}")
    text = path.read_bytes()
    (old_text, old_module) = _loaded.get(path, (None, None))
    if text != old_text:
        sys.path.insert(0, str(path.parent))
        module = ModuleType(path.stem)
        module.__file__ = str(path)
        if sys.modules.get(path.stem, old_module) is old_module:
            sys.modules[path.stem] = module
        linecache.checkcache(str(path))
        exec(compile(text, path, "exec"), vars(module))
        _loaded[path] = text, module
    return _loaded[path][1]


def _import_module(name: str) -> ModuleType:
    module = importlib.import_module(name)
    file = getattr(module, "__file__", None)
    if file and file.endswith(".py"):
        text = Path(file).read_bytes()
        if _imported.setdefault(name, text) != text:
            exec(compile(text, file, "exec"), vars(module))
            _imported[name] = text
    return module


def load_plugin(source: PathLike) -> None:
    """Run a file or module that registers networks, encodings or rewards. It is code: load only what you trust.

    Loading it again after an edit replaces what it registered, with a warning.
    """
    try:
        import_source(os.fspath(source).strip())
    except (Exception, SystemExit) as error:
        reason = describe_failure(error, str(user_path(source).resolve()))
        raise InputError(f"cannot load the plug-in {source}: {reason}") from error


def plugin_files() -> list[Path]:
    """Return the files that have been loaded, with the user's own that they import."""
    modules = (getattr(sys.modules.get(name), "__file__", None) for name in _imported)
    files = [*_loaded, *(Path(file) for file in modules if file)]
    return [each for file in files if file.is_file() for each in with_local_imports(file)]


def pack_plugins() -> bytes:
    """Pack every plug-in registered here. Those from files travel as code, as a worker may not have the file."""
    entries = [
        (each.home, kind, name, each[name], each.origins[name])
        for kind, each in REGISTRIES.items()
        for name in each.plugins
    ]
    if not entries:
        return b""
    import cloudpickle

    for _, module in _loaded.values():
        if sys.modules.get(module.__name__) is module:
            cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(entries)
    except (pickle.PicklingError, TypeError) as error:
        names = ", ".join(entry[2] for entry in entries)
        raise InputError(f"the plug-ins {names} cannot be sent to a worker: {error}") from None


def unpack_plugins(packed: bytes) -> None:
    """A worker may outlive a job, so it takes the sender's definitions over any that it has."""
    for home, kind, name, entry, where in pickle.loads(packed) if packed else ():
        importlib.import_module(home)
        with warnings.catch_warnings(action="ignore"):
            REGISTRIES[kind].add(name, entry, where)
