"""Fill the prebuilt engine with a bot."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gin_agents.analysis.reasons import SENTENCES
from gin_agents.exporting.wasm import memory
from gin_agents.exporting.wasm.binary import custom_section, with_data
from gin_env import ENDINGS
from gin_env.kernels import BUILT_IN_ENCODINGS, ORIGINAL_FIELDS, RULE_FIELDS, load_world_weights, oracle, problems
from gin_env.positions.position import NO_MOVES
from gin_env.positions.rules import PRESETS, written_fields

if TYPE_CHECKING:
    from gin_agents.models.torch_player import TorchPlayer

# The version is that of the calls that every module has. The revision rises as calls are added.
MODULE_VERSION = 1
MODULE_REVISION = 3
ENGINE_FILE = Path(__file__).with_name("engine.wasm")
RACE_FILE = Path(__file__).with_name("race.wasm")
METADATA_SECTION = "oklahoma_gin"
SOURCES_SECTION = "sources"
BOT_ADDRESS = 2 << 20
WEIGHTS_ADDRESS = BOT_ADDRESS + -(-memory.BOT.itemsize // 16) * 16


def _tables_and_wording() -> dict[str, Any]:
    """The module carries Python's own, so that JavaScript has none to keep in step."""
    ranges = {each.name: (each.low, each.high) for each in RULE_FIELDS[:ORIGINAL_FIELDS] if not each.choices}
    return {
        "problems": problems.PROBLEMS,
        "problem_codes": problems.CODES,
        "no_moves": NO_MOVES,
        "endings": ENDINGS,
        "reasons": SENTENCES,
        "presets": {name: written_fields(rules) for name, rules in PRESETS.items()},
        "rule_ranges": ranges,
        "rule_fields": [each._asdict() for each in RULE_FIELDS],
    }


def build_module(player: "TorchPlayer", described: dict[str, object]) -> bytes:
    from gin_agents.exporting.wasm.weights import pack_network

    bot = np.zeros(1, memory.BOT)
    bot["shape"], weights = pack_network(player.bot.network)  # type: ignore[arg-type]
    bot["encoding"] = BUILT_IN_ENCODINGS.index(player.encoding)
    bot["quick_encoding"] = BUILT_IN_ENCODINGS.index(player.quick_encoding)
    bot["duelling"] = not player.scores_are_logits
    bot["sure_wins"] = player.sure_wins
    bot["temperature"] = player.temperature
    bot["worlds"] = load_world_weights()
    bot["oracle"] = oracle.read_stored()
    for name, writer in memory.WEIGHTS.items():
        bot[name] = writer.weights
    metadata = {"version": MODULE_VERSION, "revision": MODULE_REVISION, "temperature": player.temperature}
    metadata["plays_for_match"] = player.plays_for_match
    section = custom_section(METADATA_SECTION, json.dumps(metadata | described | _tables_and_wording()).encode())
    data = bot.tobytes().ljust(WEIGHTS_ADDRESS - BOT_ADDRESS, b"\0") + weights
    return with_data(ENGINE_FILE.read_bytes(), BOT_ADDRESS, data) + section
