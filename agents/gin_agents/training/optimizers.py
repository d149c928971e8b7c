"""The optimiser is Adam, or SOAP for the matrices and Adam for the rest. Its state goes into a checkpoint by name."""

from typing import Any

import torch
from torch import Tensor, nn

from gin_agents.parallel.group import WorkerGroup
from gin_agents.training.soap import LONGEST_SIDE, Soap

_MUON_STATE = "momentum_buffer"  # in older checkpoints; Adam starts those matrices afresh


class Optimizer:
    def __init__(self, parameters: dict[str, nn.Parameter], kind: str, group: WorkerGroup) -> None:
        self.parameters = parameters
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in parameters.values():
            suits_soap = parameter.ndim == 2 and max(parameter.shape) <= LONGEST_SIDE
            (matrices if kind == "soap" and suits_soap else others).append(parameter)
        adam = torch.optim.Adam([{"params": others}], betas=(0.9, 0.99), eps=1e-6, fused=True)  # a group may be empty
        self._parts: list[torch.optim.Optimizer] = [adam, Soap(matrices, group)] if matrices else [adam]

    def step(self, learning_rate: float) -> None:
        for part in self._parts:
            part.param_groups[0]["lr"] = learning_rate
            part.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{key}": value
            for part in self._parts
            for name, parameter in self.parameters.items()
            for key, value in part.state.get(parameter, {}).items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        moments: dict[Tensor, dict[str, Any]] = {}
        for path, value in state.items():
            name, key = path.rsplit("/", 1)
            parameter = self.parameters[name]
            if key != _MUON_STATE:
                moments.setdefault(parameter, {})[key] = value.to(parameter.device)
        for part in self._parts:
            part.state.update({each: moments[each] for each in part.param_groups[0]["params"] if each in moments})
