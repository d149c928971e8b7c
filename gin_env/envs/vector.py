"""`OklahomaGin-v0` as a native vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gin_env.engine.episodes import LEARNER
from gin_env.envs.options import (
    RENDER_MODES,
    action_space,
    as_actions,
    check_render_mode,
    observation_space,
    refuse_reset_options,
    render_table,
    seats_for,
)
from gin_env.game.position import legal_masks


class OklahomaGinVectorEnv(VectorEnv):
    """Many tables stepped in compiled code. The step after a table's ending ignores its action and deals again.

    One seed serves all tables, and each table has its own deals.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, num_envs: int = 1, *, render_mode: str | None = None, critic: bool = False, **options: Any
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._seats, self._critic = seats_for(num_envs, **options), critic
        self.num_envs, self.encoding = self._seats.count, self._seats.encoding
        self.single_observation_space, self.single_action_space = observation_space(self.encoding), action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        refuse_reset_options(options)
        self._seats.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return self._observe(np.zeros(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        rewards, done, illegal = self._seats.step(as_actions(actions, self.num_envs))
        observations, info = self._observe(illegal)
        return observations, rewards, done, np.zeros(self.num_envs, bool), info

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        observations, masks = self._seats.observe()
        info = {"action_mask": masks, "illegal_move": illegal}
        if self._critic:
            info["critic"] = self._seats.observe_hidden()
        # Gymnasium's convention: `_key` says which tables have `key`.
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def action_masks(self) -> np.ndarray:
        return legal_masks(self._seats.views).view(bool)

    def render(self) -> Any:
        frames = (render_table(self._seats.table(row), LEARNER, self.render_mode) for row in range(self.num_envs))
        return tuple(frames) if self.render_mode else None
