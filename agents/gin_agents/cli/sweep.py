"""This is the command `okgin sweep`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gin_agents.arena.report import TextTable
from gin_agents.cli.options import PluginOption, RayOption
from gin_agents.cli.output import print_table, say, say_wrapped, tell
from gin_agents.estimates import Estimate, show


def sweep(
    file: Annotated[Path, Argument(help="A TOML file of arms, a grid and seeds, or a shipped one's name.")],
    out: Annotated[Path | None, Option(help="The sweep's folder; by default sweeps/ and the file's name.")] = None,
    workers: Annotated[int | None, Option(help="Local processes; by default as many as the cores allow.")] = None,
    ray: RayOption = None,
    plugin: PluginOption = None,
) -> None:
    """Train and compare settings over several seeds. Run it again to go on."""
    from gin_agents.sweeps.runner import sweep as run

    results = run(file, out=out, workers=workers, ray=ray, on_event=tell)
    if len(results.runs) > len(results.settings):
        print_table(_seeds_table(results.runs))
    rows = [
        [each.setting, str(len(each.seeds)), show(each.points_per_hand, "+.2f"), show(each.match_win_rate, ".1%")]
        for each in results.settings
    ]
    title = "Mean and 95% interval across seeds (with one seed, across deals only)"
    print_table(TextTable(title, ["setting", "seeds", "points a hand", "matches won"], rows))
    if results.differences:
        print_table(_differences_table(results.differences), left_columns=2)
    for each in results.differences:
        say_wrapped(each.verdict)
    for name, reason in results.failures.items():
        say(f"FAILED {name}: {reason}")
    say(f"The tables and the plots are in {results.folder}")
    if results.failures:
        raise typer.Exit(1)


def _seeds_table(runs: list[dict[str, Any]]) -> TextTable:
    by_matches = runs[0]["match_win_rate"] is not None
    measure, form = ("match_win_rate", ".1%") if by_matches else ("points_per_hand", "+.2f")
    rows = [[run["setting"], str(run["seed"]), format(run[measure]["mean"], form)] for run in runs]
    return TextTable("Each run", ["setting", "seed", "matches won" if by_matches else "points a hand"], rows)


def _differences_table(differences: list[Any]) -> TextTable:
    by_matches = differences[0].measure == "match_win_rate"
    gaps = (show(Estimate(each.mean, each.low, each.high), "+.1%" if by_matches else "+.2f") for each in differences)
    rows = [[each.arm, each.reference, gap] for each, gap in zip(differences, gaps, strict=True)]
    title = "Differences with 95% intervals, paired by seed and deals"
    return TextTable(title, ["setting", "against", "matches won" if by_matches else "points a hand"], rows)
