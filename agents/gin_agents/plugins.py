"""Loading users' plug-in files, and passing what they registered on to workers."""

import importlib
import importlib.util
import os
import pickle
import sys
from pathlib import Path
from types import ModuleType

from gin_env.io.files import PathLike
from gin_env.registry import REGISTRIES, describe_failure

_HOMES = {
    "observation": "gin_env.observations",
    "network": "gin_agents.models.building",
    "reward": "gin_agents.training.algorithms.rewards",
}
_files: dict[Path, ModuleType] = {}


def import_source(source: str) -> ModuleType:
    """A `.py` file, whose folder then joins the import path, or a module that the working directory may hold."""
    if not source.lower().endswith(".py"):
        sys.path.insert(0, os.getcwd())
        return importlib.import_module(source)
    path = Path(source).expanduser().resolve()
    if path not in _files:
        spec = importlib.util.spec_from_file_location(path.stem, path)
        if not path.is_file() or spec is None or spec.loader is None:
            raise FileNotFoundError(f"there is no file {source}")
        sys.path.insert(0, str(path.parent))
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        spec.loader.exec_module(module)
        _files[path] = module
    return _files[path]


def load_plugin(source: PathLike) -> None:
    """Run a file or module that registers networks, encodings or rewards. It is code: load only what you trust."""
    try:
        import_source(os.fspath(source).strip())
    except (Exception, SystemExit) as error:
        reason = describe_failure(error, str(Path(source).expanduser().resolve()))
        raise ValueError(f"cannot load the plug-in {source}: {reason}") from error


def pack_plugins() -> bytes:
    """Every plug-in registered here. Those from files travel as code, as a worker may not have the file."""
    entries = [
        (kind, name, each[name], each.origins[name]) for kind, each in REGISTRIES.items() for name in each.plugins
    ]
    if not entries:
        return b""
    import cloudpickle

    for module in _files.values():
        if sys.modules.get(module.__name__) is module:
            cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(entries)
    except (pickle.PicklingError, TypeError) as error:
        names = ", ".join(name for _, name, _, _ in entries)
        raise ValueError(f"the plug-ins {names} cannot be sent to a worker: {error}") from None


def unpack_plugins(packed: bytes) -> None:
    for kind, name, entry, where in pickle.loads(packed) if packed else ():
        importlib.import_module(_HOMES[kind])
        if name not in REGISTRIES[kind]:
            REGISTRIES[kind].add(name, entry, where)
