"""This is the command `okgin advise`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from gin_agents.analysis import advice as advising
from gin_agents.analysis.advice import SharedPlayouts
from gin_agents.arena.report import TextTable
from gin_agents.cli.options import AdviserOption, JsonOption, PluginOption, WorkersOption, WorldSeedOption, WorldsOption
from gin_agents.cli.output import print_table, progress_reporter, say, say_wrapped
from gin_agents.estimates import show
from gin_agents.loading.loader import load_player
from gin_agents.loading.packing import send
from gin_agents.parallel.executors import open_executor
from gin_env import Position, arrange
from gin_env.io.errors import InputError
from gin_env.io.text import MAX_LINE, from_pipe, read_text
from gin_env.render.words import position_line, spread_text


def advice_table(advice: advising.Advice) -> TextTable:
    rows = [
        [each.move, spread_text(each.hand), str(each.hand.deadwood), f"{each.preference:.1%}"]
        for each in advice.options
    ]
    return TextTable("", ["move", "hand after it", "deadwood", "preference"], rows)


def worth_table(options: list[advising.Option], title: str) -> TextTable:
    rows = [
        [each.move, show(each.points, "+.1f"), show(each.cost, ".1f"), show(each.match_win, ".0%")] for each in options
    ]
    return TextTable(title, ["move", "points", "cost", "match won"], rows)


def print_recommendation(advice: advising.Advice) -> None:
    say(f"Recommended: {advice.recommended}")
    for reason in advice.reasons:
        say_wrapped(reason)
    if advice.recommended != advice.move:
        say_wrapped(f"Played out, it clearly beats the bot's first thought, {advice.move}.")
    if close := advice.as_good:
        say_wrapped(f"It is close: {', '.join(close[:3])} may be as good.")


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
        _print_advice(advice, checked, adviser.name)
    if play.interrupted:
        raise typer.Exit(130)


def _print_advice(advice: advising.Advice, position: Position, adviser: str) -> None:
    say(spread_text(arrange(position.hand)), position_line(position), "")
    print_table(advice_table(advice), left_columns=2)
    if worlds := advice.options[0].worlds:
        print_table(worth_table(advice.options, f"Played out on up to {worlds:,} worlds, with 95% intervals"))
        if safer := advice.better_for_the_match:
            say_wrapped(f"{safer} gives up points, but may have the best chance of the match.")
        say_wrapped(f"The figures assume that {adviser} plays on for both sides.")
    worth = "" if advice.value is None else f", and puts the hand at {advice.value:+.1f} points"
    say(f"{adviser} plays {advice.move}{worth}.", "")
    print_recommendation(advice)
