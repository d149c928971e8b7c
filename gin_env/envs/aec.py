"""This module holds the two-seat PettingZoo form."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from gin_env.engine.state import ACTIONS, FORFEIT
from gin_env.envs.options import (
    RENDER_FPS,
    RENDER_MODES,
    action_space,
    check_render_mode,
    observation_space,
    refuse_late_options,
    refuse_others,
    render_table,
    warn_of_forfeit,
)
from gin_env.envs.rewards import forfeit_reward, hand_reward
from gin_env.game.simulator import Simulator
from gin_env.io.arguments import as_actions, choose
from gin_env.io.errors import InputError
from gin_env.observations import get_encoding
from gin_env.positions.position import Position
from gin_env.positions.rules import RulesLike, as_rules


class OklahomaGinAECEnv(AECEnv):
    """`player_0` and `player_1` take turns. An observation is `{"observation": ..., "action_mask": ...}`."""

    metadata = {  # noqa: RUF012
        "name": "oklahoma_gin_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        *,
        rules: RulesLike = "oklahoma",
        episode: str = "hand",
        observation: str = "planes",
        reward: str = "points",
        illegal: str = "forfeit",
        render_mode: str | None = None,
        **others: Any,
    ) -> None:
        super().__init__()
        refuse_others(others)
        self.render_mode = check_render_mode(render_mode)
        self.encoding = get_encoding(observation)
        self.possible_agents = ["player_0", "player_1"]
        self._whole_match = choose("episode", episode, ("hand", "match")) == "match"
        self._wins = choose("reward", reward, ("points", "win")) == "win"
        self._forfeits = choose("illegal", illegal, ("forfeit", "raise")) == "forfeit"
        self._simulator = Simulator(1, as_rules(rules))
        self._warned = False
        self.action_spaces = {agent: action_space() for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                {"observation": observation_space(self.encoding), "action_mask": spaces.Box(0, 1, (ACTIONS,), np.int8)}
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        refuse_late_options(options)  # PettingZoo's own checker passes one that means nothing
        self._simulator.reset(seed=seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._pass_turn()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        simulator = self._simulator
        seat = self.possible_agents.index(agent)
        mask = simulator.action_masks()[0] & (agent == self.agent_selection and not simulator.done[0])
        return {"observation": simulator.observe(self.encoding, seat)[0], "action_mask": mask.view(np.int8)}

    def position(self) -> Position:
        """Return the position of the agent to move, as any player takes it."""
        if self._simulator.done[0]:
            raise InputError("the episode is over, so there is no position: call reset()")
        return self._simulator.positions()[0]

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        self._simulator.step(action, forfeit=self._forfeits)
        reward, done = self._end_hand(agent, action) if self._simulator.done[0] else (0.0, False)
        self._cumulative_rewards[agent] = 0.0
        self.rewards = {each: reward if each == agent else -reward for each in self.agents}
        self.terminations = dict.fromkeys(self.agents, done)
        self._accumulate_rewards()
        self._pass_turn()

    def _end_hand(self, agent: str, action: Any) -> tuple[float, bool]:
        """Return (the reward of the agent that ended it, whether the episode is over)."""
        table = self._simulator.for_kernels[0]
        outcome = self._simulator.outcomes()
        if outcome.ending[0] == FORFEIT:
            self.infos[agent] = {"illegal_move": True}
            if not self._warned:
                self._warned = True
                warn_of_forfeit(as_actions(action, 1)[0])
            return forfeit_reward(table, self._whole_match, self._wins), True
        reward = hand_reward(table, self._whole_match, self._wins) * (1 - 2 * self.possible_agents.index(agent))
        if not (done := not self._whole_match or bool(outcome.match_over[0])):
            self._simulator.next_hand()
        return reward, done

    def _pass_turn(self) -> None:
        self.agent_selection = self.possible_agents[self._simulator.to_move[0]]
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return render_table(self._simulator, 0, self._simulator.to_move[0], self.render_mode)

    def close(self) -> None:
        """The table holds only memory."""
