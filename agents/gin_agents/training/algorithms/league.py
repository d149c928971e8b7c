"""The learner's opponents: named players, its current self, and a pool of its past selves."""

import warnings
from typing import Any

import numpy as np
from torch import Tensor

from gin_agents.models.bot import Bot
from gin_agents.models.building import build_network
from gin_agents.models.compute import Compute
from gin_agents.models.networks import STOCK
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.training.config import POOL, SELF, TrainConfig
from gin_env import Simulator
from gin_env.game.player import Player

_SPELL_STEPS = 128  # decisions at each table before another snapshot takes the pool's seats: several hands
_TEMPERATURE = 0.05  # in reward a hand: a snapshot that is this much harder is chosen e times as often
_MEMORY = 0.3  # the weight of the latest spell in a snapshot's record


def share_tables(weights: list[float], tables: int) -> np.ndarray:
    """Each table's opponent: one table each, and the rest in proportion."""
    edges = np.round(np.cumsum([0, *weights]) / sum(weights) * (tables - len(weights))).astype(int)
    return np.repeat(np.arange(len(weights)), np.diff(edges) + 1)


def tables_for(config: TrainConfig, named: dict[str, Player]) -> int:
    """The config's tables; or fewer, if an opponent that runs a process for each table would get too many."""
    weights, tables = {name: weight for name, weight in config.opponents.items() if weight > 0}, config.tables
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
    """One snapshot at a time plays all the pool's tables, so that its inference is one batch."""

    def __init__(
        self, config: TrainConfig, bot: Bot, compute: Compute, named: dict[str, Player], both_seats: bool
    ) -> None:
        self._config, self._learner = config, bot
        twin = build_network(bot.encoding, config.network).to(compute.device)  # not every module can be deep-copied
        self._snapshot = Bot(twin, bot.encoding, bot.gives_q_values).requires_grad_(False).eval()
        own: dict[str, Player | None] = {
            SELF: None if both_seats else TorchPlayer(SELF, bot, compute, config.threads),
            POOL: TorchPlayer(POOL, self._snapshot, compute, config.threads),
        }
        self.names = [name for name, weight in config.opponents.items() if weight > 0]
        self.players = [(named | own)[name] for name in self.names]
        self.opponent_at = share_tables([config.opponents[name] for name in self.names], config.tables)
        for player in named.values():
            player.threads = config.threads
            if isinstance(player, TorchPlayer) and compute.device.type != "cpu":
                player.run_on(compute)
        self.pool: list[dict[str, Tensor]] = []
        self.records: list[float] = []  # the learner's recent reward a hand against each snapshot
        self._seated, self._seated_at, self._snapshot_at = 0, 0, 0
        self._spell_reward, self._spell_hands = 0.0, 0

    def take_seats(self, simulator: Simulator) -> None:
        for index, player in enumerate(self.players):
            if baseline := player and player.compiled_baseline:
                simulator.autoplay(baseline, 1, self.opponent_at == index)

    def play(self, simulator: Simulator, surprises: np.ndarray | None = None) -> None:
        """Make the opponents' moves, until the learner is to move or the hand is over at every table.

        The luck of their draws is added to `surprises`, but for the baselines', which are made inside the engine.
        """
        for index, player in enumerate(self.players):
            if player and not player.compiled_baseline:
                while (rows := (self.opponent_at == index) & (simulator.to_move == 1) & ~simulator.done).any():
                    actions = player.act(simulator, rows, forfeit=True)
                    if surprises is not None and len(drawing := np.flatnonzero(rows)[actions == STOCK]):
                        surprises[drawing] += simulator.draw_surprises(drawing)
                    simulator.step(actions, rows, forfeit=True)

    def watch(self, simulator: Simulator, done: np.ndarray) -> None:
        for index, player in enumerate(self.players):
            if player and player.remembers:
                player.watch(simulator, done & (self.opponent_at == index), 1)

    def note_hands(self, rows: np.ndarray, rewards: np.ndarray) -> None:
        if POOL in self.names:
            against_pool = self.opponent_at[rows] == self.names.index(POOL)
            self._spell_reward += float(rewards[against_pool].sum())
            self._spell_hands += int(against_pool.sum())

    def choice_weights(self) -> np.ndarray:
        weights = np.exp((min(self.records) - np.array(self.records)) / _TEMPERATURE)
        return 0.9 * weights / weights.sum() + 0.1 / len(weights)

    def update(self, steps: int, random: np.random.Generator) -> None:
        """Between rollouts: take a snapshot and change the seated one, each when due."""
        if POOL not in self.names or (self.pool and steps - self._seated_at < _SPELL_STEPS * self._config.tables):
            return
        if self._spell_hands:
            self.records[self._seated] += _MEMORY * (
                self._spell_reward / self._spell_hands - self.records[self._seated]
            )
        if not self.pool or steps - self._snapshot_at >= self._config.league.snapshot_steps:
            if len(self.pool) >= self._config.league.pool_size:
                easiest = int(np.argmax(self.records))
                del self.pool[easiest], self.records[easiest]
            self.pool.append({name: value.detach().cpu().clone() for name, value in self._learner.state_dict().items()})
            self.records.append(0.0)
            self._snapshot_at = steps
        self._seated = int(random.choice(len(self.pool), p=self.choice_weights()))
        self._seated_at, self._spell_reward, self._spell_hands = steps, 0.0, 0
        self._snapshot.load_state_dict(self.pool[self._seated])

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = {f"{at}/{name}": value for at, weights in enumerate(self.pool) for name, value in weights.items()}
        return tensors, {
            "records": self.records,
            "seated": [self._seated, self._seated_at, self._spell_reward, self._spell_hands],
            "snapshot_at": self._snapshot_at,
        }

    def restore(self, tensors: dict[str, Tensor], metadata: dict[str, Any]) -> None:
        self.records, self._snapshot_at = metadata["records"], metadata["snapshot_at"]
        self._seated, self._seated_at, self._spell_reward, self._spell_hands = metadata["seated"]
        names = self._learner.state_dict()
        self.pool = [{name: tensors[f"{at}/{name}"] for name in names} for at in range(len(self.records))]
        if self.pool:
            self._snapshot.load_state_dict(self.pool[self._seated])
