"""Write the command that plays a tournament again."""

import json
import os
from collections.abc import Mapping
from typing import Any

from gin_agents.arena.entrants import read_entries
from gin_agents.arena.results import Results
from gin_agents.arena.schedule import Terms, meetings_of
from gin_agents.players.names import BUILT_IN
from gin_env.game.player import Player
from gin_env.io.files import PathLike
from gin_env.io.shell import for_pasting

_ALWAYS_SHOWN = ("seed", "rules")


def command_for(results: Results, terms: Terms, loaded: Mapping[int, Player], history: PathLike | None) -> str | None:
    """Where a shell's command could not give these players or bonuses, it is a call in Python.

    There is none for results that were extended in a way that no one command plays.
    """
    everyone = range(len(results.players))
    field = results.field
    entrants = [index for index in everyone if index not in field]
    whole = meetings_of(entrants, everyone if results.in_order or not field else field, field)
    is_partial = not results.interrupted and len(results.pairings) < len(whole)
    if is_partial or (results.in_order and history is None):
        return None
    baselines = [name for name in BUILT_IN if name not in (results.players[0], results.entrants[0].source)]
    if len(entrants) == 1 and [results.players[index] for index in field] == baselines:
        field = []
    if history is not None:
        entrants = []
    usual = vars(Terms())
    settings = {key: value for key, value in vars(terms).items() if value != usual[key] or key in _ALWAYS_SHOWN}
    settings |= {} if history is None else {"history": os.fspath(history)}

    def word_for(index: int) -> str | None:
        entrant = results.entrants[index]
        player = loaded.get(index)
        has_own_limit = player and player.loaded and player.loaded.move_seconds != terms.move_seconds
        if entrant.source is None or entrant.seed is not None or has_own_limit:
            return None
        name = results.players[index]
        is_its_own_name = name == entrant.source or (player is not None and name == player.name)
        if is_its_own_name:
            return entrant.source
        word = f"{name}={entrant.source}"
        return word if read_entries(word) == [(name, entrant.source)] else None

    words = {index: word_for(index) for index in (*entrants, *field)}
    if None in words.values() or isinstance(terms.settle, dict):
        return _call(results, entrants, field, settings)
    command = ["okgin", "evaluate", *(words[index] for index in entrants)]
    for index in field:
        command += ["--against", words[index]]
    for key, value in settings.items():
        command.append("--" + key.replace("_", "-"))
        if value is not True:
            command.append(value if isinstance(value, str) else json.dumps(value))
    return for_pasting(*command)


def _call(results: Results, entrants: list[int], field: list[int], settings: dict[str, Any]) -> str:
    def listed(indices: list[int]) -> str:
        return "[" + ", ".join(f"<player {results.players[index]!r}>" for index in indices) + "]"

    arguments = [listed(entrants), *([f"against={listed(field)}"] if field else [])]
    arguments += [f"{key}={value!r}" for key, value in settings.items()]
    return f"gin_agents.evaluate({', '.join(arguments)})"
