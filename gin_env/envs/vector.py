"""This is `OklahomaGin-v0` as a native vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gin_env.envs.episodes import LEARNER, Episodes
from gin_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    SeededDeals,
    action_space,
    check_render_mode,
    observation_space,
    refuse_reset_options,
    render_table,
)
from gin_env.io.arguments import check_seed, choose, flag, whole_number
from gin_env.io.errors import InputError
from gin_env.positions.position import Position


class OklahomaGinVectorEnv(VectorEnv, SeededDeals):
    """It steps many tables in compiled code. One seed serves all tables, and each table has its own deals.

    `autoreset_mode` is Gymnasium's. By default, the step after a table's ending ignores its action and deals again.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        render_mode: str | None = None,
        critic: bool = False,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.autoreset_mode = _as_autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._episodes = Episodes(num_envs, **options)
        self._critic = flag("critic", critic)
        self.num_envs = self._episodes.count
        self.encoding = self._episodes.encoding
        # Gymnasium reads -1 as no limit.
        self._max_steps = (
            0 if max_episode_steps in (None, -1) else whole_number("max_episode_steps", max_episode_steps, 1, 1 << 62)
        )
        self._steps = np.zeros(self.num_envs, np.int64)
        self._ended = np.zeros(self.num_envs, bool)
        self.single_observation_space = observation_space(self.encoding)
        self.single_action_space = action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        """`seed` may be a list with one for each table, and `options["reset_mask"]` picks the tables to reset."""
        others = dict(options or {})
        mask = others.pop("reset_mask", None)
        refuse_reset_options(others)
        if mask is not None and ((mask := np.asarray(mask)).shape, mask.dtype) != ((self.num_envs,), bool):
            raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each table")
        if isinstance(seed, list | tuple | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"expected {self.num_envs} seeds, one for each table, not {len(seed)}")
            self._dealing_generator = self.np_random
            seed = [each for row, each in enumerate(seed) if mask is None or mask[row]]
        else:
            super().reset(seed=check_seed(seed))
            seed = self._seed_to_deal()
        self._episodes.reset(seed, mask)
        chosen = slice(None) if mask is None else mask
        self._steps[chosen] = 0
        self._ended[chosen] = False
        return self._observe(np.zeros(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise InputError(f"table {self._ended.argmax()} has ended: reset it with options={{'reset_mask': ...}}")
        rewards, done, illegal = self._episodes.step_all(actions)
        truncated = np.zeros(self.num_envs, bool)
        if self._max_steps:
            self._steps = np.where(self._ended, 0, self._steps + 1)
            truncated = self._steps >= self._max_steps
            self._episodes.cut_short(truncated)
        self._ended = done | truncated
        observations, info = self._observe(illegal)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            observations, info = self._deal_again(observations, info)
        return observations, rewards, done, truncated, info

    def _deal_again(self, last_observations: np.ndarray, last_info: dict[str, Any]) -> tuple[np.ndarray, dict]:
        """Reset the tables that ended, and keep their last sight under the keys of Gymnasium's own vector forms."""
        ended = self._ended.copy()
        final_observations = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended):
            final_observations[row] = last_observations[row]
        final_info = {key: values.copy() for key, values in last_info.items()}
        for values in final_info.values():
            values[~ended] = 0
        observations, info = self.reset(options={"reset_mask": ended})
        info |= {"final_obs": final_observations, "_final_obs": ended, "final_info": final_info, "_final_info": ended}
        return observations, info

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        observations, masks = self._episodes.observe()
        info = {"action_mask": masks, "illegal_move": illegal}
        if self._critic:
            info["critic"] = self._episodes.simulator.critic_features()
        if self.render_mode == "human":
            self.render()
        # Gymnasium's convention: `_key` says which tables have `key`.
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def action_masks(self) -> np.ndarray:
        return self._episodes.simulator.action_masks()

    def positions(self) -> list[Position]:
        """Return the learner's position at each table. Where the episode has just ended, its phase is `over`."""
        return self._episodes.simulator.positions(LEARNER)

    def render(self) -> Any:
        simulator = self._episodes.simulator
        frames = tuple(render_table(simulator, row, LEARNER, self.render_mode) for row in range(self.num_envs))
        return None if self.render_mode in (None, "human") else frames


def _as_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    modes = {each.value.lower(): each for each in AutoresetMode}
    return mode if isinstance(mode, AutoresetMode) else modes[choose("autoreset_mode", mode, modes)]
