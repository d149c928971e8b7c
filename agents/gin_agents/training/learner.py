"""The learners share this: the network, stepping the tables, and taking a gradient step."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gin_agents.models.bot import run_network
from gin_agents.models.building import build_network, typical_observations
from gin_agents.models.compute import Compute
from gin_agents.models.heads import Heads
from gin_agents.models.networks import NetworkOutput
from gin_agents.parallel.group import WorkerGroup
from gin_agents.training.config import TrainConfig
from gin_agents.training.env import TrainingEnv
from gin_agents.training.optimizers import Optimizer
from gin_env.game.player import Player


class DivergenceError(RuntimeError):
    """The loss, its gradient or the network's outputs stopped being numbers."""


@dataclass(frozen=True)
class Hparams:
    """These are the hyperparameters of one rollout and its update. Each learner adds its own, under SB3's names."""

    learning_rate: float
    max_grad_norm: float


class LearnerBase:
    """This is what the training loop asks of a learner, and is internal."""

    network: nn.Module
    settings: Any

    def __init__(
        self, config: TrainConfig, env: TrainingEnv, compute: Compute, group: WorkerGroup, players: Mapping[str, Player]
    ) -> None:
        self.config = config
        self.settings = config.algorithm
        self.env = env
        self.compute = compute
        self.group = group
        self.players = players  # those that the config names
        self.random = np.random.default_rng([config.seed, 1 + group.rank])
        self.steps = 0  # decisions so far, at all the workers together
        self.progress = 0.0  # the share of the budget that was spent before this rollout
        self.updates = 0
        self.hparams: Any = self.scheduled_hparams(progress=0.0)
        self.on_step: Callable[[dict[str, Any]], None] | None = None  # told of each step, for a user's callback
        self.metrics: dict[str, list[float]] = defaultdict(list)  # of each update since the last report

        self.network = self._new_network()
        self.heads = self._make_heads()
        self.extra_networks: dict[str, nn.Module] = {}
        self._parameters = dict(self.network.named_parameters())
        if self.heads:
            self._parameters |= dict(self.heads.named_parameters("+heads"))
        self.optimizer = Optimizer(self._parameters, self.settings.optimizer, group)

    def _new_network(self) -> nn.Module:
        return build_network(self.env.encoding, self.config.network, self.config.seed).to(self.compute.device).eval()

    def _make_heads(self) -> Heads | None:
        """A plug-in network is given the critic and the predictions that the built-in ones have."""
        if hasattr(self.network, "hidden_value") or not self.config.plugin_heads:
            return None
        device = self.compute.device
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.config.seed + 1)
            return Heads(self.network, typical_observations(self.env.encoding).to(device)).to(device)

    def scheduled_hparams(self, progress: float) -> Hparams:
        """Give the config's values for a run that has spent this share of its budget."""
        return Hparams(self.scheduled_learning_rate(progress), self.config.max_gradient_norm)

    def scheduled_learning_rate(self, progress: float) -> float:
        first = self.settings.learning_rate
        return linear_schedule(first, first * self.config.final_learning_rate_share, progress)

    def report(self) -> dict[str, float]:
        """Give the mean of each metric since the last report."""
        means = {f"train/{name}": float(np.mean(values)) for name, values in self.metrics.items()}
        self.metrics.clear()
        return means

    def describe_weights(self) -> dict[str, Any]:
        """Say what a player must know of the network, beyond what its scores mean."""
        return {"sure_wins": self.config.sure_wins}


