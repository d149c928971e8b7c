"""What Gymnasium expects of every form: spaces, render modes, and deals that follow `np_random`."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gin_env.engine.state import ACTIONS
from gin_env.io.arguments import choose
from gin_env.observations import Encoding
from gin_env.render.scene import table_scene
from gin_env.render.text import draw_text
from gin_env.simulator import Simulator

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 2


def observation_space(encoding: Encoding) -> spaces.Box:
    low, high = (0.0, 1.0) if encoding.bounded else (-np.inf, np.inf)
    return spaces.Box(low, high, (encoding.size,), np.float32)


def action_space() -> spaces.Discrete:
    return spaces.Discrete(ACTIONS)


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else choose("render_mode", render_mode, RENDER_MODES)


def render_table(simulator: Simulator, row: int, seat: int, render_mode: str | None) -> Any:
    if render_mode is None:
        return None
    scene = table_scene(simulator.positions(seat, row)[0], simulator.records(row)[0], seat)
    if render_mode == "rgb_array":
        from gin_env.render.picture import draw_picture  # late, as only pictures need Pillow

        return draw_picture(scene)
    return print(draw_text(scene)) if render_mode == "human" else draw_text(scene)


class SeededDeals:
    """Mixed into a Gymnasium environment, whose `reset` asks it which seed to deal from."""

    np_random: Any
    np_random_seed: Any
    _dealing_generator: np.random.Generator | None = None

    def _seed_to_deal(self) -> int | None:
        """None goes on to the next deals. That is right until `np_random` is seeded or replaced."""
        if self._dealing_generator is self.np_random:
            return None
        self._dealing_generator = self.np_random
        return int(self.np_random.integers(1 << 63)) if self.np_random_seed == -1 else self.np_random_seed
