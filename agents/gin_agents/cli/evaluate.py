"""This is the command `okgin evaluate`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.arena import report as reports, tournament
from gin_agents.arena.report import write_report
from gin_agents.arena.results import Results
from gin_agents.cli.options import (
    JsonOption,
    LuckOption,
    MoveSecondsOption,
    PluginOption,
    RayOption,
    RulesOption,
    SettleOption,
    WorkersOption,
    parse_rules,
)
from gin_agents.cli.output import print_table, progress_reporter, say
from gin_agents.loading.loader import MOVE_SECONDS
from gin_agents.reporting.outputs import check_output
from gin_env.io.errors import Failure, InputError
from gin_env.io.files import write_atomically


def evaluate(
    context: typer.Context,
    players: Annotated[list[str], Argument(help="Two or more for a round robin; one meets the baselines.")],
    hands: Annotated[int | None, Option(help="Single hands for each pairing.")] = None,
    matches: Annotated[int | None, Option(help="Matches for each pairing; 2,000 by default.")] = None,
    rules: RulesOption = "oklahoma",
    seed: Annotated[int, Option(help="Picks the deals.")] = 0,
    as_json: JsonOption = False,
    report: Annotated[Path | None, Option(help="Write an HTML report.")] = None,
    save: Annotated[Path | None, Option(help="Write the full results as JSON, with ratings and styles.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each pairing.")] = None,
    record: Annotated[Path | None, Option(help="Write every hand as JSON Lines.")] = None,
    sequential: Annotated[bool, Option("--sequential", help="Stop a pairing once its winner is known.")] = False,
    move_seconds: MoveSecondsOption = MOVE_SECONDS,
    workers: WorkersOption = 1,
    ray: RayOption = None,
    luck_adjusted: LuckOption = False,
    settle: SettleOption = False,
    plugin: PluginOption = None,
) -> None:
    """Play a tournament on duplicate deals, with 95% intervals."""
    outputs = [path for path in (report, save, csv, record) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("--report, --save, --csv and --record each need a file of their own")
    for path in outputs:
        check_output(path, tournament.player_files(players))
    failures: list[OSError] = []
    service_down = None
    with progress_reporter("playing", workers=0 if ray else workers) as on_progress:
        try:
            results = tournament.evaluate(
                players,
                hands=hands,
                matches=matches,
                rules=parse_rules(rules),
                seed=seed,
                sequential=sequential,
                workers=workers,
                ray=ray,
                move_seconds=move_seconds,
                record=record,
                on_progress=on_progress,
                luck_adjusted=luck_adjusted,
                settle=settle,
            )
        except tournament.TournamentInterrupted as interruption:
            results = interruption.results
        except tournament.ServiceDownError as error:
            results = error.results
            service_down = error
        except tournament.RecordError as error:
            results = error.results
            failures = [error]
    # The files come first, and each is tried, so that neither a closed pipe nor one bad file loses the rest.
    write_page = partial(write_report, command=context.obj)
    for wanted, write in ((save, Results.save), (csv, _write_csv), (report, write_page)):
        try:
            if wanted:
                write(results, wanted)
        except OSError as error:
            failures.append(error)
    try:
        if as_json:
            print(json.dumps(results.to_dict()), flush=True)
        else:
            _print_results(results, round_robin=len(players) > 2)
    finally:
        if failures:
            raise Failure("; ".join(str(error.strerror) for error in failures) + ". The other outputs were written")
    if service_down:
        raise service_down
    if results.interrupted:
        raise typer.Exit(130)


def _write_csv(results: Results, path: Path) -> None:
    write_atomically(path, results.to_csv())


def _print_results(results: Results, round_robin: bool) -> None:
    if results.pairings:
        print_table(reports.style_table(results))
        if round_robin:
            by_limit = reports.limits_table(results)
            if len(by_limit.rows) > 1:
                print_table(by_limit)
            print_table(reports.cross_table(results, intervals=False))
            print_table(reports.ratings_table(results))
        print_table(reports.pairings_table(results), left_columns=2)
    for line in reports.notes(results):
        say(line)
