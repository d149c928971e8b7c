"""This is the command `okgin serve`."""

import sys
from typing import Annotated

from typer import Argument, Option

from gin_agents.cli.options import PluginOption
from gin_agents.loading.loader import load_player
from gin_agents.players.external import server


def serve(
    player: Annotated[str, Argument(help="Any player.")],
    seed: Annotated[int | None, Option(help="For a player that makes random choices.")] = None,
    plugin: PluginOption = None,
) -> None:
    """Answer positions with moves, as JSON lines on standard input and output."""
    with load_player(player, seed=seed) as loaded:
        server.serve(loaded, sys.stdin.buffer, sys.stdout.buffer)
