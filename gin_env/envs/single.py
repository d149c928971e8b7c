"""`OklahomaGin-v0` is one table, with the opponent inside the environment."""

from typing import Any

import gymnasium
import numpy as np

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
from gin_env.io.arguments import flag
from gin_env.io.errors import InputError
from gin_env.positions.hands import HandResult
from gin_env.positions.position import Position


class OklahomaGinEnv(gymnasium.Env[np.ndarray, Any], SeededDeals):
    """The learner plays gin rummy against a built-in or given opponent. docs/environment.md has every option.

    Observation: a flat `Box` in [0, 1], `planes` unless another is named; `encoding` names its parts.
    Action: `Discrete(107)`. 0-51 discard that card, 52-103 knock with it, 104 stock, 105 take, 106 pass.
        The legal ones are `info["action_mask"]` and `action_masks()`.
    Reward: signed points / 100 as each hand ends, or with `reward="win"`, ±1 as the episode ends.
    Ending: the hand ends, or with `episode="match"` the match does, or an illegal action forfeits. Never truncated.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012  Gymnasium's own convention

    def __init__(self, *, render_mode: str | None = None, critic: bool = False, **options: Any) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._episodes = Episodes(1, **options)
        self._critic = flag("critic", critic)
        self._done = False
        self.encoding = self._episodes.encoding
        self.observation_space = observation_space(self.encoding)
        self.action_space = action_space()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        refuse_reset_options(options)
        super().reset(seed=seed)
        self._episodes.reset(self._seed_to_deal())
        self._done = False
        return self._observe(False)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._done:
            # Checkers step on past the end. Nothing may happen, least of all a new deal.
            observation, info = self._observe(False)
            return observation, 0.0, True, False, info
        reward, self._done, illegal, _, _, _ = self._episodes.step(action).item()
        observation, info = self._observe(illegal)
        return observation, reward, self._done, False, info

    def _observe(self, illegal: bool) -> tuple[np.ndarray, dict[str, Any]]:
        observations, masks = self._episodes.observe()
        info = {"action_mask": masks[0], "illegal_move": illegal}
        if self._critic:
            info["critic"] = self._episodes.simulator.critic_features()[0]
        if self.render_mode == "human":
            self.render()
        return observations[0], info

    def action_masks(self) -> np.ndarray:
        return self._episodes.simulator.action_masks()[0]

    def position(self) -> Position:
        """Return the learner's position, as any player takes it."""
        if self._episodes.simulator.done[0]:
            raise InputError("the episode is over, so there is no position: call reset()")
        return self._episodes.simulator.positions()[0]

    def result(self) -> HandResult | None:
        """Return the result of the episode's last hand once the episode is over, else None. The learner is seat 0."""
        return self._episodes.simulator.records()[0].result if self._done else None

    def render(self) -> Any:
        return render_table(self._episodes.simulator, 0, LEARNER, self.render_mode)
