"""This is the command `okgin export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gin_agents.cli.options import PluginOption
from gin_agents.reporting.terminal import say
from gin_env.io.errors import InputError
from gin_env.io.files import read_bytes
from gin_env.io.shell import for_pasting

_DEFAULT_OUT = Path("bot.onnx")


def _check_is_a_bot(path: Path) -> None:
    from gin_agents.players.exported import MAX_BOT_BYTES, parse_bot

    try:
        parse_bot(read_bytes(path, "a bot", MAX_BOT_BYTES), path)
    except InputError:
        raise InputError(f"{path} is not an older export, and would be overwritten: give --out") from None


def export(
    player: Annotated[str, Argument(help="A run folder, a checkpoint or a bot.")],
    out: Annotated[
        Path | None,
        Option(help="A .onnx or .wasm bot, a .tgz for npm, a .html table, or a .zip for SB3; by default bot.onnx."),
    ] = None,
    plugin: PluginOption = None,
) -> None:
    """Write a trained bot as one portable file."""
    from gin_agents.exporting.bots import export as write

    if out is None and _DEFAULT_OUT.is_file():
        _check_is_a_bot(_DEFAULT_OUT)
    path = write(player, out or _DEFAULT_OUT)
    if path.is_file():  # a pipe may be standard output itself
        more = {
            ".wasm": ", with okgin.mjs and okgin.d.mts beside it",
            ".tgz": f". In your app, run: npm install {for_pasting(path.absolute())}",
        }
        say(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB){more.get(path.suffix.lower(), '')}")
