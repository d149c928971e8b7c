"""`okgin evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.arena import tables, tournament
from gin_agents.arena.report import write_report
from gin_agents.arena.results import Results
from gin_agents.cli.options import JsonOption, RayOption, RulesOption, parse_rules
from gin_agents.cli.output import print_table, progress_bar, say
from gin_agents.players.loading import MOVE_SECONDS
from gin_env.io.files import check_writable, write_atomically


def evaluate(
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
    move_seconds: Annotated[float, Option(help="The time limit for a move of a py: or exec: player.")] = MOVE_SECONDS,
    workers: Annotated[int, Option(help="Local processes. The result is the same for any number.")] = 1,
    ray: RayOption = None,
) -> None:
    """Play a tournament on duplicate deals, with 95% intervals."""
    outputs = [path for path in (report, save, csv, record) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ValueError("--report, --save, --csv and --record each need a file of their own")
    for path in outputs:
        check_writable(path)
    with progress_bar() as bar:
        task = bar.add_task("playing", total=1)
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
                on_progress=lambda share: bar.update(task, completed=share),
            )
        except tournament.TournamentInterrupted as interruption:
            results = interruption.results
    if as_json:
        print(json.dumps(results.to_dict()))
    else:
        _print_results(results, round_robin=len(players) > 2)
    if save:
        results.save(save)
    if csv:
        write_atomically(csv, results.to_csv())
    if report:
        write_report(results, report)
    if results.interrupted:
        raise typer.Exit(130)


def _print_results(results: Results, round_robin: bool) -> None:
    if results.pairings:
        print_table(tables.style_table(results))
        if round_robin:
            if len((by_limit := tables.limits_table(results)).rows) > 1:
                print_table(by_limit)
            print_table(tables.cross_table(results, intervals=False))
            print_table(tables.ratings_table(results))
        print_table(tables.pairings_table(results), left_columns=2)
    for line in tables.notes(results):
        say(line)
