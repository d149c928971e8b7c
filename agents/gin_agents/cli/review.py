"""This is the command `okgin review`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.analysis.mistakes import ReviewPlan
from gin_agents.analysis.review import review_record
from gin_agents.analysis.review_report import page_blocks, text_blocks
from gin_agents.cli.options import (
    AdviserOption,
    JsonOption,
    LuckOption,
    PluginOption,
    WorkersOption,
    WorldSeedOption,
    WorldsOption,
)
from gin_agents.players.names import parse_name
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.pages import report_page
from gin_agents.reporting.progress import progress_reporter
from gin_agents.reporting.terminal import say
from gin_env.io.files import write_atomically


def review(
    record: Annotated[
        Path, Argument(help="A record from `okgin play`, the browser table or `okgin evaluate --record`.")
    ],
    player: AdviserOption = "champion",
    seat: Annotated[
        str | None, Option(help="0, 1 or a player's name. By default yours in each hand that you played, else both.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many decisions to list.")] = 10,
    worlds: WorldsOption = None,
    seed: WorldSeedOption = 0,
    luck_adjusted: LuckOption = False,
    report: Annotated[Path | None, Option(help="Write an HTML page on which to step through the hands.")] = None,
    workers: WorkersOption = 1,
    as_json: JsonOption = False,
    plugin: PluginOption = None,
) -> None:
    """List the decisions in a record that a bot disagrees with most, or with --worlds those that cost most."""
    if report:
        check_output(report, [record, *parse_name(player).files()])
    whose = int(seat) if seat and seat.strip() in ("0", "1") else seat
    plan = ReviewPlan(whose, worlds, luck_adjusted or worlds is not None, seed, prefer="you")
    with progress_reporter("reviewing", workers) as on_progress:
        summary = review_record(record, player, plan, top, workers, on_progress)
    try:
        if report:
            write_atomically(report, report_page("Oklahoma Gin review", page_blocks(summary, top)))
    finally:
        print(json.dumps(summary.to_dict())) if as_json else say(*text_blocks(summary, top))
    if summary.interrupted:
        raise typer.Exit(130)
