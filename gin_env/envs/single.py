"""`OklahomaGin-v0`: one table, with the opponent inside the environment."""

from typing import Any

import gymnasium
import numpy as np

from gin_env.engine.episodes import LEARNER
from gin_env.envs.opponents import movers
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
from gin_env.game.match import record_hand
from gin_env.game.position import Position, legal_masks


class OklahomaGinEnv(gymnasium.Env[np.ndarray, Any]):
    """Gin rummy against a built-in or given opponent. docs/environment.md has every option.

    Observation: a flat `Box` in [0, 1], `planes`, `lookahead` or `insight`; `encoding` names its parts.
    Action: `Discrete(107)`. 0-51 discard that card, 52-103 knock with it, 104 stock, 105 take, 106 pass.
        The legal ones are `info["action_mask"]` and `action_masks()`.
    Reward: signed points / 100 as each hand ends, or with `reward="win"`, ±1 as the episode ends.
    Ending: the hand ends, or with `episode="match"` the match does, or an illegal action forfeits. Never truncated.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012  Gymnasium's own convention

    def __init__(self, *, render_mode: str | None = None, critic: bool = False, **options: Any) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._seats, self._critic = seats_for(1, **options), critic
        self._done = False
        self.encoding = self._seats.encoding
        self.observation_space, self.action_space = observation_space(self.encoding), action_space()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        refuse_reset_options(options)
        self._seats.reset(seed)
        self._done = False
        return self._observe()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._done:
            # Checkers step on past the end. Nothing may happen, least of all a new deal.
            observation, info = self._observe()
            return observation, 0.0, True, False, info
        rewards, done, illegal = self._seats.step(as_actions(action, 1))
        observation, info = self._observe()
        self._done, info["illegal_move"] = bool(done[0]), bool(illegal[0])
        return observation, float(rewards[0]), self._done, False, info

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        observations, masks = self._seats.observe()
        info = {"action_mask": masks[0], "illegal_move": False}
        if self._critic:
            info["critic"] = self._seats.observe_hidden()[0]
        return observations[0], info

    def action_masks(self) -> np.ndarray:
        return legal_masks(self._seats.views)[0].view(bool)

    def position(self) -> Position:
        """The learner's position, as any player takes it."""
        if not self._seats.views["my_turn"][0]:
            raise ValueError("the episode is over, so there is no position: call reset()")
        return Position(movers(self._seats.tables, np.arange(1))[0])

    def result(self) -> Any:
        """The `HandResult` of the episode's last hand once the episode is over, else None. The learner is seat 0."""
        return record_hand(self._seats.tables[0]).result if self._done else None

    def render(self) -> Any:
        return render_table(self._seats.table(0), LEARNER, self.render_mode)
