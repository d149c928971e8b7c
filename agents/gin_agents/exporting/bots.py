"""Export a trained player as one portable file, of the kind that the file's name asks for."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gin_agents.loading.identity import source_of
from gin_agents.players.model import ModelPlayer
from gin_agents.players.names import parse_name
from gin_agents.players.sampling import SampledPlayer
from gin_agents.reporting.outputs import check_output
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike, user_path

_SUFFIXES = (".onnx", ".zip", ".tgz", ".wasm", ".html")


def export(source: Any, out: PathLike) -> Path:
    """Write a trained player, given by name or as a `model_player`, as one file: see docs/export.md for the kinds."""
    out = user_path(out)
    if out.suffix.lower() not in _SUFFIXES:
        *others, last = _SUFFIXES
        raise InputError(f"the exported file's name must end in {', '.join(others)} or {last}, not {out.name!r}")
    source = source_of(source)
    if isinstance(source, SampledPlayer):
        raise InputError("an exported bot plays its best move, so export the model_player without a temperature")
    if isinstance(source, ModelPlayer):
        if out.suffix.lower() != ".onnx" or not source.is_torch:
            raise InputError("a model_player can be exported only as .onnx, and only if its model is a torch module")
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f"{brief(source)} has no network: give a trained player's name, or a model_player")
    check_output(out, [] if isinstance(source, ModelPlayer) else parse_name(source).files())
    _writer(out.suffix.lower())(source, out)
    return out


def _writer(suffix: str) -> Callable[[Any, Path], None]:
    """Each is imported on use, as it needs libraries of its own."""
    if suffix == ".onnx":
        from gin_agents.exporting import onnx_bot

        return onnx_bot.write
    if suffix == ".zip":
        from gin_agents.exporting import sb3_zip

        return sb3_zip.write
    from gin_agents.exporting import npm, web

    return {".tgz": npm.write, ".wasm": web.write_module, ".html": web.write_page}[suffix]
