"""List what the prebuilt WebAssembly modules are made from, so that a test can tell when they are out of date."""

from pathlib import Path

from gin_agents.exporting.wasm import calls, module
from gin_env.kernels import source_digest

SOURCES = (
    *map(Path(calls.__file__).with_name, ("calls.py", "race_calls.py")),
    Path(__file__).with_name("build_wasm.py"),
)


def sources_digest() -> str:
    return f"{source_digest(*SOURCES[:2], also=SOURCES[2:])}-{module.BOT_ADDRESS}-{module.MODULE_REVISION}"
