"""Keep the players that are given to `train` as objects. A config is text, so it holds a label for each."""

import os
from collections.abc import Mapping
from typing import Any

from gin_agents.loading.identity import source_of
from gin_agents.loading.loader import MOVE_SECONDS, open_player
from gin_agents.training.config import TrainConfig
from gin_env.game.player import Player
from gin_env.io.errors import InputError

_PREFIX = "object:"


class PlayerObjects(dict[str, Any]):
    """It keeps the objects by label."""

    def label(self, player: Any) -> Any:
        """Return what stands for it in the config.

        A name is its own label, and so is the name that a player was loaded by.
        """
        loaded = player.loaded if isinstance(player, Player) else None
        has_options = loaded and (loaded.seed, loaded.move_seconds) != (None, MOVE_SECONDS)  # which a name would lose
        source = player if has_options else source_of(player)
        if isinstance(source, str | os.PathLike):
            return os.fspath(source)
        name = _PREFIX + open_player(player).name
        labels = (name if number == 1 else f"{name} {number}" for number in range(1, len(self) + 2))
        return next(label for label in labels if self.setdefault(label, player) is player)

    def labelled(self, key: str, value: Any) -> Any:
        """Return a setting with its players replaced. `opponents` may also be a list, for an even mix."""
        key = key.strip().lower()
        if key == "opponents" and isinstance(value, Mapping | list | tuple):
            weights = value.items() if isinstance(value, Mapping) else ((player, 1.0) for player in value)
            return {self.label(player): weight for player, weight in weights}
        if key == "validation" and isinstance(value, Mapping):
            return {name: self.labelled(f"validation.{name}", item) for name, item in value.items()}
        if key == "validation.panel" and isinstance(value, list | tuple):
            return list(map(self.label, value))
        if key == "teacher" and value is not None:
            return self.label(value)
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    def check_all_given(self, config: TrainConfig) -> None:
        if missing := [name for name in config.players if name.startswith(_PREFIX) and name not in self]:
            raise InputError(f"this run needs player objects: {resume_advice(missing)}")


def resume_advice(labels: list[str]) -> str:
    names = ", ".join(label.removeprefix(_PREFIX) for label in labels)
    return f"to resume it, call gin_agents.resume(run, players=[...]) with {names}"
