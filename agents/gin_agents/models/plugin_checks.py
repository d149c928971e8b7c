"""Try a plug-in network as a run will use it, so that its mistakes show before any work."""

from typing import Any

import torch
from torch import Tensor, nn

from gin_agents.models.building import NETWORKS, build_network, typical_observations
from gin_agents.models.config import NetworkConfig
from gin_agents.models.networks import ACTIONS
from gin_env import Encoding
from gin_env.io.errors import brief
from gin_env.observations.critic import CRITIC


class _FlawError(Exception):
    pass


def check_network(encoding: Encoding, config: NetworkConfig, extras: bool = True) -> None:
    """With `extras`, any outputs after the scores and the values are checked too."""
    network = build_network(encoding, config)
    observations = typical_observations(encoding)
    try:
        with torch.random.fork_rng(devices=[]):
            _try_out(network, observations, 4 if extras else 2)
    except _FlawError as flaw:
        raise NETWORKS.blame(config.kind, str(flaw)) from None
    except Exception as error:
        raise NETWORKS.blame(config.kind, error) from error


def _try_out(network: nn.Module, observations: Tensor, outputs: int) -> None:
    if not isinstance(network, nn.Module) or not any(each.requires_grad for each in network.parameters()):
        raise _FlawError("must be a torch.nn.Module with parameters to learn")
    for name, value in network.state_dict().items():
        if not isinstance(value, Tensor) or value.is_sparse:
            raise _FlawError(f"keeps {name!r} in its state, but a checkpoint holds only dense tensors")
    with torch.no_grad():
        for batch in (observations, observations[:1], observations[:2]):
            _checked_outputs(network.eval(), batch, outputs)
    for _ in range(2):  # the second shows a tensor that is kept from one call to the next
        scores, values = _checked_outputs(network.train(), observations, outputs)[:2]
        for what, found in (("scores", scores), ("values", values)):
            if not found.requires_grad:
                raise _FlawError(f"gave {what} that are detached from its parameters, so it could never learn them")
        (scores.square().mean() + values.square().mean()).backward()
    for name, parameter in network.named_parameters():
        if parameter.grad is not None and (parameter.grad.is_sparse or not parameter.grad.isfinite().all()):
            raise _FlawError(f"gave {name!r} a gradient that is sparse, NaN or infinite")


def _checked_outputs(network: nn.Module, observations: Tensor, outputs: int) -> Any:
    given = observations.clone()
    output = network(given)
    rows = len(observations)
    if not torch.equal(given, observations):
        raise _FlawError("changed its observations in place, though the trainer learns from them again")
    if (
        not isinstance(output, tuple | list)
        or len(output) < 2
        or not all(isinstance(each, Tensor) for each in output[:2])
    ):
        raise _FlawError(f"must return (scores, values), not {brief(type(output).__name__)}")
    shapes = {"scores": (rows, ACTIONS), "values": (rows,), "a summary": None, "predictions": (rows, CRITIC.size)}
    for (what, shape), found in zip(shapes.items(), output[:outputs], strict=False):
        if found is None:
            continue
        if not isinstance(found, Tensor) or not found.is_floating_point():
            raise _FlawError(f"must give {what} as a tensor of floats, not {brief(getattr(found, 'dtype', found))}")
        if found.shape != shape if shape else found.ndim != 2 or len(found) != rows:
            raise _FlawError(f"gave {what} of shape {tuple(found.shape)}, not {shape or f'({rows}, any size)'}")
        if not found.isfinite().all():
            raise _FlawError(f"gave {what} with NaN or infinity in it")
    return output
