"""This is the command `okgin advise`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from gin_agents.analysis import advice as advising
from gin_agents.analysis.advice import SharedPlayouts
from gin_agents.cli.options import AdviserOption, JsonOption, PluginOption, WorkersOption, WorldSeedOption, WorldsOption
from gin_agents.loading.loader import load_player
from gin_agents.loading.packing import send
from gin_agents.parallel.executors import open_executor
from gin_agents.reporting.progress import progress_reporter
from gin_agents.reporting.terminal import say
from gin_env import Position
from gin_env.io.errors import InputError
from gin_env.io.text import MAX_LINE, from_pipe, read_text


def _read_position(source: Path) -> Position:
    if piped := str(source) == "-":
        data = sys.stdin.buffer.read(MAX_LINE + 1)
        if len(data) > MAX_LINE:
            raise InputError(f"the input is too large: the limit for a position is {MAX_LINE:,} bytes")
        text = from_pipe(data)
    else:
        text = read_text(source, "a position", MAX_LINE)
    try:
        return Position.from_json(text)
    except InputError as error:
        raise InputError(f"{'the position' if piped else source}: {error}") from None


def advise(
    position: Annotated[Path, Argument(help="A position or a snapshot, as JSON; - for standard input.")],
    player: AdviserOption = "champion",
    worlds: WorldsOption = None,
    seed: WorldSeedOption = 0,
    as_json: JsonOption = False,
    plugin: PluginOption = None,
    workers: WorkersOption = 1,
) -> None:
    """Rank the legal moves of a position."""
    checked = _read_position(position)
    with (
        load_player(player, seed=0) as adviser,
        open_executor(workers) as executor,
        progress_reporter("playing out", workers) as on_progress,
    ):
        play = SharedPlayouts(executor, send(executor, adviser), lambda done: on_progress(done / (worlds or 1)))
        advice = advising.advice_from(adviser, checked, worlds, seed, play)
    if as_json:
        print(json.dumps(advice.to_dict() | ({"interrupted": True} if play.interrupted else {})))
    else:
        say(*advice.text_blocks())
    if play.interrupted:
        raise typer.Exit(130)
