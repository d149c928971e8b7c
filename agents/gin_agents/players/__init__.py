"""This package holds whoever plays: heuristics, exported bots and outside programs."""

import os

from gin_env.game.player import Player as Player, PlayerError as PlayerError

# Unless it finds this as it loads, onnxruntime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
