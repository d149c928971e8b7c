"""Muon, for the stored runs and configs that ask for it. It measures no better than Adam.

Torch's own always works in bfloat16, which takes most of a run where the CPU must emulate it.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM, _WEIGHT_DECAY = 0.9, 0.01
# Each quintic is the closest to 1 over the range that the last one leaves, plus 3% for rounding. Three such take
# singular values of 0.01 to 1 as near to 1 (0.7 to 1.3) as the usual single quintic does in four or five rounds.
_QUINTICS = ((7.869, -21.658, 15.081), (3.563, -2.517, 0.467), (2.658, -1.877, 0.402))


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz iteration: the same directions, with all but the faintest singular values pushed to about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for linear, cubic, quintic in _QUINTICS:
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Muon(torch.optim.Optimizer):
    """Steps are scaled to the size of Adam's, so that one learning rate suits both."""

    def __init__(self, matrices: Iterable[Tensor], precision: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is not None:
                if not self.state[matrix]:
                    self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)
                momentum = self.state[matrix]["momentum_buffer"].lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM).to(self._precision))
                matrix.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                matrix.add_(direction, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def hidden_matrices(network: nn.Module, run: Callable[[], object]) -> list[Tensor]:
    """The weights of the linear layers that feed another one when `run` is called. The rest are output layers."""
    layers, inputs = [each for each in network.modules() if isinstance(each, nn.Linear)], list[Tensor]()
    hooks = [layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0].sum())) for layer in layers]
    with torch.enable_grad():
        run()
        total = sum(inputs, torch.zeros((), requires_grad=True))
    for hook in hooks:
        hook.remove()
    weights = list(
        dict.fromkeys(layer.weight for layer in layers if layer.weight.requires_grad and layer.weight.is_leaf)
    )
    gradients = torch.autograd.grad(total, weights, allow_unused=True) if weights else ()
    return [weight for weight, gradient in zip(weights, gradients, strict=True) if gradient is not None]
