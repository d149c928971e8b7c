"""The learner's opponents are named players, its current self, and a pool of its past selves."""

import warnings
from typing import Any

import numpy as np
from torch import Tensor

from gin_agents.models.bot import Bot
from gin_agents.models.building import build_network
from gin_agents.models.compute import Compute
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.training.config import POOL, SELF, TrainConfig
from gin_env.game.player import Player
from gin_env.game.seating import Seating

_SEATED_STEPS = 128  # decisions at each table before another past self takes the pool's seats: several hands
_TEMPERATURE = 0.05  # in reward a hand: one that is this much harder is chosen e times as often
_MEMORY = 0.3  # the weight of its latest games in a past self's record


def share_tables(weights: list[float], tables: int) -> np.ndarray:
    """Return each table's opponent: one table each, and the rest in proportion."""
    edges = np.round(np.cumsum([0, *weights]) / sum(weights) * (tables - len(weights))).astype(int)
    return np.repeat(np.arange(len(weights)), np.diff(edges) + 1)


def tables_for(config: TrainConfig, named: dict[str, Player]) -> int:
    """Return the config's tables; or fewer, if an opponent that runs a process for each table would get too many."""
    weights = {name: weight for name, weight in config.opponents.items() if weight > 0}
    tables = config.tables
    for index, name in enumerate(weights):
        if name in named and (most := named[name].most_tables):
            while (share_tables(list(weights.values()), tables) == index).sum() > most:
                tables -= 1
    if config.teacher and (most := named[config.teacher].most_tables):
        tables = min(tables, most // 2)  # it follows both seats
    if tables < config.tables:
        warnings.warn(f"training at {tables} tables, as a program that remembers runs once for each", stacklevel=2)
    return tables


class League:
    """One past self at a time plays all the pool's tables, so that its inference is one batch."""

    def __init__(
        self, config: TrainConfig, bot: Bot, compute: Compute, named: dict[str, Player], both_seats: bool
    ) -> None:
        self._config = config
        self._learner = bot
        twin = build_network(bot.encoding, config.network).to(compute.device)  # not every module can be deep-copied
        self._past_self = Bot(twin, bot.encoding, bot.gives_q_values).requires_grad_(False).eval()
        own: dict[str, Player | None] = {
            SELF: None if both_seats else TorchPlayer(SELF, bot, compute, config.threads),
            POOL: TorchPlayer(POOL, self._past_self, compute, config.threads),
        }
        self.names = [name for name, weight in config.opponents.items() if weight > 0]
        self.players = [(named | own)[name] for name in self.names]
        self.opponent_at = share_tables([config.opponents[name] for name in self.names], config.tables)
        for player in named.values():
            player.threads = config.threads
            if isinstance(player, TorchPlayer) and compute.device.type != "cpu":
                player.run_on(compute)
        self.pool: list[dict[str, Tensor]] = []
        self.records: list[float] = []  # the learner's recent reward a hand against each past self
        self._seated = 0
        self._seated_at = 0
        self._pooled_at = 0
        self._seated_reward = 0.0
        self._seated_hands = 0

    def take_seats(self, seating: Seating) -> None:
        for index, player in enumerate(self.players):
            if player:  # or else the learner plays that seat too
                seating.add(player, seat=1, tables=self.opponent_at == index)

    def note_hands(self, rows: np.ndarray, rewards: np.ndarray) -> None:
        if POOL in self.names:
            against_pool = self.opponent_at[rows] == self.names.index(POOL)
            self._seated_reward += float(rewards[against_pool].sum())
            self._seated_hands += int(against_pool.sum())

    def choice_weights(self) -> np.ndarray:
        weights = np.exp((min(self.records) - np.array(self.records)) / _TEMPERATURE)
        return 0.9 * weights / weights.sum() + 0.1 / len(weights)

    def update(self, steps: int, random: np.random.Generator) -> None:
        """Add the learner to the pool and change the seated past self, each when due, between rollouts."""
        if POOL not in self.names or (self.pool and steps - self._seated_at < _SEATED_STEPS * self._config.tables):
            return
        if self._seated_hands:
            self.records[self._seated] += _MEMORY * (
                self._seated_reward / self._seated_hands - self.records[self._seated]
            )
        if not self.pool or steps - self._pooled_at >= self._config.league.snapshot_steps:
            if len(self.pool) >= self._config.league.pool_size:
                easiest = int(np.argmax(self.records))
                del self.pool[easiest], self.records[easiest]
            self.pool.append({name: value.detach().cpu().clone() for name, value in self._learner.state_dict().items()})
            self.records.append(0.0)
            self._pooled_at = steps
        self._seated = int(random.choice(len(self.pool), p=self.choice_weights()))
        self._seated_at = steps
        self._seated_reward = 0.0
        self._seated_hands = 0
        self._past_self.load_state_dict(self.pool[self._seated])

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = {f"{at}/{name}": value for at, weights in enumerate(self.pool) for name, value in weights.items()}
        return tensors, {
            "records": self.records,
            "seated": [self._seated, self._seated_at, self._seated_reward, self._seated_hands],
            "snapshot_at": self._pooled_at,
        }

    def restore(self, tensors: dict[str, Tensor], metadata: dict[str, Any]) -> None:
        self.records = metadata["records"]
        self._pooled_at = metadata["snapshot_at"]
        self._seated, self._seated_at, self._seated_reward, self._seated_hands = metadata["seated"]
        names = self._learner.state_dict()
        self.pool = [{name: tensors[f"{at}/{name}"] for name in names} for at in range(len(self.records))]
        if self.pool:
            self._past_self.load_state_dict(self.pool[self._seated])