class Learner(LearnerBase, ABC):
    """Subclass this for `register_algorithm`, with `play` and `learn`. The training loop calls them in turn.

    A learner reads its `settings`, the run's `config`, its `steps` and the `progress` of its budget, from 0 to 1. It
    trains `network` at the tables of `env`, and draws any random numbers from `random`. See docs/plugins.md.
    """

    class Settings:
        """A subclass lists its settings here, with their defaults."""

    gives_q_values: ClassVar[bool] = False  # or else the network's scores are a policy's logits
    plays_both_seats: ClassVar[bool] = True  # against `self`; or else it is asked for seat 0's moves alone

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.set_up()

    def set_up(self) -> None:
        """Make what the learner keeps, such as its buffers and its extra networks."""

    @abstractmethod
    def play(self) -> None:
        """Play one rollout with `step_env`, and keep what `learn` needs of it."""

    @abstractmethod
    def learn(self) -> None:
        """Update the network with `optimizer_step`, as many times at every worker."""

    def extra_network(self, name: str, learns: bool = False) -> nn.Module:
        """In `set_up`, make another network that starts as a copy of the first, and is kept in checkpoints.

        If it `learns`, `optimizer_step` trains it too.
        """
        network = self.extra_networks[name] = self._new_network().requires_grad_(learns)
        if learns:
            self._parameters |= dict(network.named_parameters(f"+{name}"))
            self.optimizer = Optimizer(self._parameters, self.settings.optimizer, self.group)
        return network

    def tensor(self, array: np.ndarray) -> Tensor:
        """Return a copy on the run's device."""
        return self.compute.tensor(array.copy())

    def step_env(self, actions: np.ndarray, **for_callbacks: Any) -> None:
        """Play an action at every table. The outcome is then in `env`."""
        masks = self.env.inputs.masks
        self.env.step(actions)
        self.steps += self.config.tables * self.group.size
        if self.on_step:
            self.on_step({"actions": actions, "action_masks": masks, **for_callbacks})

    def forward(self, observations: Tensor) -> NetworkOutput:
        """Run the network, in the run's precision."""
        with self.compute.autocast():
            if self.heads:
                return self.heads(self.network, observations)
            output = run_network(self.network, observations)
        return output if hasattr(self.network, "hidden_value") else NetworkOutput(output.scores, output.value)

    def hidden_value(self, output: NetworkOutput, hidden: Tensor) -> Tensor:
        """Return the value according to the critic, which sees the hidden features."""
        critic = getattr(self.heads or self.network, "hidden_value", None)
        with self.compute.autocast():
            return critic(output, hidden) if critic else output.value

    def auxiliary_loss(self, output: NetworkOutput, hidden: Tensor, weights: Tensor | None = None) -> Tensor:
        """Return the loss on guessing the hidden features, which teaches much about the opponent."""
        if output.predictions is None:
            return output.value.new_zeros(())
        by_row = None if weights is None else weights[:, None]
        log_loss = binary_cross_entropy_with_logits(output.predictions.float(), hidden, by_row)
        return self.config.prediction_weight * log_loss

    def optimizer_step(self, loss: Tensor, **metrics: Tensor) -> None:
        """Take one step down the gradient of `loss`, averaged over the workers. The `metrics` are logged."""
        gradient = self.optimizer.gradient_of(loss)
        gradient[0] += 0 * loss.detach()  # this is NaN unless the loss is finite, and so tells every worker
        self.group.average(gradient)
        norm, *figures = torch.stack([gradient.norm(), loss, *metrics.values()]).tolist()  # one wait for a GPU
        if not math.isfinite(norm):
            raise DivergenceError("the loss became NaN or infinite; a lower learning_rate may help")
        if norm > self.hparams.max_grad_norm:
            gradient *= self.hparams.max_grad_norm / norm
        self.optimizer.step(gradient, self.hparams.learning_rate)  # Adam's or SOAP's usual step

        self.updates += 1
        for name, figure in zip(["loss", *metrics], figures, strict=True):
            self.metrics[name].append(figure)
        self.metrics["learning_rate"] = [self.hparams.learning_rate]

    def state(self) -> dict[str, Tensor]:
        """Return whatever lasts from one rollout to the next, beyond the networks and the optimizer.

        Names that start with `replay/` are kept in the newest checkpoint alone.
        """
        return {}

    def restore(self, state: dict[str, Tensor]) -> None:
        """Take back what `state` gave. A new worker, or an older checkpoint, has no `replay/` names."""


def linear_schedule(first: float, last: float, progress: float) -> float:
    return first + (last - first) * progress
