"""Export a bot for browsers: as a WebAssembly module with its JavaScript, or as one page with a table to play at."""

import base64
import html
import json
import re
from pathlib import Path

from gin_agents.exporting.description import describe
from gin_agents.exporting.verification import check_export
from gin_agents.exporting.wasm.module import RACE_FILE, build_module
from gin_agents.exporting.wasm.runtime import WasmPlayer
from gin_agents.models.building import NETWORKS
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.models.weights import read_any_weights
from gin_agents.players.names import SEARCH_WORLDS, parse_name
from gin_agents.reporting.pages import WEB, bundle, fill_page
from gin_env.io.errors import InputError
from gin_env.io.files import PathLike, check_writable, write_atomically
from gin_env.io.fingerprints import fingerprint_of
from gin_env.kernels import BUILT_IN_ENCODINGS, ORIGINAL_FIELDS, RULE_FIELDS, RuleField

_TOLERANCE = 5e-3  # the module has no fused multiply-add, so the belief network rounds differently
_SEARCH_LEVEL = 6  # as in table/match.mjs
_STAMP = "// From okgin export, which replaces this file unless it has been edited:"
_UNSTAMPED_SIGNS = ('WebAssembly.Module.customSections(module, "oklahoma_gin")', "a module that `okgin export` wrote")


def checked_module(source: PathLike) -> bytes:
    checkpoint = read_any_weights(source)
    kind = checkpoint.metadata["config"]["network"]["kind"]
    observation = checkpoint.metadata["observation"]["name"]
    is_built_in = kind in NETWORKS.keys() - NETWORKS.plugins
    if not is_built_in or observation not in [each.name for each in BUILT_IN_ENCODINGS]:
        part = f"observation {observation!r}" if is_built_in else f"network {kind!r}"
        why = "is joined from several" if is_built_in and "+" in observation else "is a plug-in"
        raise InputError(f"the {part} {why}, and only built-in ones are compiled to WebAssembly: export .onnx")
    player = TorchPlayer.from_checkpoint("checkpoint", checkpoint)
    module = build_module(player, describe(checkpoint))
    check_export(WasmPlayer(module), player, _TOLERANCE, outliers=0.002)
    return module


def script(entry: str) -> str:
    """Return a file under web/ and all that it imports, with the race's module inside."""
    return bundle(WEB / entry).replace("$race_module", base64.b64encode(RACE_FILE.read_bytes()).decode())


def library(module: bytes = b"") -> str:
    """It defines `loadBot` and `OkginError`, and exports nothing yet. `module` is what `loadBot()` alone loads."""
    return script("okgin.mjs").replace("$own_module", base64.b64encode(module).decode())


def _declared(at: int, field: RuleField) -> str:
    kind = " | ".join(map(json.dumps, field.choices)) or ("number | null" if field.default is None else "number")
    return f"  /** {field.meaning} */\n  {field.name}{'' if at < ORIGINAL_FIELDS else '?'}: {kind};\n"


def declarations() -> str:
    """Give okgin.d.mts, with the house rules filled in."""
    text = (WEB / "okgin.d.mts").read_text(encoding="utf-8")
    fields = "".join(_declared(at, field) for at, field in enumerate(RULE_FIELDS))
    return re.sub(r"(?s)(?<=interface HouseRules \{\n).*?(?=^\})", lambda _: fields, text, count=1, flags=re.MULTILINE)


def _stamped(code: str) -> str:
    return f"{_STAMP} {fingerprint_of(code)}\n{code}"


def _is_ours(text: str) -> bool:
    """A file that was edited since is no longer ours.

    Releases 0.2 and 0.3 wrote no stamp, so theirs are known by a line that they all have.
    """
    if _STAMP in text:
        return text == _stamped(text.partition("\n")[2])
    return any(line in text for line in _UNSTAMPED_SIGNS)


def write_module(source: PathLike, out: Path) -> None:
    beside = {"okgin.mjs": library() + "export { loadBot, OkginError };\n", "okgin.d.mts": declarations()}
    for name in beside:
        path = out.with_name(name)
        check_writable(path)
        if path.is_file() and not _is_ours(path.read_text(encoding="utf-8", errors="replace")):
            raise InputError(
                f"{path} is not as export wrote it, and would be overwritten: move it, or export elsewhere"
            )
    write_atomically(out, checked_module(source))
    for name, content in beside.items():
        write_atomically(out.with_name(name), _stamped(content))


def write_page(source: PathLike, out: Path, settings: dict[str, object] | None = None) -> None:
    """`settings` are the first match's `rules`, `level`, `seed` and `settle`."""
    name = parse_name(source)
    if name.kind == "level":
        source = name.parts[1]
        settings = {"level": float(name.parts[0]), **(settings or {})}
    elif name.kind == "search":
        if int(name.parts[0]) != SEARCH_WORLDS:
            raise InputError(
                f"the page searches by the clock, so it takes no number of worlds: use search:{name.parts[1]}"
            )
        source = name.parts[1]
        settings = {"level": _SEARCH_LEVEL, **(settings or {})}
    name = parse_name(source)
    title = name.text if name.kind == "shipped" else name.path.resolve().name.removesuffix(".onnx")
    page = fill_page(
        WEB / "table" / "table.html",
        script("table/main.mjs"),
        coach=script("table/coach_worker.mjs"),
        settings=html.escape(json.dumps({"name": title, **(settings or {})})),
        module=base64.b64encode(checked_module(source)).decode(),
    )
    write_atomically(out, page)
