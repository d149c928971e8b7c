"""The environments share these options, spaces, seeds and rendering."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from gin_env.engine.state import ACTIONS
from gin_env.game.simulator import Simulator
from gin_env.io.arguments import choose
from gin_env.io.errors import InputError, brief, unknown
from gin_env.observations import Encoding
from gin_env.render.scene import table_scene
from gin_env.render.text import draw_text

_OPTIONS = (
    "opponent",
    "rules",
    "episode",
    "observation",
    "reward",
    "illegal",
    "seat",
    "critic",
    "render_mode",
    "threads",
    "autoreset_mode",
)
RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 2


class UnknownOptionError(InputError, TypeError):
    """It is also a TypeError in Python's own words, because TorchRL tries keywords and looks for those."""


def refuse_others(others: dict[str, Any]) -> None:
    for name in others:
        if name in _OPTIONS:
            raise InputError(f"this form of the environment has no option {name!r}")
        raise UnknownOptionError(f"{unknown('option', name, _OPTIONS)} (unexpected keyword argument {name!r})")


def refuse_reset_options(options: dict[str, Any] | None) -> None:
    """Minari's collector acts on an option of its own, and then passes it on."""
    refuse_late_options(options)
    for name in options or ():
        if not str(name).startswith("minari_"):
            raise InputError(f"reset() takes no options, so not {brief(name)}")


def refuse_late_options(options: dict[str, Any] | None) -> None:
    for name in options or ():
        if name in _OPTIONS:
            raise InputError(f"reset() takes no options, so not {brief(name)}: give it when making the environment")


def warn_of_forfeit(action: int) -> None:
    warnings.warn(
        f"illegal action {action} forfeits the episode. Choose among info['action_mask'] or action_masks(); "
        "illegal='raise' gives the reason. This is shown once.",
        stacklevel=4,
    )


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
    """This is mixed into a Gymnasium environment, whose `reset` asks it which seed to deal from."""

    np_random: Any
    np_random_seed: Any
    _dealing_generator: np.random.Generator | None = None

    def _seed_to_deal(self) -> int | None:
        """None goes on to the next deals. That is right until `np_random` is seeded or replaced."""
        if self._dealing_generator is self.np_random:
            return None
        self._dealing_generator = self.np_random
        return int(self.np_random.integers(1 << 63)) if self.np_random_seed == -1 else self.np_random_seed
