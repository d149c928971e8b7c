"""Compile the kernels into the WebAssembly engine that export fills with a bot, and into the race:  make wasm

It needs `wasm-ld`, from LLVM's lld. numba's own LLVM code for the kernels is given to llvmlite's wasm32 target.
"""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Before numba is imported, so that it uses no instructions of this processor.
os.environ |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_LOOP_VECTORIZE": "0"}

import llvmlite.binding as llvm
import numba
import numpy as np

from gin_agents.exporting.wasm import calls, memory, module, race_calls
from gin_agents.exporting.wasm.binary import custom_section
from gin_env.io.files import write_atomically
from tools.wasm_sources import sources_digest

TRIPLE = "wasm32-unknown-unknown"


def offset_of(record: np.dtype, path: str) -> int:
    name, _, rest = path.partition(".")
    kind, offset = record.fields[name][:2]  # type: ignore[index]
    return offset + (offset_of(kind, rest) if rest else 0)


def as_llvm(
    entries: Mapping[str, Any], record: np.dtype, more: Mapping[Any, str], values: Mapping[str, int | str]
) -> Any:
    """Write a function `okgin_NAME` for each entry, and for each of the `values`: a number, or the path to a field's
    address.

    An entry takes the record of working memory, and then `more`, which maps numba's types to LLVM's arguments.
    """
    code = f"@work = internal global [{record.itemsize} x i8] zeroinitializer, align 16\n"
    kernels = llvm.parse_assembly("")
    for name, entry in entries.items():
        compiled = entry.translated((numba.from_dtype(record), *more))
        assert numba.types.unliteral(compiled.signature.return_type) == numba.int64, name
        part = llvm.parse_assembly(compiled.library.get_llvm_str())
        for function in part.functions:  # the entries share most of their callees
            if not function.is_declaration:
                function.linkage = "weak_odr"
        kernels.link_in(part)
        arguments = ", ".join(["ptr %result", "ptr %error", "ptr @work", *more.values()])
        code += f"""
define i32 @okgin_{name}() {{
  %result = alloca i64
  %error = alloca ptr
  call i32 @"{compiled.fndesc.mangled_name}"({arguments})
  %wide = load i64, ptr %result
  %narrow = trunc i64 %wide to i32
  ret i32 %narrow
}}
"""
    for name, value in values.items():
        result = (
            f"ptr getelementptr (i8, ptr @work, i32 {offset_of(record, value)})"
            if isinstance(value, str)
            else f"i32 {value}"
        )
        code += f"define {result.split()[0]} @okgin_{name}() {{\n  ret {result}\n}}\n"
    # WebAssembly has no common symbols, which numba uses for environments that our kernels never touch.
    return llvm.parse_assembly(
        re.sub(r"(?m)^target .*$", "", str(kernels)).replace(" = common ", " = internal ") + code
    )


def link(code: Any, memory_size: int) -> bytes:
    """The link fails if the module outgrows `memory_size`."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(
        features="+simd128,+bulk-memory", opt=3, codemodel="default"
    )
    code.triple = TRIPLE
    code.data_layout = str(machine.target_data)
    exports = [f"--export={function.name}" for function in code.functions if function.name.startswith("okgin_")]
    for function in code.functions:
        if not function.is_declaration and not function.name.startswith("okgin_"):
            function.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(code, builder)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "in.o").write_bytes(machine.emit_object(code))
        options = ["--no-entry", "--strip-all", "--stack-first", f"--initial-memory={memory_size}"]
        subprocess.run(["wasm-ld", *options, *exports, "in.o", "-o", "out.wasm"], cwd=scratch, check=True)
        return Path(scratch, "out.wasm").read_bytes()


def build_engine() -> bytes:
    """Its memory ends where the bot will start. numba passes an array as its seven fields."""
    size = f"i64 {1 << 28}, i64 4"
    weights = f"ptr null, ptr null, {size}, ptr inttoptr (i32 {module.WEIGHTS_ADDRESS} to ptr), {size}"
    more = {
        numba.from_dtype(memory.BOT): f"ptr inttoptr (i32 {module.BOT_ADDRESS} to ptr)",
        numba.float32[::1]: weights,
    }
    values: dict[str, int | str] = {name: name for name in ("numbers", "floats", "game", "seat")}
    values |= {f"{name}_size": memory.MEMORY[name].itemsize for name in ("game", "seat")}
    values |= {"version": module.MODULE_VERSION, "revision": module.MODULE_REVISION}
    code = as_llvm(calls.CALLS, memory.MEMORY, more, values)
    code.link_in(race_code())
    return link(code, module.BOT_ADDRESS)


def build_race() -> bytes:
    return link(race_code(), 2 << 16)


def race_code() -> Any:
    values: dict[str, int | str] = {name: name for name in ("race", "arguments", "figures", "cost")}
    values["race_size"] = race_calls.MEMORY["race"].itemsize
    fields = ("done", "stop", "racing", "to_the_end", "kept", "priors", "results", "values", "stock_left", "may_knock")
    values |= {name: f"race.{name}" for name in fields}
    return as_llvm(race_calls.CALLS, race_calls.MEMORY, {}, values)


def main() -> None:
    sources = custom_section(module.SOURCES_SECTION, json.dumps(sources_digest()).encode())
    for path, build in ((module.RACE_FILE, build_race), (module.ENGINE_FILE, build_engine)):
        write_atomically(path, build() + sources)
        print(f"Wrote {path.name}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
