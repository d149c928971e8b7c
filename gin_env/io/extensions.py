"""Find what `gin_agents` lends to the game. It is named in the package's entry points, so the game never imports it."""

from importlib import metadata
from typing import Any


def extension(name: str) -> Any:
    for entry in metadata.entry_points(group="gin_env", name=name):
        return entry.load()
    raise ModuleNotFoundError(
        f"{name} needs oklahoma-gin to be installed, and not only on the path", name="oklahoma-gin"
    )
