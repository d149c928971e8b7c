"""What the PPO and DQN learners share."""

import dataclasses
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from torch import Tensor

from gin_agents.models.compute import Compute, DivergenceError, Optimiser
from gin_agents.models.networks import Network
from gin_agents.training.algorithms.tables import Inputs, TrainingTables
from gin_agents.training.runs.config import TrainConfig


def policy_arguments(network: Network) -> dict[str, Any]:
    encoding = network.encoding
    return {"observation": (encoding.name, encoding.version), "network": dataclasses.asdict(network.config)}


class Learner:
    """Mixed into an SB3 algorithm. The trainer sets `progress`, and calls `iterate` for a rollout and its updates."""

    num_timesteps: int
    _last_obs: Any

    def __init__(
        self, config: TrainConfig, network: Network, tables: TrainingTables, compute: Compute, **sb3_arguments: Any
    ) -> None:
        self.config, self.network, self.tables, self.compute = config, network, tables, compute
        self.optimiser = Optimiser(network, config, compute)
        self.random = np.random.default_rng([config.seed, 1])
        self.progress = 0.0
        self._inputs: Inputs | None = None
        self._metrics: dict[str, list[float]] = defaultdict(list)
        # No seed is passed on: SB3 would use it to reseed every global generator.
        sb3_arguments |= {"env": tables, "gamma": 1.0, "device": compute.device}
        super().__init__(policy_kwargs=policy_arguments(network), **sb3_arguments)  # type: ignore[call-arg]
        self.set_logger(Logger(None, []))  # type: ignore[attr-defined]

    @property
    def inputs(self) -> Inputs:
        if self._inputs is None:
            self._inputs = self.tables.look()
        return self._inputs

    def play(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._inputs = None
        self.num_timesteps += len(actions)
        return self.tables.play(actions)

    def iterate(self) -> None:
        self._last_obs = self.inputs.observations  # without it, SB3 would reset the tables
        self.learn(1, log_interval=None, reset_num_timesteps=False)  # type: ignore[attr-defined]

    def scheduled(self, first: float, last: float) -> float:
        return first + (last - first) * self.progress

    def descend(self, loss: Tensor, peak_learning_rate: float, **metrics: Tensor | float) -> None:
        learning_rate = peak_learning_rate * self.scheduled(1, self.config.final_learning_rate_share)
        self.optimiser.step(loss, learning_rate)
        for name, value in {"loss": loss, **metrics}.items():
            self._metrics[name].append(value.item() if isinstance(value, Tensor) else value)
        self._metrics["learning_rate"] = [learning_rate]

    @torch.no_grad()
    def check_sound(self) -> None:
        """An update's damage shows only in the next one's loss, which is too late for a checkpoint between them."""
        with self.compute.autocast():
            output = self.network(self.compute.tensor(self.inputs.observations))
        if not all(part.isfinite().all() for part in output):
            raise DivergenceError("the network's outputs became NaN or infinite; a lower learning_rate may help")

    def report(self) -> dict[str, float]:
        """Means since the last report."""
        means = {f"train/{name}": float(np.mean(values)) for name, values in self._metrics.items()}
        self._metrics.clear()
        return means

    def state(self) -> dict[str, Tensor]:
        """What the algorithm needs to go on, beyond the network and the optimiser."""
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        """The reverse of `state`."""
