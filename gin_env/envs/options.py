"""The options and spaces that the environments share."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gin_env.engine.episodes import HAND, MATCH
from gin_env.engine.state import ACTIONS
from gin_env.envs.episodes import Seats
from gin_env.errors import brief, choose, unknown, whole_number
from gin_env.game.rules import RulesLike, as_rules
from gin_env.observations import Encoding
from gin_env.render.scene import table_scene
from gin_env.render.text import draw_text

MAX_TABLES = 1 << 20
SPANS = {"hand": HAND, "match": MATCH}
RENDER_MODES = ["ansi", "rgb_array"]
_OPTIONS = ("opponent", "rules", "episode", "observation", "reward", "illegal", "seat", "critic", "render_mode")


def seats_for(
    num_envs: int,
    *,
    opponent: Any = "greedy",
    rules: RulesLike = "oklahoma",
    episode: str = "hand",
    observation: str = "planes",
    reward: str = "points",
    illegal: str = "forfeit",
    seat: str = "random",
    **others: Any,
) -> Seats:
    refuse_others(others)
    return Seats(
        [opponent],
        np.zeros(whole_number("num_envs", num_envs, 1, MAX_TABLES), np.int64),
        [as_rules(rules)],
        span=SPANS[choose("episode", episode, SPANS)],
        observation=observation,
        reward=reward,
        illegal=illegal,
        seat=seat,
    )


def refuse_others(others: dict[str, Any]) -> None:
    for name in others:
        if name in _OPTIONS:
            raise ValueError(f"this form of the environment has no option {name!r}")
        raise unknown("option", name, _OPTIONS)


def refuse_reset_options(options: dict[str, Any] | None) -> None:
    for name in options or ():
        advice = ": give it when making the environment" * (name in _OPTIONS)
        raise ValueError(f"reset() takes no options, so not {brief(name)}{advice}")


def check_render_mode(render_mode: str | None) -> str | None:
    return None if render_mode is None else choose("render_mode", render_mode, RENDER_MODES)


def observation_space(encoding: Encoding) -> spaces.Box:
    return spaces.Box(0.0, 1.0, (encoding.size,), np.float32)


def action_space() -> spaces.Discrete:
    return spaces.Discrete(ACTIONS)


def as_actions(actions: Any, count: int) -> np.ndarray:
    array = np.asarray(actions)
    if array.dtype.kind not in "iu" or array.size != count:
        raise ValueError(f"expected {count} whole-number action{'s' * (count > 1)}, not {brief(actions)}")
    return np.array(array.reshape(count), np.int64)


def render_table(table: np.void, seat: int, render_mode: str | None) -> Any:
    if render_mode == "rgb_array":
        from gin_env.render.picture import draw_picture  # late, as only pictures need Pillow

        return draw_picture(table_scene(table, seat))
    return draw_text(table_scene(table, seat)) if render_mode else None
