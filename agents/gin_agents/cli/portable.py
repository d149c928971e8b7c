"""`okgin export` and `okgin serve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_agents.cli.output import say
from gin_agents.players.external import server
from gin_agents.players.loading import load_player


def export(
    player: Annotated[str, Argument(help="A run folder, a checkpoint or a bot.")],
    out: Annotated[Path, Option(help="A .onnx bot, or a .zip for stable-baselines3's tools.")] = Path("bot.onnx"),
) -> None:
    """Write a trained bot as one portable file."""
    from gin_agents.exporting.bots import export as write

    path = write(player, out)
    say(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB)")


def serve(
    player: Annotated[str, Argument(help="Any player.")],
    seed: Annotated[int | None, Option(help="For a player that uses dice.")] = None,
) -> None:
    """Answer positions with moves, as JSON lines on standard input and output."""
    with load_player(player, seed=seed) as loaded:
        server.serve(loaded, sys.stdin.buffer, sys.stdout.buffer)
