"""SOAP (Vyas and others, arXiv 2409.11321) is Adam along the axes in which a matrix's gradients are uncorrelated.

A candidate's features are strongly correlated, and what tells two discards apart lies in their faint directions. Adam
learns those slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from gin_agents.parallel.group import WorkerGroup

_MOMENTUM = 0.9
_MEMORY = 0.99
_WEIGHT_DECAY = 0.01
_FIRST_TURNS = (1, 5, 15)  # the steps after which the axes are found anew
_TURN_EVERY = 40
_SIDES = ("rows", "columns")
LONGEST_SIDE = 1024  # past this, finding the axes would take longer than the steps


def _axes(covariance: Tensor) -> Tensor:
    """Work in float64, where the solver does not fail on the many equal eigenvalues that unused units leave."""
    return torch.linalg.eigh(covariance.cpu().double())[1].to(covariance.dtype).contiguous()


class Soap(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], group: WorkerGroup) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._group = group

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (settings,) = self.param_groups
        due = []
        for matrix in settings["params"]:
            if matrix.grad is not None:
                steps = self._step_matrix(matrix, matrix.grad, settings["lr"])
                if steps in _FIRST_TURNS or steps % _TURN_EVERY == 0:
                    due.append(self.state[matrix])
        if due:
            self._turn(due)

    def _step_matrix(self, matrix: Tensor, gradient: Tensor, learning_rate: float) -> int:
        """Return how many steps this matrix has taken."""
        if not (state := self.state[matrix]):
            state |= {"step": torch.zeros((), dtype=torch.int64), "mean": 0 * gradient, "square": 0 * gradient}
            for side, size in zip(_SIDES, matrix.shape, strict=True):
                state[side] = matrix.new_zeros(size, size)
                state[f"{side}_axes"] = torch.eye(size).to(matrix)
        steps = int(state["step"].add_(1))
        left = state["rows_axes"]
        right = state["columns_axes"]
        if steps % 2:  # the covariances move slowly, so every other gradient is enough
            state["rows"].addmm_(gradient, gradient.T, beta=_MEMORY)
            state["columns"].addmm_(gradient.T, gradient, beta=_MEMORY)
        state["square"].lerp_((left.T @ gradient @ right).square_(), 1 - _MEMORY)
        mean = left.T @ state["mean"].lerp_(gradient, 1 - _MOMENTUM) @ right
        direction = mean.div_((state["square"] / (1 - _MEMORY**steps)).sqrt_().add_(1e-6))
        rate = learning_rate / (1 - _MOMENTUM**steps)
        matrix.addmm_(left @ direction, right.T, beta=1 - learning_rate * _WEIGHT_DECAY, alpha=-rate)
        return steps

    def _turn(self, states: list[dict[str, Tensor]]) -> None:
        """Turn to the leader's axes: another processor might find others, and the workers' weights would drift
        apart.
        """
        found = [[_axes(state[side]) for side in _SIDES] for state in states] if self._group.leads else None
        for state, axes in zip(states, self._group.share(found, timeout=self._group.step_timeout), strict=True):
            left, right = (each.to(state["mean"].device) for each in axes)
            from_left = left.T @ state["rows_axes"]
            from_right = state["columns_axes"].T @ right
            state["square"] = from_left.square() @ state["square"] @ from_right.square()
            state["rows_axes"] = left
            state["columns_axes"] = right
