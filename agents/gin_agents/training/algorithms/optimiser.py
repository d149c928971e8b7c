"""One gradient step for any learner, on one worker or many, with the guard against divergence."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from gin_agents.parallel.group import WorkerGroup
from gin_agents.training.algorithms.muon import Muon
from gin_agents.training.algorithms.soap import LONGEST_SIDE, Soap


class DivergenceError(RuntimeError):
    """The loss or its gradient stopped being a number."""


class Optimiser:
    """Muon for the `matrices`, or with `soap` that for every matrix, and Adam for all else."""

    def __init__(
        self,
        parameters: dict[str, nn.Parameter],
        matrices: list[Tensor],
        bfloat16: bool,
        group: WorkerGroup,
        soap: bool = False,
    ) -> None:
        self._named, self._group = parameters, group
        if soap:
            matrices = [each for each in parameters.values() if each.ndim == 2 and max(each.shape) <= LONGEST_SIDE]
        taken = set(matrices)
        rest = [{"params": [each for each in self._named.values() if each not in taken]}]  # as a group, it may be empty
        self._parts: list[torch.optim.Optimizer] = [torch.optim.Adam(rest, betas=(0.9, 0.99), eps=1e-6, fused=True)]
        if matrices:
            precision = torch.bfloat16 if bfloat16 else torch.float32
            self._parts.append(Soap(matrices, group) if soap else Muon(matrices, precision))

    def step(self, loss: Tensor, learning_rate: float, max_norm: float) -> None:
        for parameter in self._named.values():
            parameter.grad = None
        loss.backward()
        for parameter in self._named.values() if self._group.size > 1 else ():
            if parameter.requires_grad and parameter.grad is None:  # another worker's batch may have used it
                parameter.grad = torch.zeros_like(parameter)
        gradients, loss = [each.grad for each in self._named.values() if each.grad is not None], loss.detach().clone()
        self._group.average([*gradients, loss])
        norm = get_total_norm(gradients)
        if not torch.isfinite(norm + loss):
            raise DivergenceError("the loss became NaN or infinite; a lower learning_rate may help")
        if norm > max_norm:
            clip_grads_with_norm_(self._named.values(), max_norm, norm)
        for part in self._parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{key}": value
            for part in self._parts
            for name, parameter in self._named.items()
            for key, value in part.state.get(parameter, {}).items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        moments: dict[Tensor, dict[str, Any]] = {}
        for path, value in state.items():
            name, key = path.rsplit("/", 1)
            moments.setdefault(self._named[name], {})[key] = value.to(self._named[name].device)
        for part in self._parts:
            part.state.update({p: moments[p] for p in part.param_groups[0]["params"] if p in moments})
