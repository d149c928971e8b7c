"""The Gymnasium and SB3 forms share a simulator with a learner in seat 0 and an opponent in seat 1."""

import os
from functools import cached_property
from typing import Any

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.state import FORFEIT
from gin_env.envs.options import refuse_others, warn_of_forfeit
from gin_env.envs.rewards import forfeit_reward, hand_reward
from gin_env.game.player import Player, answers_of, is_player
from gin_env.game.seating import Seating
from gin_env.game.simulator import MAX_TABLES, Simulator
from gin_env.io.arguments import as_actions, choose, whole_number
from gin_env.io.errors import InputError, brief
from gin_env.io.extensions import extension
from gin_env.observations import get_encoding
from gin_env.positions.rules import Rules, RulesLike, as_rules
from gin_env.positions.views import legal_masks, live_views
from gin_env.stepping.baselines import BASELINES

LEARNER = 0
_FIRST_DEALERS = {"random": None, "dealer": LEARNER, "non-dealer": 1 - LEARNER}

# What a table needs before the learner can be shown it. They are bits, so that one number sums up all the tables.
_NEXT_HAND = 1
_NEW_EPISODE = 2
_ILLEGAL = 4
_EPISODE = np.dtype(
    [
        ("reward", "f8"),  # this and the next two are what the last step gave
        ("done", "?"),
        ("illegal", "?"),
        ("started", "?"),  # the learner has moved
        ("needs", "u1"),
        ("unpaid", "f8"),
    ],
    align=True,
)


@kernel
def _account(tables: np.ndarray, episodes: np.ndarray, whole_match: bool, wins: bool, stepped: bool) -> int:
    """Add up the rewards of finished hands, and note each table's needs."""
    all_needs = 0
    for row in range(len(tables)):
        table = tables[row]
        episode = episodes[row]
        need = 0
        if stepped:
            episode.reward = 0.0
            episode.illegal = False
        if episode.done:
            need = _NEW_EPISODE * stepped
        else:
            episode.started |= stepped
            if table.hand_over and table.ending == FORFEIT and table.hand_winner != LEARNER:
                episode.unpaid = forfeit_reward(table, whole_match, wins)
                episode.done = True
                episode.illegal = True
                need = _ILLEGAL
            elif table.hand_over:
                episode.unpaid += hand_reward(table, whole_match, wins)
                episode.done = not whole_match or table.match_over != 0
                if not episode.done:
                    need |= _NEXT_HAND
                elif not episode.started:  # the opponent ended it at once, and an episode needs a decision
                    need |= _NEW_EPISODE
        if need & _NEW_EPISODE:
            episode.unpaid = 0.0
            episode.started = False
            episode.done = False
        if episode.started:
            episode.reward += episode.unpaid
            episode.unpaid = 0.0
        episode.needs = need
        all_needs |= need
    return all_needs


class _PlainOpponent(Player):
    """It wraps any object with `move` or `moves`.

    It is part of the user's own experiment, so its mistakes are raised.
    """

    def __init__(self, inner: Any) -> None:
        super().__init__("the opponent")
        self.inner = inner

    @property
    def remembers(self) -> bool:
        return callable(getattr(self.inner, "observe", None))

    def observe(self, event: Any) -> None:
        self.inner.observe(event)

    def moves(self, positions: Any) -> list[str]:
        return answers_of(self.inner, positions)


def _as_opponent(player: Any, rules: Rules) -> Player:
    if isinstance(player, str | os.PathLike):
        player = extension("load_player")(player)
    if isinstance(player, Player):
        player.check_rules(rules)
        return player
    if not is_player(player):
        raise InputError(f"an opponent is a player's name or an object with move(position), not {brief(player)}")
    return _PlainOpponent(player)


