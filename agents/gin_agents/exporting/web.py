"""A bot for browsers: as a WebAssembly module with its JavaScript, or as one page with a table to play at."""

import base64
import hashlib
import html
import json
import re
from pathlib import Path
from string import Template

from gin_agents.exporting.checking import check_export
from gin_agents.exporting.description import describe
from gin_agents.exporting.wasm.module import build_module
from gin_agents.exporting.wasm.runtime import WasmPlayer
from gin_agents.models.config import BUILT_IN_NETWORKS
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.models.weights import read_any_weights
from gin_agents.players.names import parse_name
from gin_env.io.files import PathLike, check_writable, write_atomically
from gin_env.observations import ENCODINGS

WEB = Path(__file__).parent.parent / "web"
_TOLERANCE = 5e-3  # the module has no fused multiply-add, so the belief network rounds differently
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)


def checked_module(source: PathLike) -> bytes:
    checkpoint = read_any_weights(source)
    kind, observation = checkpoint.metadata["config"]["network"]["kind"], checkpoint.metadata["observation"]["name"]
    if kind not in BUILT_IN_NETWORKS or observation not in ENCODINGS.keys() - ENCODINGS.plugins:
        part = f"observation {observation!r}" if kind in BUILT_IN_NETWORKS else f"network {kind!r}"
        raise ValueError(f"the {part} is a plug-in, and only built-in ones are compiled to WebAssembly: export .onnx")
    player = TorchPlayer.from_checkpoint("checkpoint", checkpoint)
    module = build_module(player, describe(checkpoint))
    check_export(WasmPlayer(module), player, _TOLERANCE, outliers=0.002)
    return module


def bundle(entry: Path) -> str:
    """One script from a module and those that it imports. They share one scope, so their names must differ."""
    parts: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in parts:
            code = path.read_text(encoding="utf-8")
            for imported in _IMPORT.findall(code):
                add((path.parent / imported).resolve())
            code = _IMPORT.sub("", code)
            parts[path] = code if path == entry and path.name == "okgin.mjs" else re.sub(r"(?m)^export ", "", code)

    add(entry := entry.resolve())
    return "\n".join(parts.values())


def write_module(source: PathLike, out: Path) -> None:
    beside = {"okgin.mjs": bundle(WEB / "okgin.mjs"), "okgin.d.mts": (WEB / "okgin.d.mts").read_text(encoding="utf-8")}
    for name in beside:
        check_writable(out.with_name(name))
    write_atomically(out, checked_module(source))
    for name, content in beside.items():
        write_atomically(out.with_name(name), content)


def write_page(source: PathLike, out: Path, settings: dict[str, object] | None = None) -> None:
    """`settings` are the first match's `rules`, `level`, `seed` and `settle`."""
    name, script = parse_name(source), bundle(WEB / "table" / "main.mjs")
    if name.kind == "level":
        source, settings = name.parts[1], {"level": int(name.parts[0]), **(settings or {})}
        name = parse_name(source)
    title = name.text if name.kind == "shipped" else name.path.resolve().name.removesuffix(".onnx")
    page = Template((WEB / "table" / "table.html").read_text(encoding="utf-8")).substitute(
        style=(WEB / "table" / "table.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        settings=html.escape(json.dumps({"name": title, **(settings or {})})),
        module=base64.b64encode(checked_module(source)).decode(),
    )
    write_atomically(out, page)
