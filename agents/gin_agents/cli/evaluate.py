"""This is the command `okgin evaluate`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.arena import tournament
from gin_agents.arena.entrants import player_files, read_entries
from gin_agents.arena.report import write_report
from gin_agents.arena.results import Results
from gin_agents.cli.options import (
    RULES_HELP,
    JsonOption,
    LuckOption,
    PluginOption,
    RayOption,
    SettleOption,
    WorkersOption,
    parse_rules,
)
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.terminal import say
from gin_env.io.errors import Failure, InputError
from gin_env.io.files import write_atomically


def evaluate(
    context: typer.Context,
    players: Annotated[
        list[str] | None,
        Argument(help="Two or more for a round robin; one meets the baselines. NAME=PLAYER names an entrant."),
    ] = None,
    against: Annotated[list[str] | None, Option(help="Play each only against this one. Repeat for a field.")] = None,
    extend: Annotated[Path | None, Option(help="Add to these saved results, playing only the new pairings.")] = None,
    history: Annotated[Path | None, Option(help="Enter this run's past selves, in order of time.")] = None,
    hands: Annotated[int | None, Option(help="Single hands for each pairing.")] = None,
    matches: Annotated[
        int | None, Option(help="Matches for each pairing; 2,000 by default, or 400 of a history.")
    ] = None,
    rules: Annotated[str | None, Option(help=f"{RULES_HELP} The default is oklahoma.")] = None,
    seed: Annotated[int | None, Option(help="Picks the deals; 0 by default.")] = None,
    as_json: JsonOption = False,
    report: Annotated[Path | None, Option(help="Write an HTML report.")] = None,
    save: Annotated[Path | None, Option(help="Write the full results as JSON, with ratings and styles.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each pairing.")] = None,
    record: Annotated[Path | None, Option(help="Write every hand as JSON Lines.")] = None,
    sequential: Annotated[bool, Option("--sequential", help="Stop a pairing once its winner is known.")] = False,
    move_seconds: Annotated[
        float | None, Option(help="The time limit for an outside program's move; 10 by default.")
    ] = None,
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
    inputs = player_files(read_entries([*(players or ()), *(against or ())]))
    inputs += player_files(read_entries(history)) if history else []
    for path in outputs:
        check_output(path, [*inputs, extend] if extend and path != save else inputs)
    failures: list[OSError] = []
    service_down = None
    try:
        results = tournament.evaluate(
            players or (),
            against=against,
            extend=extend,
            history=history,
            hands=hands,
            matches=matches,
            rules=None if rules is None else parse_rules(rules),
            seed=seed,
            sequential=sequential or None,
            workers=workers,
            ray=ray,
            move_seconds=move_seconds,
            record=record,
            luck_adjusted=luck_adjusted or None,
            settle=settle or None,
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
    write_page = partial(write_report, command=None if extend else context.obj)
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
            say(*results.text_blocks())
    finally:
        if failures:
            raise Failure("; ".join(str(error.strerror) for error in failures) + ". The other outputs were written")
    if service_down:
        raise service_down
    if results.interrupted:
        raise typer.Exit(130)


def _write_csv(results: Results, path: Path) -> None:
    write_atomically(path, results.to_csv())
