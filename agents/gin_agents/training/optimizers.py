"""The optimiser is Adam, over all the weights as one vector, so that a step is a few large operations.

With SOAP, each matrix's part of the gradient is first rotated to axes of its own, and its part of the step is rotated
back. torch's own optimisers would also take seconds to import.
"""

import itertools

import torch
from torch import Tensor, nn

from gin_agents.parallel.group import WorkerGroup
from gin_agents.training import soap

_MOMENTUM = 0.9
_MEMORY = 0.99
_EPSILON = 1e-6
_WEIGHT_DECAY = 0.01  # of SOAP's matrices alone
# What checkpoints before version 3 call the moments. SOAP's `mean` was not rotated, and Muon's state is dropped.
_OLD_NAMES = {
    "exp_avg": "first_moment",
    "exp_avg_sq": "second_moment",
    "mean": "first_moment",
    "square": "second_moment",
}


class Optimizer:
    def __init__(self, parameters: dict[str, nn.Parameter], kind: str, group: WorkerGroup) -> None:
        self.parameters = {name: each for name, each in parameters.items() if each.requires_grad}
        self._group = group
        self._steps = 0
        self._first_moment = self._flatten([torch.zeros_like(each) for each in self.parameters.values()])
        self._second_moment = torch.zeros_like(self._first_moment)
        self._axes = {
            name: soap.Axes(part)
            for name, part in self._parts(self._first_moment).items()
            if kind == "soap" and part.ndim == 2 and max(part.shape) <= soap.LONGEST_SIDE
        }

    @staticmethod
    def _flatten(tensors: list[Tensor]) -> Tensor:
        return torch.cat([each.reshape(-1) for each in tensors]).float()

    def _parts(self, vector: Tensor) -> dict[str, Tensor]:
        """Give a view of the vector for each parameter, in its shape."""
        parts = vector.split([each.numel() for each in self.parameters.values()])
        return {name: part.view(each.shape) for (name, each), part in zip(self.parameters.items(), parts, strict=True)}

    def gradient_of(self, loss: Tensor) -> Tensor:
        """Give it as one vector, with zeros for any weights that the loss does not depend on."""
        parameters = self.parameters.values()
        for each in parameters:
            each.grad = None
        loss.backward()
        return self._flatten([torch.zeros_like(each) if each.grad is None else each.grad for each in parameters])

    @torch.no_grad()
    def step(self, gradient: Tensor, learning_rate: float) -> None:
        """The gradient's vector is used up: it becomes the step's direction."""
        self._steps += 1
        parts = self._parts(gradient)
        for name, axes in self._axes.items():
            if soap.is_time_to_note(self._steps):
                axes.note(parts[name])
            axes.rotate(parts[name])

        self._first_moment.lerp_(gradient, 1 - _MOMENTUM)
        self._second_moment.lerp_(gradient.square_(), 1 - _MEMORY)
        deviation = (self._second_moment / (1 - _MEMORY**self._steps)).sqrt_().add_(_EPSILON)
        torch.div(self._first_moment / (1 - _MOMENTUM**self._steps), deviation, out=gradient)

        for name, axes in self._axes.items():
            axes.rotate_back(parts[name])
            parts[name].add_(self.parameters[name], alpha=_WEIGHT_DECAY)
        for name, parameter in self.parameters.items():
            parameter.sub_(parts[name], alpha=learning_rate)
        if self._axes and soap.is_time_to_turn(self._steps):
            self._turn()

    def _turn(self) -> None:
        """The workers share the matrices out. Each finding its own axes might round differently, and drift apart."""
        group = self._group
        largest_first = sorted(self._axes, key=lambda name: -self.parameters[name].numel())
        shares = [largest_first[rank :: group.size] for rank in range(group.size)]
        mine = [self._axes[name] for name in shares[group.rank]]
        found_here = soap.find_axes([side for axes in mine for side in (axes.rows, axes.columns)])
        found_by_all = itertools.chain(*group.gather(found_here, group.step_seconds))
        found = iter(soap.moved_together(list(found_by_all), self._first_moment.device))
        first_moments = self._parts(self._first_moment)
        second_moments = self._parts(self._second_moment)
        for name in itertools.chain(*shares):
            self._axes[name].turn(next(found), next(found), first_moments[name], second_moments[name])

    def _tensors(self) -> dict[str, Tensor]:
        """Name each part of the state after its parameter."""
        moments = {"first_moment": self._first_moment, "second_moment": self._second_moment}
        tensors = {f"{name}/{key}": part for key, each in moments.items() for name, part in self._parts(each).items()}
        return tensors | {
            f"{name}/{key}": each for name, axes in self._axes.items() for key, each in vars(axes).items()
        }

    def state(self) -> dict[str, Tensor]:
        return {path: each.clone() for path, each in self._tensors().items()} | {"all/step": torch.tensor(self._steps)}

    def restore(self, state: dict[str, Tensor]) -> None:
        tensors = self._tensors()
        for path, value in state.items():
            name, key = path.rsplit("/", 1)
            if key == "step":
                self._steps = max(self._steps, int(value))
            elif (own := tensors.get(f"{name}/{_OLD_NAMES.get(key, key)}")) is not None:
                own.copy_(value)
        for name, axes in self._axes.items():
            if f"{name}/mean" in state:
                axes.rotate(tensors[f"{name}/first_moment"])
