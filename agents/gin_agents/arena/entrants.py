"""Name a tournament's players and load them, or say at once what is wrong with each."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gin_agents.arena.play import twin_of
from gin_agents.loading.identity import contents_of
from gin_agents.loading.loader import load_player, open_player
from gin_agents.players.names import parse_name
from gin_env import Rules
from gin_env.game.player import Player, PlayerError
from gin_env.io.errors import InputError, brief, worded
from gin_env.io.files import user_path

_NAMED = re.compile(r"([^=:/\\]+)=(.+)", re.DOTALL)
_LONGEST_NAME = 200
_CHANGED = "has changed since these results were played: undo the change, or play them all again"


class Entry(NamedTuple):
    """This is a player as the user gave it."""

    name: str | None  # None if it goes by its own
    source: Any


@dataclass(frozen=True)
class Entrant:
    """Results keep this of each player, in order to play it again and to tell that it is still the same."""

    source: str | None  # its name for `load_player`, or None for an object
    seed: int | None
    files_fingerprint: str | None
    fingerprints: list[str | None]  # an object has one for each state that it was in, before and after it played
    given: Any = field(default=None, compare=False, repr=False)  # the object itself, which no file holds

    @classmethod
    def of(cls, player: Player, given: Any, fingerprints: list[str | None]) -> "Entrant":
        distinct = list(dict.fromkeys([*fingerprints, contents_of(player)]))
        if loaded := player.loaded:
            return cls(os.fspath(loaded.name), loaded.seed, loaded.files_fingerprint, distinct)
        return cls(None, None, None, distinct, given)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "given"}

    __getstate__ = to_dict


def is_name(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def read_entries(players: Any) -> list[Entry]:
    """Read a dictionary of names to players, a list of players, or one player. In a list, `NAME=PLAYER` names one."""
    if isinstance(players, Mapping):
        return [Entry(_checked_name(name), source) for name, source in players.items()]
    return list(map(_read_entry, players if isinstance(players, list | tuple) else [players]))


def _read_entry(source: Any) -> Entry:
    named = _NAMED.fullmatch(source) if isinstance(source, str) else None
    if named and not os.path.exists(user_path(source.strip())):  # a sweep's runs have `=` in their names
        return Entry(_checked_name(named[1]), named[2].strip())
    return Entry(None, source)


def _checked_name(name: Any) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise InputError(f"an entrant's name must be text of 1 to {_LONGEST_NAME} characters, not {brief(name)}")
    return name.strip()


def player_files(entries: Iterable[Entry]) -> list[Path]:
    files = []
    for _, source in entries:
        name = source.loaded.name if isinstance(source, Player) and source.loaded else source
        with contextlib.suppress(InputError):  # which is reported with the others when they are loaded
            files += parse_name(name).files() if is_name(name) else []
    return files


class Lineup:
    """It holds a tournament's players by index, starting with those of any results that are being extended.

    Problems are kept, and `finish` raises them together.
    """

    def __init__(
        self,
        names: Sequence[str],
        earlier: Sequence[Entrant],
        rules: Rules,
        move_seconds: float,
        stack: contextlib.ExitStack,
    ) -> None:
        self.names = list(names)
        self.players: dict[int, Player] = {}
        self._earlier = earlier
        self._rules = rules
        self._move_seconds = move_seconds
        self._stack = stack
        self._given: dict[int, Any] = {}
        self._fingerprints: dict[int, list[str | None]] = {}
        self._chosen_names: set[str] = set()
        self._problems: list[str] = []

    def enter(self, entries: Iterable[Entry]) -> list[int]:
        """Load these, and return their indices. One with the name of an earlier entrant must be that entrant."""
        indices = []
        for entry in entries:
            with self._noting_problems(entry.name):
                indices.append(self._enter(entry))
        return indices

    def recall(self, indices: Iterable[int]) -> None:
        """Load those of these earlier entrants that were not given again."""
        for index in sorted(set(indices) - self.players.keys()):
            with self._noting_problems(self.names[index]):
                self._take_place(index, self._reload(index), self._earlier[index].given)

    def finish(self) -> None:
        if len(self._problems) == 1:
            raise InputError(self._problems[0])
        if self._problems:
            listed = " ".join(f"({number}) {each.rstrip('.')}." for number, each in enumerate(self._problems, 1))
            raise InputError(f"{len(self._problems)} entrants cannot play. {listed}")

    def entrants(self) -> list[Entrant]:
        return [
            Entrant.of(self.players[index], self._given[index], self._fingerprints[index])
            if index in self.players
            else self._earlier[index]
            for index in range(len(self.names))
        ]

    @contextlib.contextmanager
    def _noting_problems(self, name: str | None) -> Iterator[None]:
        try:
            yield
        except (InputError, PlayerError) as error:
            self._problems.append(f"{name}: {error}" if name else str(error))

    def _enter(self, entry: Entry) -> int:
        if (index := self._earlier_index(entry)) is not None:
            self.recall([index])
            return index
        player = self._open(entry.source)
        name = entry.name or player.name
        if name in self.names[: len(self._earlier)] and (entry.name or player.loaded):
            index = self.names.index(name)
        else:
            index = len(self.names)
            self.names.append(self._new_name(entry, player))
        self._take_place(index, player, entry.source)
        return index

    def _earlier_index(self, entry: Entry) -> int | None:
        """Find the earlier entrant that an unnamed entry is: by its name in the results, or as the same object."""
        for index, entrant in enumerate(() if entry.name else self._earlier):
            is_named = isinstance(entry.source, str) and entry.source.strip() == self.names[index]
            if is_named or (entrant.given is not None and entrant.given is entry.source):
                return index
        return None

    def _open(self, source: Any) -> Player:
        player = open_player(source, self._move_seconds)
        if is_name(source):
            return self._stack.enter_context(player)
        if not any(source is other for other in self._given.values()):
            return player
        # An object that is entered twice would see both hands of its own table.
        twin = self._stack.enter_context(twin_of(player))
        if twin is None:
            raise InputError(f"{player.name} is entered twice and cannot be copied: give two instances of it")
        return twin

    def _new_name(self, entry: Entry, player: Player) -> str:
        name = entry.name or player.name
        if name in (self.names if entry.name else self._chosen_names):
            raise InputError(f"two entrants are named {name!r}")
        if entry.name:
            self._chosen_names.add(name)
        if entry.name or player.loaded:
            return name
        if name in self.names[: len(self._earlier)]:
            raise InputError(f"the results already have a {name}: give a dictionary, whose names say who is new")
        numbered = (name if number == 1 else f"{name} {number}" for number in itertools.count(1))
        return next(each for each in numbered if each not in self.names)

    def _reload(self, index: int) -> Player:
        entrant = self._earlier[index]
        if entrant.given is not None:
            return open_player(entrant.given)
        if entrant.source is None:
            raise InputError("it was an object, which no file holds: give it again from Python, under this name")
        try:
            name = parse_name(entrant.source)
        except InputError as error:
            again = worded(f"{self.names[index]}=PLAYER", "players, under this name")
            raise InputError(f"{error}. If it has moved, give it again as {again}") from None
        if name.fingerprint() != entrant.files_fingerprint:  # before it can run
            raise InputError(f"{entrant.source} {_CHANGED}")
        return self._stack.enter_context(
            load_player(entrant.source, seed=entrant.seed, move_seconds=self._move_seconds)
        )

    def _take_place(self, index: int, player: Player, given: Any) -> None:
        self._given[index] = given
        self.players[index] = player
        player.check_rules(self._rules)
        contents = contents_of(player)
        self._fingerprints[index] = self._earlier[index].fingerprints if index < len(self._earlier) else [contents]
        if contents not in self._fingerprints[index]:
            raise InputError(f"{player.name} {_CHANGED}")
