"""What the learners share: stepping the tables for SB3's callbacks, and taking a gradient step."""

import dataclasses
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gin_agents.models.bot import run_network
from gin_agents.models.building import typical_observations
from gin_agents.models.compute import Compute
from gin_agents.models.heads import Heads
from gin_agents.models.networks import NetworkOutput
from gin_agents.parallel.group import WorkerGroup
from gin_agents.players.model import evaluating
from gin_agents.training.algorithms.muon import hidden_matrices
from gin_agents.training.algorithms.optimiser import DivergenceError, Optimiser
from gin_agents.training.algorithms.tables import TrainingTables
from gin_agents.training.config import TrainConfig
from gin_env.game.player import Player
from gin_env.observations.critic import CRITIC


class Parts(NamedTuple):
    """What every learner is made from."""

    config: TrainConfig
    tables: TrainingTables
    compute: Compute
    group: WorkerGroup
    players: Mapping[str, Player]


class Learner(BaseAlgorithm):
    """Mixed into an SB3 algorithm, whose own `learn` loop runs it. The trainer sets `progress` and `keep_going`.

    Hyperparameters are read from SB3's own attributes, so a callback that changes one of them has its way.
    """

    network_path: ClassVar[str] = "network"  # within the policy
    gives_q_values: ClassVar[bool] = False
    plays_both_seats: ClassVar[bool] = True  # against `self`, which halves the cost of each decision
    tunable: ClassVar[tuple[str, ...]] = ()  # the attributes that an update reads, besides the two that all do
    fixed: ClassVar[tuple[str, ...]] = ()  # those of SB3's that this learner cannot follow
    network: nn.Module

    def __init__(self, parts: Parts, **sb3_arguments: Any) -> None:
        config, self.tables, self.compute, self.group, _ = parts
        self.config, self.random = config, np.random.default_rng([config.seed, 1 + self.group.rank])
        self.progress = 0.0
        self.keep_going: Callable[[], bool] = lambda: True  # asked before each rollout
        self.has_callback = self.told_to_stop = False
        self.now: dict[str, Any] = {}  # the tunable attributes' values for this update, the same at every worker
        self._metrics: dict[str, list[float]] = defaultdict(list)
        encoding, rate = self.tables.encoding, config.algorithm.learning_rate
        blueprint = {"observation": (encoding.name, encoding.version), "seed": config.seed}
        blueprint |= {"network": dataclasses.asdict(config.network), "sure_wins": config.sure_wins}
        # No seed is passed on: SB3 would use it to reseed every global generator.
        sb3_arguments |= {"env": self.tables, "gamma": 1.0, "device": self.compute.device, "policy_kwargs": blueprint}
        sb3_arguments["learning_rate"] = LinearSchedule(rate, rate * config.final_learning_rate_share, 1.0)
        super().__init__(max_grad_norm=config.max_gradient_norm, **sb3_arguments)  # type: ignore[call-arg]
        self.set_logger(Logger(None, []))
        self.network = self.policy.get_submodule(self.network_path)
        self.policy.set_training_mode(False)
        self.heads = self._make_heads()
        parameters = dict(self.network.named_parameters()) | dict(
            self.heads.named_parameters("+heads") if self.heads else ()
        )
        kind = getattr(config.algorithm, "optimizer", None)
        matrices = hidden_matrices(self.network, self._run_every_layer) if kind == "muon" else []
        self.optimiser = Optimiser(parameters, matrices, self.compute.bfloat16, self.group, soap=kind == "soap")
        self._as_made = self._fixed_values()

    def _make_heads(self) -> Heads | None:
        if hasattr(self.network, "hidden_value") or not self.config.plugin_heads:
            return None
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.config.seed + 1)
            return Heads(self.network, typical_observations(self.tables.encoding).to(self.device)).to(self.device)

    def forward(self, observations: Tensor) -> NetworkOutput:
        with self.compute.autocast():
            if self.heads:
                return self.heads(self.network, observations)
            output = run_network(self.network, observations)
        return output if hasattr(self.network, "hidden_value") else NetworkOutput(*output[:2])

    def hidden_value(self, output: NetworkOutput, hidden: Tensor) -> Tensor:
        """The value, as a critic that sees the hidden features has it."""
        with self.compute.autocast():
            critic = getattr(self.heads or self.network, "hidden_value", None)
            return critic(output, hidden) if critic else output.value

    def _run_every_layer(self) -> None:
        output = self.forward(torch.zeros(2, self.tables.encoding.size, device=self.device))
        self.hidden_value(output, torch.zeros(2, CRITIC.size, device=self.device))

    def _excluded_save_params(self) -> list[str]:
        """What is left is a model that SB3's own algorithm loads."""
        own = ["config", "tables", "compute", "group", "keep_going", "optimiser", "network", "heads", "teacher"]
        buffers = ["rollout_buffer_class", "replay_buffer_class", "replay_buffer_kwargs"]
        return [*super()._excluded_save_params(), *own, *buffers, "_metrics", "_as_made"]

    def _update_current_progress_remaining(self, *_: Any) -> None:
        """By the run's budget, which may be in minutes."""
        self._current_progress_remaining = 1 - self.progress

    def begin_rollout(self, callback: BaseCallback) -> bool:
        self.policy.set_training_mode(False)
        if going := self.keep_going():
            self._update_current_progress_remaining()
            self.follow_schedules()
            callback.on_rollout_start()
        return going

    def follow_schedules(self) -> None:
        """Set the attributes that change over a run and have no schedule in SB3."""

    def play(self, actions: np.ndarray, callback: BaseCallback, **more_locals: Any) -> np.ndarray:
        """Step every table, and say where hands ended. A callback's stop takes effect once the rollout is learned."""
        new_obs, rewards, dones, infos = self.tables.step(actions)
        self.num_timesteps += self.n_envs * self.group.size
        self._update_info_buffer(infos, dones)
        if self.has_callback:  # it may keep what it is given, or change it
            new_obs, given_dones = np.array(new_obs), dones.copy()
            if not self.told_to_stop:
                given = {"new_obs": new_obs, "actions": actions.copy(), "rewards": rewards.copy(), "infos": infos}
                callback.update_locals(given | {"dones": given_dones, "env": self.env, **more_locals})
                self.told_to_stop = not callback.on_step()
        self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
        return dones

    def agree_on_settings(self) -> None:
        """Read the hyperparameters into `now`. A callback runs at the leader alone, so the leader's count."""
        values = {name: getattr(self, name) for name in ("lr_schedule", "max_grad_norm", *self.tunable)}
        self.now = {
            name: value(self._current_progress_remaining) if callable(value) else value
            for name, value in values.items()
        }
        if self.has_callback:
            self.now = self.group.share(self.now)
            self._warn_of_fixed_settings()

    def _fixed_values(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in ("gamma", *self.fixed)}
        return values | {
            "learning_rate": (self.learning_rate, self.lr_schedule),
            "policy.optimizer": self.policy.optimizer,
        }

    def _warn_of_fixed_settings(self) -> None:
        before, self._as_made = self._as_made, self._fixed_values()
        for name, value in self._as_made.items():
            if name == "learning_rate" and value[1] is not before[name][1]:
                continue
            if value != before[name]:
                advice = ": set model.lr_schedule, as in SB3 itself" if name == "learning_rate" else ""
                warnings.warn(
                    f"a callback changed model.{name}, which has no effect in this trainer{advice}", stacklevel=2
                )

    def auxiliary_loss(self, output: NetworkOutput, hidden: Tensor) -> Tensor:
        """Guessing the hidden features teaches much about the opponent. They are targets here, never inputs."""
        if output.predictions is None:
            return output.value.new_zeros(())
        return self.config.prediction_weight * binary_cross_entropy_with_logits(output.predictions.float(), hidden)

    def descend(self, loss: Tensor, **metrics: Tensor | float) -> None:
        learning_rate = float(self.now["lr_schedule"])
        self.optimiser.step(loss, learning_rate, self.now["max_grad_norm"])
        self.policy.optimizer.param_groups[0]["lr"] = learning_rate  # where SB3's users look it up
        self._n_updates += 1
        for name, value in {"loss": loss, **metrics}.items():
            self._metrics[name].append(value.item() if isinstance(value, Tensor) else value)
            self.logger.record(f"train/{name}", self._metrics[name][-1])
        self._metrics["learning_rate"] = [learning_rate]

    @torch.no_grad()
    def check_sound(self) -> None:
        """An update's damage shows only in the next one's loss, which is too late for a checkpoint between them."""
        with evaluating(self.network):
            output = self.forward(self.compute.tensor(self.tables.inputs.observations))
        if not all(self.group.gather(all(part is None or bool(part.isfinite().all()) for part in output))):
            raise DivergenceError("the network's outputs became NaN or infinite; a lower learning_rate may help")

    def report(self) -> dict[str, float]:
        """Means since the last report."""
        means = {f"train/{name}": float(np.mean(values)) for name, values in self._metrics.items()}
        self._metrics.clear()
        return means

    def describe_weights(self) -> dict[str, Any]:
        """What a player must know of them."""
        return {"sure_wins": self.config.sure_wins, "q_values": self.gives_q_values}

    def state(self) -> dict[str, Tensor]:
        """What the algorithm needs to go on, beyond the network and the optimiser, and that is this worker's own."""
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        """The reverse of `state`."""

    def take_new_weights(self) -> None:
        """Called once the network has been given its first weights."""