class Episodes:
    """docs/environment.md has the options."""

    def __init__(
        self,
        num_envs: int,
        *,
        opponent: Any = "greedy",
        rules: RulesLike = "oklahoma",
        episode: str = "hand",
        observation: str = "planes",
        reward: str = "points",
        illegal: str = "forfeit",
        seat: str = "random",
        threads: int = 1,
        **others: Any,
    ) -> None:
        refuse_others(others)
        self.count = whole_number("num_envs", num_envs, 1, MAX_TABLES)
        self.encoding = get_encoding(observation)
        self._whole_match = choose("episode", episode, ("hand", "match")) == "match"
        self._wins = choose("reward", reward, ("points", "win")) == "win"
        self._forfeits = choose("illegal", illegal, ("forfeit", "raise")) == "forfeit"
        dealer = _FIRST_DEALERS[choose("seat", seat, _FIRST_DEALERS)]
        self._simulator = Simulator(self.count, as_rules(rules), threads=threads, dealer=dealer)
        self._seating = Seating(self._simulator)
        if isinstance(opponent, str) and opponent.strip().lower() in BASELINES:
            self._simulator.autoplay(opponent, 1 - LEARNER)
        else:
            self._seating.add(_as_opponent(opponent, as_rules(rules)), 1 - LEARNER)
        self._has_stepped = False  # and that step is not yet accounted for
        self._any_illegal = False
        self._episodes = np.zeros(self.count, _EPISODE)
        self._unusable: str | None = "call reset() before using the environment"
        self._cuts_short = self._warned = False

    @property
    def simulator(self) -> Simulator:
        if self._unusable:
            raise RuntimeError(self._unusable)
        return self._simulator

    def reset(self, seed: Any, rows: np.ndarray | None = None) -> None:
        """Start these episodes afresh: from the first deals of `seed`, or with no seed from the next deals."""
        if rows is None:
            self._simulator.reset(None, seed)
            self._episodes = np.zeros(self.count, _EPISODE)
        else:
            self.simulator.reset(rows, seed)
            self._episodes[rows] = 0
        self._unusable = None
        self._play_on(stepped=False)

    def step(self, actions: Any) -> np.ndarray:
        """Return a record for each table that starts (reward, done, illegal), and holds until the next call.

        A table that was already done ignores its action and restarts.
        """
        if not self._cuts_short:
            self.simulator.step(actions, forfeit=self._forfeits)
        else:
            running = ~self._episodes["done"]
            self.simulator.step(as_actions(actions, self.count)[running], running, forfeit=self._forfeits)
        self._play_on(stepped=True)
        if self._any_illegal and not self._warned:
            self._warned = True
            warn_of_forfeit(int(np.ravel(actions)[self._episodes["illegal"]][0]))
        return self._episodes

    def step_all(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Do as `step` does, giving (rewards, done, illegal) in fresh memory."""
        gave = self.step(actions)
        return gave["reward"].copy(), gave["done"].copy(), gave["illegal"].copy()

    def cut_short(self, rows: np.ndarray) -> None:
        """End these episodes where they stand, so that the next step restarts them."""
        self._episodes["done"][rows] = self._cuts_short = True

    def _play_on(self, stepped: bool) -> None:
        # An exception leaves some tables in the middle of the opponent's turn.
        self._unusable = "the last step failed part of the way through: call reset() before going on"
        self._has_stepped = stepped
        self._seating.play_on(self._account_and_deal_on)
        self._unusable = None

    def _account_and_deal_on(self) -> bool:
        simulator = self._simulator
        wanted = _account(simulator.for_kernels, self._episodes, self._whole_match, self._wins, self._has_stepped)
        self._has_stepped = False
        if not wanted:
            return False
        self._any_illegal |= bool(wanted & _ILLEGAL)
        needs = self._episodes["needs"]
        if wanted & _NEXT_HAND:
            simulator.next_hand(needs & _NEXT_HAND != 0)
        if wanted & _NEW_EPISODE:
            simulator.reset(needs & _NEW_EPISODE != 0)
        return bool(wanted & (_NEXT_HAND | _NEW_EPISODE))

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (observations, masks as int8), in fresh memory."""
        simulator = self._simulator
        if simulator.threads > 1:
            return simulator.observe(self.encoding, LEARNER), simulator.action_masks().view(np.int8)
        # On one thread it is faster to read the learner's views where they lie.
        views = self._views
        observations = np.empty((self.count, self.encoding.size), np.float32)
        self.encoding.write(views, observations)
        return observations, legal_masks(views)

    @cached_property
    def _views(self) -> np.ndarray:
        return live_views(self._simulator.for_kernels, LEARNER)

    def __getstate__(self) -> dict[str, Any]:
        """A copy must look at its own tables."""
        return {name: value for name, value in vars(self).items() if name != "_views"}
