"""This is the command `okgin train`."""

import atexit
import contextlib
import gc
import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from gin_agents.cli.options import RULES_HELP, PluginOption, parse_rules
from gin_agents.reporting.progress import Bar
from gin_agents.reporting.terminal import say, tell
from gin_env.io.errors import InputError
from gin_env.io.shell import for_pasting


def train(
    config: Annotated[str | None, Option(help="A TOML file, or the name of a shipped recipe such as champion.")] = None,
    algo: Annotated[str | None, Option(help="ppo (the default), dqn or distill.")] = None,
    minutes: Annotated[float | None, Option(help="The run's total time budget; 5 by default.")] = None,
    steps: Annotated[int | None, Option(help="The run's total budget in the learner's decisions.")] = None,
    opponent: Annotated[list[str] | None, Option(help="Any player, 'self' or 'pool'. Repeat for an even mix.")] = None,
    rules: Annotated[list[str] | None, Option(help=f"{RULES_HELP} Repeat for a mix.")] = None,
    seed: Annotated[int | None, Option(help="Picks the first weights and the deals.")] = None,
    out: Annotated[str | None, Option(help="The run's folder; by default a new one under runs/.")] = None,
    resume: Annotated[Path | None, Option(help="Go on with the run in this folder.")] = None,
    init: Annotated[str | None, Option(help="Start from this run's, checkpoint's or bot's weights.")] = None,
    device: Annotated[str | None, Option(help="cpu (the default), cuda, mps or auto.")] = None,
    workers: Annotated[int | None, Option(help="Processes that share the run, each with its own tables.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Place the other workers on this Ray cluster.")] = None,
    setting: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config value.")] = None,
    plugin: PluginOption = None,
) -> None:
    """Train a bot, or resume a run."""
    from gin_agents.training.config import make_config
    from gin_agents.training.config_files import parse_override
    from gin_agents.training.runs import launch as runs

    if resume and (config or init):
        raise InputError("--resume uses the run's own config and weights; change a setting with --set")
    flags = {"algo": algo, "minutes": minutes, "steps": steps, "seed": seed, "out": out, "init": init, "device": device}
    flags |= {"opponents": opponent and dict.fromkeys(opponent, 1.0), "rules": rules and list(map(parse_rules, rules))}  # type: ignore[dict-item]
    flags["workers"] = workers
    overrides: dict[str, Any] = {key: value for key, value in flags.items() if value is not None}
    for key, value in map(parse_override, setting or []):
        if flags.get(key.strip().lower()) not in (None, value):
            raise InputError(f"{key.strip()} is given by its own flag and by --set, with different values")
        overrides[key] = value
    for key in overrides.keys() & {
        "on_status",
        "callback",
        "ray",
        "players",
    }:  # they would pass for `train`'s arguments
        make_config({key: overrides[key]})
    if not plugin:  # whose objects may have files to close
        atexit.register(gc.freeze)  # or Python spends a second at exit on collecting torch's and numba's objects
    with contextlib.closing(Bar("training")) as bar:

        def show(status: Any) -> None:
            if bar.is_drawn:
                bar(status.progress, str(status))
            elif status.score:
                tell(f"{status.progress:4.0%} {status}")

        run = (
            runs.resume(resume, on_status=show, ray=ray, **overrides)
            if resume
            else runs.train(config, on_status=show, ray=ray, **overrides)
        )
    if run.folder == Path(os.devnull):  # one of torchrun's other ranks
        return
    folder = for_pasting(run.folder)
    outcome = "Stopped and saved" if run.stopped_by else "Trained"
    say(f"{outcome}: {run.steps:,} steps in {run.seconds:.0f} s, in {folder}")
    again = "".join(f" --plugin {for_pasting(each)}" for each in plugin or ())
    if not run.stopped_by:
        say(f"Measure it with: okgin evaluate {folder}{again}")
    else:
        say(f"Go on with: okgin train --resume {folder}{again}" + (f" --ray {for_pasting(ray)}" if ray else ""))
        raise typer.Exit(128 + run.stopped_by)
