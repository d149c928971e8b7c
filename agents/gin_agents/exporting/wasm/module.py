"""Filling the prebuilt engine with a bot."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gin_agents.exporting.wasm import calls
from gin_agents.exporting.wasm.binary import custom_section, with_data
from gin_agents.players.levels import LAPSES
from gin_env import ENDINGS
from gin_env.beliefs.network import LARGE, SMALL
from gin_env.beliefs.worlds import load_world_weights
from gin_env.game.position import NO_MOVES
from gin_env.game.rules import PRESETS, RANGES
from gin_env.kernels import PROBLEMS, source_digest

if TYPE_CHECKING:
    from gin_agents.models.torch_player import TorchPlayer

MODULE_VERSION = 1
ENGINE_FILE = Path(__file__).with_name("engine.wasm")
METADATA_SECTION, SOURCES_SECTION = "oklahoma_gin", "sources"
BOT_ADDRESS = 1 << 20
WEIGHTS_ADDRESS = BOT_ADDRESS + -(-calls.BOT.itemsize // 16) * 16


def sources_digest() -> str:
    """Of every file that the engine is compiled from."""
    return source_digest(Path(calls.__file__))


def build_module(player: "TorchPlayer", described: dict[str, object]) -> bytes:
    from gin_agents.exporting.wasm.weights import pack_network

    bot = np.zeros(1, calls.BOT)
    bot["shape"], weights = pack_network(player.bot.network)  # type: ignore[arg-type]
    bot["encoding"], bot["duelling"] = calls.ENCODINGS.index(player.encoding.name), not player.scores_are_logits
    bot["sure_wins"], bot["plays_for_match"] = player.sure_wins, player.plays_for_match
    bot["small_belief"], bot["large_belief"] = SMALL.weights, LARGE.weights
    bot["worlds"], bot["lapses"] = load_world_weights(), LAPSES
    # The module carries Python's own tables and wording, so that JavaScript has none to keep in step.
    metadata = {"version": MODULE_VERSION, **described, "problems": PROBLEMS, "no_moves": NO_MOVES, "endings": ENDINGS}
    metadata |= {"presets": {name: vars(rules) for name, rules in PRESETS.items()}, "rule_ranges": RANGES}
    data = bot.tobytes().ljust(WEIGHTS_ADDRESS - BOT_ADDRESS, b"\0") + weights
    return with_data(ENGINE_FILE.read_bytes(), BOT_ADDRESS, data) + custom_section(
        METADATA_SECTION, json.dumps(metadata).encode()
    )
