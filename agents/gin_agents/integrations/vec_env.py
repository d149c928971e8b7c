"""The native tables as a stable-baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from gin_env.envs.episodes import Seats
from gin_env.envs.options import action_space, as_actions, observation_space, seats_for


class GinVecEnv(VecEnv):
    """A finished table restarts within the same step, as SB3 expects. One seed serves all the tables."""

    def __init__(self, seats: Seats) -> None:
        self.seats, self.render_mode = seats, None
        self._seed: int | None = None
        self._actions = np.zeros(seats.count, np.int64)
        self._masks = np.ones((seats.count, 0), bool)
        self._returns, self._lengths = np.zeros(seats.count), np.zeros(seats.count, np.int64)
        super().__init__(seats.count, observation_space(seats.encoding), action_space())

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._seed = seed
        return [seed] * self.num_envs

    def reset(self) -> np.ndarray:
        self.seats.reset(self._seed)
        self._seed, self._returns[:], self._lengths[:] = None, 0, 0
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = as_actions(actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        rewards, done, illegal = self.seats.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        rows = np.flatnonzero(done)
        for row, last in zip(rows, self.seats.encoding.encode(self.seats.views[rows]), strict=True):
            episode = {"r": float(self._returns[row]), "l": int(self._lengths[row])}
            infos[row] = {"terminal_observation": last, "TimeLimit.truncated": False, "episode": episode}
            infos[row]["illegal_move"] = bool(illegal[row])
        self._returns[rows], self._lengths[rows] = 0, 0
        self.seats.restart_finished()
        return self._observe(), rewards.astype(np.float32), done, infos

    def _observe(self) -> np.ndarray:
        observations, masks = self.seats.observe()
        self._masks = masks.view(bool)
        return observations

    def action_masks(self) -> np.ndarray:
        return self._masks.copy()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the tables are not separate environments, and have no method {method_name!r}")
        return list(self._masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the tables' options are fixed when they are made")

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """The tables hold only memory."""


def make_vec_env(num_envs: int = 512, *, seed: int | None = None, **options: Any) -> GinVecEnv:
    """A `VecEnv` for stable-baselines3 and sb3-contrib. The options are those of `OklahomaGin-v0`."""
    env = GinVecEnv(seats_for(num_envs, **options))
    env.seed(seed)
    return env
