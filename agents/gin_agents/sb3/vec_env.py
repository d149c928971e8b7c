"""Offer the native tables as a stable-baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from gin_env import Position
from gin_env.envs.episodes import LEARNER, Episodes
from gin_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    action_space,
    check_render_mode,
    observation_space,
    render_table,
)
from gin_env.io.arguments import as_actions
from gin_env.observations import Encoding


class TablesVecEnv(VecEnv):
    """This is what SB3 asks of a `VecEnv`, for tables that are not separate environments.

    A subclass keeps `masks` current.
    """

    def __init__(self, num_envs: int, encoding: Encoding, render_mode: str | None = None) -> None:
        self.encoding = encoding
        self.render_mode = check_render_mode(render_mode)
        self.masks = np.ones((num_envs, 0), bool)
        self._actions = np.zeros(num_envs, np.int64)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._began = time.time()
        super().__init__(num_envs, observation_space(encoding), action_space())
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # type: ignore[dict-item]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = as_actions(actions, self.num_envs)

    def _monitor(self, rewards: np.ndarray, done: np.ndarray) -> list[dict[str, Any]]:
        """Return each table's `info`, with the totals that SB3's Monitor gives where an episode has ended."""
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        rows = np.flatnonzero(done)
        seconds = round(time.time() - self._began, 6)
        for row, total, length in zip(
            rows.tolist(), self._returns[rows].tolist(), self._lengths[rows].tolist(), strict=True
        ):
            infos[row] = {"TimeLimit.truncated": False, "episode": {"r": total, "l": length, "t": seconds}}
        self._returns[rows] = 0
        self._lengths[rows] = 0
        return infos

    def action_masks(self) -> np.ndarray:
        return self.masks.copy()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the tables are not separate environments, and have no method {method_name!r}")
        return list(self.masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the tables' options are fixed when they are made")

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        """It does Monitor's work, and SB3's evaluation trusts `info["episode"]` only if told so."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """The tables hold only memory."""


class GinVecEnv(TablesVecEnv):
    """A finished table restarts within the same step, as SB3 expects. One seed serves all the tables."""

    def __init__(self, episodes: Episodes, render_mode: str | None = None) -> None:
        self._episodes = episodes
        self._seed: int | None = None
        super().__init__(episodes.count, episodes.encoding, render_mode)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._seed = seed
        return [seed] * self.num_envs

    def reset(self) -> np.ndarray:
        self._episodes.reset(self._seed)
        self._seed = None
        self._returns[:] = 0
        self._lengths[:] = 0
        return self._observe()

    def step_wait(self) -> VecEnvStepReturn:
        rewards, done, illegal = self._episodes.step_all(self._actions)
        infos = self._monitor(rewards, done)
        rows = np.flatnonzero(done)
        for row, last in zip(rows, self._episodes.simulator.observe(self.encoding, LEARNER, rows), strict=True):
            infos[row] |= {"terminal_observation": last, "illegal_move": bool(illegal[row])}
        self._episodes.reset(None, done)
        return self._observe(), rewards.astype(np.float32), done, infos

    def _observe(self) -> np.ndarray:
        observations, masks = self._episodes.observe()
        self.masks = masks.view(bool)
        if self.render_mode == "human":
            self.render()
        return observations

    def positions(self) -> list[Position]:
        """Return the learner's position at each table."""
        return self._episodes.simulator.positions()

    def get_images(self) -> list[np.ndarray]:
        return [render_table(self._episodes.simulator, row, LEARNER, "rgb_array") for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """SB3 tiles the pictures into one. Text comes as one table after another."""
        if self.render_mode not in ("ansi", "human"):
            return super().render(mode)
        texts = [render_table(self._episodes.simulator, row, LEARNER, self.render_mode) for row in range(self.num_envs)]
        return "\n".join(texts) if self.render_mode == "ansi" else None


def make_vec_env(
    num_envs: int = 512, *, seed: int | None = None, render_mode: str | None = None, **options: Any
) -> GinVecEnv:
    """Make a `VecEnv` for stable-baselines3 and sb3-contrib. The options are those of `OklahomaGin-v0`."""
    env = GinVecEnv(Episodes(num_envs, **options), render_mode)
    env.seed(seed)
    return env
