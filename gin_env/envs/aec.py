"""The two-seat PettingZoo form."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from gin_env.engine import table as kernels
from gin_env.engine.episodes import MATCH, forfeit_reward
from gin_env.engine.state import ACTIONS, NONE
from gin_env.engine.view import is_legal
from gin_env.envs.episodes import warn_of_forfeit
from gin_env.envs.opponents import movers
from gin_env.envs.options import (
    RENDER_MODES,
    SPANS,
    action_space,
    as_actions,
    check_render_mode,
    observation_space,
    refuse_others,
    render_table,
)
from gin_env.errors import choose
from gin_env.game.position import Position, legal_masks, why_illegal
from gin_env.game.rules import RulesLike, as_rules, pack_rules
from gin_env.observations import get_encoding


class OklahomaGinAECEnv(AECEnv):
    """`player_0` and `player_1` take turns. An observation is `{"observation": ..., "action_mask": ...}`."""

    metadata = {"name": "oklahoma_gin_v0", "render_modes": RENDER_MODES, "is_parallelizable": False}  # noqa: RUF012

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
        self.render_mode, self.encoding = check_render_mode(render_mode), get_encoding(observation)
        self.possible_agents = ["player_0", "player_1"]
        self._rules, self._span = pack_rules(as_rules(rules)), SPANS[choose("episode", episode, SPANS)]
        self._reward_wins = choose("reward", reward, ("points", "win")) == "win"
        self._raises = choose("illegal", illegal, ("forfeit", "raise")) == "raise"
        self._tables: np.ndarray = np.empty(0)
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
        if seed is not None or not len(self._tables):
            self._tables = kernels.new_tables(self._rules, np.arange(1), seed)
        kernels.start_match(self._tables[0], NONE)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._tables["to_move"][0]]

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        views = self._tables["views"][:, self.possible_agents.index(agent)]
        mask = legal_masks(views)[0] * np.int8(views["my_turn"][0])
        return {"observation": self.encoding.encode(views)[0], "action_mask": mask}

    def position(self) -> Position:
        """The position of the agent to move, as any player takes it."""
        if self._tables["hand_over"][0]:
            raise ValueError("the episode is over, so there is no position: call reset()")
        return Position(movers(self._tables, np.arange(1))[0])

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        table, seat, action = self._tables[0], self.possible_agents.index(agent), as_actions(action, 1)[0]
        if self._raises and not is_legal(table["views"][seat], action):
            raise ValueError(why_illegal(table["views"][seat], action))
        legal = kernels.apply_or_forfeit(table, action)
        done = not legal or bool(table["match_over"] if self._span == MATCH else table["hand_over"])
        reward = self._reward(seat, done) if legal else forfeit_reward(table["rules"], self._span, self._reward_wins)
        if not legal:
            self.infos[agent] = {"illegal_move": True}
            if not self._warned:
                self._warned = True
                warn_of_forfeit(action)
        if table["hand_over"] and not done:
            kernels.deal_next_hand(table)
        self._cumulative_rewards[agent] = 0.0
        self.rewards = {each: reward if each == agent else -reward for each in self.agents}
        self.terminations = dict.fromkeys(self.agents, done)
        self.agent_selection = self.possible_agents[table["to_move"]]
        self._accumulate_rewards()

    def _reward(self, seat: int, done: bool) -> float:
        table = self._tables[0]
        winner = table["match_winner" if self._reward_wins and self._span == MATCH else "hand_winner"]
        if not table["hand_over"] or winner == NONE:
            return 0.0
        return (1 if winner == seat else -1) * (float(done) if self._reward_wins else int(table["points"]) / 100)

    def render(self) -> Any:
        return render_table(self._tables[0], int(self._tables["to_move"][0]), self.render_mode)

    def close(self) -> None:
        """The table holds only memory."""
