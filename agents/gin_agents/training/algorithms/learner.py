"""What the PPO and DQN learners share."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gin_agents.distributed.team import Team
from gin_agents.models.bot import run_network
from gin_agents.models.compute import Compute
from gin_agents.models.networks import Network, Output
from gin_agents.training.algorithms.optimiser import DivergenceError, Optimiser, hidden_matrices
from gin_agents.training.algorithms.tables import TrainingTables
from gin_agents.training.config import TrainConfig
from gin_env.observations.critic import CRITIC


class _LoggedNumbers(KVWriter):
    """Holds what callbacks have logged, for the run's next report."""

    def __init__(self) -> None:
        self.latest: dict[str, float] = {}

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        for name, value in key_values.items():
            if isinstance(value, Real) and np.isfinite(number := float(value)):
                self.latest[name if "/" in name else f"callback/{name}"] = number  # or it could pass for `steps`


class Learner(BaseAlgorithm):
    """Mixed into an SB3 algorithm, whose own `learn` loop runs it. The trainer sets `progress` and `keep_going`."""

    network: nn.Module

    def __init__(
        self, config: TrainConfig, tables: TrainingTables, compute: Compute, team: Team, **sb3_arguments: Any
    ) -> None:
        self.config, self.tables, self.compute, self.team = config, tables, compute, team
        self.random = np.random.default_rng([config.seed, 1 + team.rank])
        self.progress = 0.0
        self.keep_going: Callable[[], bool] = lambda: True  # asked before each rollout
        self.told_to_stop = False  # by a callback
        self._metrics: dict[str, list[float]] = defaultdict(list)
        blueprint = {"observation": (tables.encoding.name, tables.encoding.version), "seed": config.seed}
        blueprint |= {"network": dataclasses.asdict(config.network), "sure_wins": config.sure_wins}
        # No seed is passed on: SB3 would use it to reseed every global generator.
        sb3_arguments |= {"env": tables, "gamma": 1.0, "device": compute.device, "policy_kwargs": blueprint}
        super().__init__(
            learning_rate=config.algorithm.learning_rate, max_grad_norm=config.max_gradient_norm, **sb3_arguments
        )  # type: ignore[call-arg]
        self._logged = _LoggedNumbers()
        self.set_logger(Logger(None, [self._logged]))
        self.network = self.policy.get_submodule("network" if config.algo == "ppo" else "q_net.network")
        self.policy.set_training_mode(False)
        matrices = hidden_matrices(self.network, self._run_every_layer) if config.algorithm.optimizer == "muon" else []
        self.optimiser = Optimiser(self.network, matrices, compute.bfloat16, config.max_gradient_norm, team)

    def _run_every_layer(self) -> None:
        output = run_network(self.network, torch.zeros(2, self.tables.encoding.size, device=self.device))
        if isinstance(self.network, Network):
            self.network.critic(output, torch.zeros(2, CRITIC.size, device=self.device))

    def _excluded_save_params(self) -> list[str]:
        """What is left is a model that SB3's own algorithm loads."""
        own = ["config", "tables", "compute", "team", "keep_going", "optimiser", "network", "_metrics", "_logged"]
        return [
            *super()._excluded_save_params(),
            *own,
            "rollout_buffer_class",
            "replay_buffer_class",
            "replay_buffer_kwargs",
        ]

    def begin_rollout(self, callback: BaseCallback) -> bool:
        self.policy.set_training_mode(False)
        if going := self.keep_going():
            callback.on_rollout_start()
        return going

    def play(self, actions: np.ndarray, callback: BaseCallback) -> np.ndarray:
        """Step every table, and say where hands ended. A callback's stop takes effect once the rollout is learned."""
        new_obs, rewards, dones, infos = self.tables.step(actions)
        self.num_timesteps += self.n_envs * self.team.size
        self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
        self._update_info_buffer(infos, dones)
        if not self.told_to_stop:
            callback.update_locals(
                {"new_obs": new_obs, "actions": actions, "rewards": rewards, "dones": dones, "infos": infos}
            )
            self.told_to_stop = not callback.on_step()
        return dones

    def scheduled(self, first: float, last: float) -> float:
        return first + (last - first) * self.progress

    def auxiliary_loss(self, output: Output, hidden: Tensor) -> Tensor:
        """Guessing the hidden features is a dense lesson about the opponent. They are targets here, never inputs."""
        if output.predictions is None:
            return output.value.new_zeros(())
        return self.config.prediction_weight * binary_cross_entropy_with_logits(output.predictions, hidden)

    def descend(self, loss: Tensor, **metrics: Tensor | float) -> None:
        learning_rate = self.config.algorithm.learning_rate * self.scheduled(1, self.config.final_learning_rate_share)
        self.optimiser.step(loss, learning_rate)
        self._n_updates += 1
        for name, value in {"loss": loss, **metrics}.items():
            self._metrics[name].append(value.item() if isinstance(value, Tensor) else value)
            self.logger.record(f"train/{name}", self._metrics[name][-1])
        self._metrics["learning_rate"] = [learning_rate]

    @torch.no_grad()
    def check_sound(self) -> None:
        """An update's damage shows only in the next one's loss, which is too late for a checkpoint between them."""
        with self.compute.autocast():
            output = run_network(self.network, self.compute.tensor(self.tables.inputs.observations))
        if not all(self.team.gather(all(part is None or bool(part.isfinite().all()) for part in output))):
            raise DivergenceError("the network's outputs became NaN or infinite; a lower learning_rate may help")

    def report(self) -> dict[str, float]:
        """Means since the last report, and the last of each number that a callback logged."""
        self.logger.dump()
        logged, self._logged.latest = self._logged.latest, {}
        means = {f"train/{name}": float(np.mean(values)) for name, values in self._metrics.items()}
        self._metrics.clear()
        return logged | means

    def state(self) -> dict[str, Tensor]:
        """What the algorithm needs to go on, beyond the network and the optimiser, and that is this worker's own."""
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        """The reverse of `state`."""

    def take_new_weights(self) -> None:
        """Called once the network has been given its first weights."""
