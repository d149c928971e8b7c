"""Keep plug-ins by name. Stored files hold the names, so loading one never imports anything."""

import inspect
import re
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from gin_env.io.arguments import choose
from gin_env.io.errors import InputError, brief, worded

Entry = TypeVar("Entry")
REGISTRIES: dict[str, "Registry[Any]"] = {}


def origin(definition: Any) -> str:
    """Return where a function or class is defined, for a message."""
    own = vars(definition) if inspect.isclass(definition) else {}  # an inherited method would name another file
    methods = filter(inspect.isfunction, [own.get("forward"), own.get("__init__"), *own.values()])
    function = next(methods, getattr(definition, "py_func", definition))
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else brief(definition)


def describe_failure(error: BaseException, file: str) -> str:
    """Describe an exception from a user's code, with the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    if isinstance(error, SyntaxError) and error.filename == file:
        lines.append(error.lineno)
    return f"{type(error).__name__}: {error}" + (f" ({file}, line {lines[-1]})" if lines else "")


class Registry(Mapping[str, Entry], Generic[Entry]):
    def __init__(self, kind: str, home: str) -> None:
        self.kind = kind
        self.home = home  # the module that makes it, which a worker may not have imported yet
        self.origins: dict[str, str] = {}
        self.plugins: set[str] = set()  # the names that are not built in
        self._entries: dict[str, Entry] = {}
        REGISTRIES[kind] = self

    def add(self, name: object, entry: Entry, where: str, built_in: bool = False) -> None:
        """A user's new definition replaces their old one, as when a notebook's cell is run again."""
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]{1,64}", name := name.strip().lower()):
            raise InputError(f"{where}: name the {self.kind} with letters, digits, '.', '-' and '_', not {brief(name)}")
        if name in self.plugins:
            warnings.warn(f"{where}: this replaces the {self.kind} {name!r} from {self.origins[name]}", stacklevel=3)
        elif name in self:
            raise InputError(f"{where}: the {self.kind} name {name!r} is already in use, by a built-in one")
        self._entries[name] = entry
        self.origins[name] = where
        if not built_in:
            self.plugins.add(name)

    def proper_name(self, name: object) -> str:
        return choose(self.kind, name, self, self.advice(self))

    @staticmethod
    def advice(choices: Iterable[str]) -> str:
        how = worded("--plugin FILE", "gin_agents.load_plugin(FILE)")
        return f"Choose from {', '.join(choices)}, or load the plug-in that registers it, with {how}"

    def find(self, name: object) -> Entry:
        return self._entries[self.proper_name(name)]

    def blame(self, name: str, problem: str | Exception) -> InputError:
        if isinstance(problem, Exception):
            problem = "failed with " + describe_failure(problem, self.origins[name].rpartition(", line")[0])
        return InputError(f"the {self.kind} {name!r} ({self.origins[name]}) {problem}")

    def __getitem__(self, name: str) -> Entry:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
