"""This is the command `okgin review`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.analysis.review import Disagreement, ReviewPlan, ReviewSummary, review_record
from gin_agents.analysis.review_page import write_review_page
from gin_agents.cli.options import (
    AdviserOption,
    JsonOption,
    LuckOption,
    PluginOption,
    WorkersOption,
    WorldSeedOption,
    WorldsOption,
)
from gin_agents.cli.output import print_table, progress_reporter, say, say_wrapped
from gin_agents.estimates import show
from gin_agents.players.names import parse_name
from gin_agents.reporting.outputs import check_output
from gin_env import arrange
from gin_env.render.words import position_line, spread_text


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
            write_review_page(summary, report)
    finally:
        print(json.dumps(summary.to_dict())) if as_json else _print_summary(summary)
    if summary.interrupted:
        raise typer.Exit(130)


def _print_summary(summary: ReviewSummary) -> None:
    for line in summary.findings():
        say_wrapped(line)
    if summary.listed:
        say()
        print_table(summary.hand_table())
    for each in summary.strongest:
        say("", f"Hand {each.hand}, move {each.move_number}: {position_line(each.position)}")
        say(f"  {spread_text(arrange(each.position.hand))}")
        opinion = "the playouts favour" if each.cost else f"{summary.adviser} prefers"
        say(f"  {each.player} played {each.played}; {opinion} {each.suggested}{_strength(each)}")
        for reason in each.reasons:
            say(f"    {reason}")
    if summary.disagreements > len(summary.strongest):
        say("", f"Those are {len(summary.strongest)} of {summary.disagreements:,}; --top lists more.")


def _strength(each: Disagreement) -> str:
    if each.cost:
        return f", by {show(each.cost, '.1f')} points"
    if not math.isfinite(each.gap):
        return ""
    times = math.exp(min(each.gap, 20))
    return f" ({'over 1,000' if times > 1000 else f'{times:,.1f}'} to 1)"
