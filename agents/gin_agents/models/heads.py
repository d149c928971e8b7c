"""Add the hidden critic and the auxiliary targets to a network that has none of its own. Only training uses them."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from gin_agents.models.bot import run_network
from gin_agents.models.networks import HiddenCritic, NetworkOutput
from gin_agents.players.model import evaluating
from gin_env.observations.critic import CRITIC

_CRITIC_WIDTH = 64


class Heads(HiddenCritic):
    """It runs a network, and fills in whatever its output leaves out.

    Without a `summary`, it takes what goes into the last linear layers before the scores and the value.
    """

    def __init__(self, network: nn.Module, observations: Tensor) -> None:
        with evaluating(network):
            layers = (
                [] if run_network(network, observations).summary is not None else _last_layers(network, observations)
            )
            summary = _with_summary(network, layers, observations).summary
        assert summary is not None
        super().__init__(summary.shape[1], _CRITIC_WIDTH)
        self._layers = layers
        self.reach_the_network = summary.requires_grad
        self.guess = nn.Linear(summary.shape[1], CRITIC.size)

    def forward(self, network: nn.Module, observations: Tensor) -> NetworkOutput:
        output = _with_summary(network, self._layers, observations)
        return (
            output
            if output.predictions is not None
            else output._replace(predictions=self.guess(output.summary).float())
        )


def _with_summary(network: nn.Module, layers: list[nn.Module], observations: Tensor) -> NetworkOutput:
    with _calls_of(layers) as calls:
        output = run_network(network, observations)
    if output.summary is not None:
        return output
    inputs = [next(given for each, given, _ in reversed(calls) if each is layer) for layer in layers]
    return output._replace(summary=torch.cat([each.float() for each in inputs or [observations]], 1))


def _last_layers(network: nn.Module, observations: Tensor) -> list[nn.Module]:
    with torch.enable_grad(), _calls_of([each for each in network.modules() if isinstance(each, nn.Linear)]) as calls:
        output = run_network(network, observations)
    whole_rows = [call for call in calls if call[1].shape[:-1] == (len(observations),) and call[2].requires_grad]
    found: dict[int, nn.Module] = {}  # by input, as two heads often share one
    for target in output[:2] if whole_rows else ():
        results = [result for _, _, result in whole_rows]
        gradients = torch.autograd.grad(target.sum(), results, retain_graph=True, allow_unused=True)
        feeding = [call for call, gradient in zip(whole_rows, gradients, strict=True) if gradient is not None]
        found |= {id(given): layer for layer, given, _ in feeding[-1:]}
    return list(found.values())


@contextlib.contextmanager
def _calls_of(layers: list[Any]) -> Iterator[list[tuple[nn.Module, Tensor, Tensor]]]:
    """Return (layer, input, result) of each call."""
    calls: list[tuple[nn.Module, Tensor, Tensor]] = []

    def note(layer: nn.Module, given: tuple[Tensor, ...], result: Tensor) -> None:
        calls.extend((layer, each, result) for each in given[:1])

    with contextlib.ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(note))
        yield calls
