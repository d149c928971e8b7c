"""Compile the kernels into the WebAssembly engine that export fills with a bot:  make wasm

It needs `wasm-ld`, from LLVM's lld. numba's own LLVM code for the kernels is given to llvmlite's wasm32 target.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

# Before numba is imported: no instructions of this processor, and no cached machine code, which has no LLVM form.
os.environ |= {
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_CPU_FEATURES": "",
    "NUMBA_OPT": "1",  # the real optimising is done once, below
    "NUMBA_LOOP_VECTORIZE": "0",
    "NUMBA_CACHE_DIR": (_CACHE := tempfile.TemporaryDirectory()).name,
}

import llvmlite.binding as llvm
import numpy as np

from gin_agents.exporting.wasm import calls
from gin_agents.exporting.wasm.binary import custom_section
from gin_agents.exporting.wasm.module import (
    BOT_ADDRESS,
    ENGINE_FILE,
    MODULE_VERSION,
    SOURCES_SECTION,
    WEIGHTS_ADDRESS,
    sources_digest,
)
from gin_env.io.files import write_atomically

TRIPLE = "wasm32-unknown-unknown"
CONSTANTS = {"version": MODULE_VERSION, "game_size": calls.TABLE.itemsize}
ADDRESSES = ("numbers", "floats", "game")


def kernels_as_llvm() -> tuple[str, str]:
    """(the code, the name of `call_module` in it)."""
    memory, bot, entry = np.zeros(1, calls.MEMORY)[0], np.zeros(1, calls.BOT)[0], calls.call_module
    entry(calls.CALLS.index("look"), memory, bot, np.zeros(1, np.float32))
    (signature,) = entry.signatures
    return entry.inspect_llvm(signature), entry.overloads[signature].fndesc.mangled_name


def exports_as_llvm(entry: str) -> str:
    """numba's functions return through a pointer, and take an array as its seven fields."""
    array = (
        f"ptr null, ptr null, i64 {1 << 28}, i64 4, ptr inttoptr (i32 {WEIGHTS_ADDRESS} to ptr), i64 {1 << 28}, i64 4"
    )
    code = f"""
@work = internal global [{calls.MEMORY.itemsize} x i8] zeroinitializer, align 16
define internal i32 @dispatch(i64 %call) noinline {{
  %result = alloca i64
  %error = alloca ptr
  call i32 @"{entry}"(ptr %result, ptr %error, i64 %call, ptr @work, ptr inttoptr (i32 {BOT_ADDRESS} to ptr), {array})
  %wide = load i64, ptr %result
  %narrow = trunc i64 %wide to i32
  ret i32 %narrow
}}
"""
    for number, name in enumerate(calls.CALLS):
        code += f"define i32 @okgin_{name}() {{\n  %result = call i32 @dispatch(i64 {number})\n  ret i32 %result\n}}\n"
    for name, value in CONSTANTS.items():
        code += f"define i32 @okgin_{name}() {{\n  ret i32 {value}\n}}\n"
    for name in ADDRESSES:
        offset = calls.MEMORY.fields[name][1]  # type: ignore[index]
        code += f"define ptr @okgin_{name}() {{\n  ret ptr getelementptr (i8, ptr @work, i32 {offset})\n}}\n"
    return code


def compile_object() -> bytes:
    code, entry = kernels_as_llvm()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(
        features="+simd128,+bulk-memory", opt=3, codemodel="default"
    )
    # WebAssembly has no common symbols, which numba uses for environments that our kernels never touch.
    code = re.sub(r"(?m)^target .*$", "", code).replace(" = common ", " = internal ")
    module = llvm.parse_assembly(code + exports_as_llvm(entry))
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    for function in module.functions:  # so that the wrappers for Python are dropped
        if not function.is_declaration and not function.name.startswith("okgin_"):
            function.linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "engine.o").write_bytes(compile_object())
        exports = [f"--export=okgin_{name}" for name in (*calls.CALLS, *CONSTANTS, *ADDRESSES)]
        # The memory ends where the bot will start, so the link fails if the engine outgrows its room.
        options = ["--no-entry", "--strip-all", "--stack-first", f"--initial-memory={BOT_ADDRESS}"]
        subprocess.run(["wasm-ld", *options, *exports, "engine.o", "-o", "engine.wasm"], cwd=scratch, check=True)
        engine = Path(scratch, "engine.wasm").read_bytes()
    write_atomically(ENGINE_FILE, engine + custom_section(SOURCES_SECTION, json.dumps(sources_digest()).encode()))
    print(f"Wrote {ENGINE_FILE.name}: {len(engine):,} bytes")


if __name__ == "__main__":
    main()
