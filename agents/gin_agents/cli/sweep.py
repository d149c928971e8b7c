"""This is the command `okgin sweep`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gin_agents.cli.options import PluginOption, RayOption
from gin_agents.reporting.terminal import say


def sweep(
    file: Annotated[Path, Argument(help="A TOML file of arms, a grid and seeds, or a shipped one's name.")],
    out: Annotated[Path | None, Option(help="The sweep's folder; by default sweeps/ and the file's name.")] = None,
    workers: Annotated[int | None, Option(help="Local processes; by default as many as the cores allow.")] = None,
    ray: RayOption = None,
    plugin: PluginOption = None,
) -> None:
    """Train and compare settings over several seeds. Run it again to go on."""
    from gin_agents.sweeps.runner import sweep as run

    results = run(file, out=out, workers=workers, ray=ray)
    say(*results.text_blocks())
    if results.failures:
        raise typer.Exit(1)
