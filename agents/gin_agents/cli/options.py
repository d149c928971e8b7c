"""Options that several commands share."""

from typing import Annotated, Any

import typer

from gin_env.game.rules import as_rules
from gin_env.io.text import parse_json

RULES_HELP = "oklahoma, club, standard, or a JSON object of house rules such as '{\"gin_bonus\": 20}'."
RulesOption = Annotated[str, typer.Option("--rules", help=RULES_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
RayOption = Annotated[str | None, typer.Option("--ray", metavar="ADDRESS", help="Run on this Ray cluster.")]
AdviserOption = Annotated[str, typer.Option("--player", help="Whose opinion to ask.")]


def parse_rules(text: str) -> Any:
    return as_rules(parse_json(text) if text.lstrip().startswith("{") else text).to_json()
