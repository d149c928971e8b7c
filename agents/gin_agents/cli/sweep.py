"""`okgin sweep`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.arena.tables import TextTable
from gin_agents.cli.options import PluginOption, RayOption
from gin_agents.cli.output import print_table, printable, say
from gin_agents.estimates import show


def sweep(
    file: Annotated[Path, Argument(help="A TOML grid of settings and seeds.")],
    out: Annotated[Path | None, Option(help="The sweep's folder; by default sweeps/ and the file's name.")] = None,
    workers: Annotated[int | None, Option(help="Local processes; by default as many as the cores allow.")] = None,
    ray: RayOption = None,
    plugin: PluginOption = None,
) -> None:
    """Train and compare a grid of settings over several seeds. Run it again to go on."""
    from gin_agents.distributed.sweeps.runner import sweep as run

    results = run(
        file, out=out, workers=workers, ray=ray, on_event=lambda event: print(printable(event), file=sys.stderr)
    )
    rows = [
        [each.setting, str(len(each.seeds)), show(each.points_per_hand, "+.2f"), show(each.match_win_rate, ".1%")]
        for each in results.settings
    ]
    title = "Mean and 95% interval across seeds (with one seed, across deals only)"
    print_table(TextTable(title, ["setting", "seeds", "points a hand", "matches won"], rows))
    for name, reason in results.failures.items():
        say(f"FAILED {name}: {reason}")
    say(f"The table and its plot are in {results.folder}")
    if results.failures:
        raise typer.Exit(1)
