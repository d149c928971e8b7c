"""Time the champion's module under Node, beside Python: python -m benchmarks.web"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import gin_agents
from gin_env import Simulator

_TIMED_IN_NODE = """
import { readFileSync } from "node:fs";
import { loadBot } from "./okgin.mjs";
const [bot, positions] = [await loadBot("bot.wasm"), JSON.parse(readFileSync(0, "utf8"))], began = performance.now();
const moves = positions.map((position) => bot.move(position));
console.log(JSON.stringify([moves, (performance.now() - began) / positions.length]));
"""


def main() -> None:
    champion = gin_agents.load_player("champion")
    simulator = Simulator(100, ["oklahoma", "standard", "club"], "match", 0)
    positions = []
    for _ in range(200):
        simulator.reset(simulator.done)
        positions += [position.to_dict() for position in simulator.positions()]
        simulator.step(champion.act(simulator))
    with tempfile.TemporaryDirectory() as folder:
        sizes = [
            gin_agents.export("champion", Path(folder, name)).stat().st_size for name in ("bot.wasm", "table.html")
        ]
        command = ["node", "--input-type=module", "-e", _TIMED_IN_NODE]
        moves, in_node = json.loads(
            subprocess.check_output(command, input=json.dumps(positions), cwd=folder, text=True)
        )
    began = time.perf_counter()
    own = [champion.move(position) for position in positions]
    in_python = 1000 * (time.perf_counter() - began) / len(positions)
    print(f"The module has {sizes[0]:,} bytes, and the page {sizes[1]:,}.")
    print(f"The same move in {np.sum(np.array(moves) == own):,} of {len(own):,} positions.")
    print(f"{in_node:.2f} ms a move in Node, and {in_python:.2f} in Python: {in_node / in_python:.2f} times as long.")


if __name__ == "__main__":
    main()
