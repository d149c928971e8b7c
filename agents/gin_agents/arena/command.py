"""The command that plays a tournament again, for one that was started from Python."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from gin_agents.players.loading import MOVE_SECONDS
from gin_env.game.player import Player

_DEFAULTS = {"sequential": False, "luck_adjusted": False, "settle": False, "move_seconds": MOVE_SECONDS}


def command_for(players: Sequence[Player], **settings: Any) -> str:
    """A call in Python, where a shell's command could not give these players or bonuses."""
    settings = {key: value for key, value in settings.items() if key not in _DEFAULTS or value != _DEFAULTS[key]}
    usual_options = (None, settings.get("move_seconds", MOVE_SECONDS))
    names = [
        os.fspath(each.loaded.name)
        for each in players
        if each.loaded and (each.loaded.seed, each.loaded.move_seconds) == usual_options
    ]
    if len(names) < len(players) or isinstance(settings.get("settle"), Mapping):
        arguments = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        return f"gin_agents.evaluate({list(players)}, {arguments})"
    words = ["okgin", "evaluate", *names]
    for key, value in settings.items():
        words.append("--" + key.replace("_", "-"))
        if value is not True:
            words.append(value if isinstance(value, str) else json.dumps(value))
    return shlex.join(words)
