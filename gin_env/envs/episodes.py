"""Many tables with a learner at each: the one stepping loop under every environment and trainer."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from gin_env.engine import episodes as kernels
from gin_env.engine.baselines import BASELINES
from gin_env.engine.episodes import EPISODE, LEARNER, MIRROR, OUTSIDE
from gin_env.engine.state import NONE
from gin_env.engine.table import PLAY_DEALS, new_tables
from gin_env.envs.opponents import Policy, as_policy, movers
from gin_env.errors import choose
from gin_env.game.position import legal_masks, why_illegal
from gin_env.game.rules import Rules, pack_rules
from gin_env.observations import get_encoding
from gin_env.observations.critic import CRITIC

_FIRST_DEALERS = {"random": NONE, "dealer": LEARNER, "non-dealer": 1 - LEARNER}
BOTH_SEATS = object()  # as an opponent: the learner moves for both seats, and rewards stay seat 0's
_OPPONENT_ADVICE = f"Name one of {', '.join(BASELINES)}, or pass gin_agents.load_player(name) for any other player"
_STORED_FIELDS = ("key", "hand_number", "scores", "dealer", "scoreless_hands")


class Seats:
    """Table `i` plays `opponents[opponent_at[i]]` under `rules[i % len(rules)]`."""

    def __init__(
        self,
        opponents: Sequence[Any],
        opponent_at: np.ndarray,
        rules: Sequence[Rules],
        *,
        span: int,
        observation: str,
        reward: str = "points",
        illegal: str = "forfeit",
        seat: str = "random",
        family: int = PLAY_DEALS,
    ) -> None:
        self.count = len(opponent_at)
        self.encoding = get_encoding(observation)
        self.opponent_at = opponent_at
        self._rules = np.resize(np.concatenate([pack_rules(each) for each in rules]), self.count)
        self._family = family
        self._raises = choose("illegal", illegal, ("forfeit", "raise")) == "raise"
        self._warned = False
        self._policies: dict[int, Policy] = {}
        self._waiting = np.empty(self.count, np.int64)
        self.tables: np.ndarray = np.empty(0)
        self.episodes = np.zeros(self.count, EPISODE)
        self.episodes["span"] = span
        self.episodes["reward_wins"] = choose("reward", reward, ("points", "win")) == "win"
        self.episodes["first_dealer"] = _FIRST_DEALERS[choose("seat", seat, _FIRST_DEALERS)]
        for index, opponent in enumerate(opponents):
            name = opponent if isinstance(opponent, str) else getattr(opponent, "compiled_baseline", None)
            if name is not None:
                kind = BASELINES.index(choose("opponent", name, BASELINES, _OPPONENT_ADVICE))
            elif opponent is BOTH_SEATS:
                kind = MIRROR
            else:
                kind, self._policies[index] = OUTSIDE, as_policy(opponent)
            self.episodes["opponent"][opponent_at == index] = kind

    @property
    def views(self) -> np.ndarray:
        self._require_reset()
        return self.tables["views"][:, LEARNER]

    def table(self, row: int) -> np.void:
        self._require_reset()
        return self.tables[row]

    def _require_reset(self) -> None:
        if not len(self.tables):
            raise RuntimeError("call reset() before using the environment")

    def reset(self, seed: int | None) -> None:
        """Start every episode afresh: from the first deals of `seed`, or with no seed from the next deals."""
        if seed is not None or not len(self.tables):
            self.tables = new_tables(self._rules, np.arange(self.count), seed, self._family)
        self.episodes["done"] = True
        self.restart_finished()

    def restart_finished(self) -> None:
        self._play_outside_opponents(kernels.restart_finished(self.tables, self.episodes, self._waiting))

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(rewards, done, illegal). A table that was already done ignores its action and restarts."""
        self._require_reset()
        if self._raises and (row := kernels.first_illegal(self.tables, self.episodes, actions)) != NONE:
            raise ValueError(why_illegal(self.views[row], actions[row]) + f" (table {row})" * (self.count > 1))
        self._play_outside_opponents(kernels.play_learners(self.tables, self.episodes, actions, self._waiting))
        rewards, done, illegal = np.empty(self.count), np.empty(self.count, bool), np.empty(self.count, bool)
        if kernels.pay_rewards(self.episodes, rewards, done, illegal) and not self._warned:
            self._warned = True
            warn_of_forfeit(int(actions[illegal][0]))
        return rewards, done, illegal

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        """(observations, masks), in fresh memory."""
        views = self.views
        return self.encoding.encode(views), legal_masks(views)

    def observe_hidden(self) -> np.ndarray:
        return CRITIC.encode(self.tables)

    def save_games(self) -> dict[str, np.ndarray]:
        """The hands in progress, in the game's own terms. No episode may be done."""
        games = {name: self.tables[name].copy() for name in _STORED_FIELDS}
        games |= {name: self.views[name].copy() for name in ("moves", "move_count")}
        return games | {"started": self.episodes["started"].copy()}

    def restore_games(self, games: dict[str, np.ndarray]) -> None:
        self.tables = new_tables(self._rules, np.arange(self.count), 0)
        for name in _STORED_FIELDS:
            self.tables[name] = games[name]
        self.tables["match_winner"] = NONE
        kernels.replay_hands(self.tables, games["moves"], games["move_count"])
        self.episodes["started"], self.episodes["done"] = games["started"], False

    def _play_outside_opponents(self, waiting: int) -> None:
        while waiting:
            rows = self._waiting[:waiting].copy()
            actions = np.empty(waiting, np.int64)
            for index, policy in self._policies.items():
                theirs = self.opponent_at[rows] == index
                if theirs.any():
                    actions[theirs] = policy(*movers(self.tables, rows[theirs]))
            waiting = kernels.play_opponents(self.tables, self.episodes, rows, actions, self._waiting)


def warn_of_forfeit(action: int) -> None:
    warnings.warn(
        f"illegal action {action} forfeits the episode. Choose among info['action_mask'] or action_masks(); "
        "illegal='raise' gives the reason. This is shown once.",
        stacklevel=4,
    )
