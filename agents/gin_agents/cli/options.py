"""Several commands share these options."""

from typing import Annotated, Any

import typer

from gin_env.io.plugins import load_plugin
from gin_env.io.text import parse_json
from gin_env.positions.rules import as_rules

RULES_HELP = "oklahoma, club, standard, or an object of house rules such as \"{'gin_bonus': 20}\"."
RulesOption = Annotated[str, typer.Option("--rules", help=RULES_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
RayOption = Annotated[str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on this Ray cluster.")]
AdviserOption = Annotated[str, typer.Option("--player", help="Whose opinion to ask.")]
WorldsOption = Annotated[
    int | None, typer.Option("--worlds", help="Play each move out on up to this many sampled deals.")
]
WorldSeedOption = Annotated[int, typer.Option("--seed", min=0, help="Picks the worlds.")]
WorkersOption = Annotated[int, typer.Option(help="Local processes. The result is the same for any number.")]
MoveSecondsOption = Annotated[float, typer.Option(help="The time limit for a move of an outside program.")]
LuckOption = Annotated[
    bool, typer.Option("--luck-adjusted", help="Also give the points without the luck of the stock.")
]
SettleOption = Annotated[bool, typer.Option("--settle", help="Also count box, game and shutout bonuses.")]


def _load_plugins(context: typer.Context, sources: list[str] | None) -> list[str] | None:
    for source in () if context.resilient_parsing else sources or ():
        load_plugin(source)
    return sources


PluginOption = Annotated[
    list[str] | None,
    typer.Option(
        "--plugin", metavar="FILE", callback=_load_plugins, help="Run this file first, for what it registers."
    ),
]


def parse_rules(text: str) -> Any:
    """An object is JSON, but may have single quotes, since Windows' shells do not pass double ones on alike."""
    is_object = text.lstrip().startswith("{")
    return as_rules(parse_json(text.replace("'", '"')) if is_object else text).to_json()
