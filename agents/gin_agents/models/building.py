"""Registering networks, and building one from its name."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from gin_agents.models.networks import CandidateNetwork, Network, PlainNetwork
from gin_agents.players.baselines import BaselinePlayer
from gin_agents.players.model import evaluating
from gin_env import MOVES, Rules, Simulator
from gin_env.errors import brief
from gin_env.observations import Encoding
from gin_env.registry import Registry, origin

if TYPE_CHECKING:
    from gin_agents.models.config import NetworkConfig

Maker = TypeVar("Maker", bound=Callable[..., nn.Module])
NETWORKS = Registry[Callable[..., nn.Module]]("network")
_KNOCK_RELUCTANCE = 3.0  # knocking at once is a trap that PPO is slow to leave, so it starts out unlikely


def register_network(name: str) -> Callable[[Maker], Maker]:
    """Register a torch module as `network.kind = name`.

    It is made as `Module(encoding, **options)`, and maps observations to (scores (batch, 107), values (batch,)).
    """

    def register(maker: Maker) -> Maker:
        NETWORKS.add(name, maker, origin(maker), built_in=maker in (CandidateNetwork, PlainNetwork))
        return maker

    return register


register_network("candidate")(CandidateNetwork)
register_network("mlp")(PlainNetwork)


def build_network(encoding: Encoding, config: "NetworkConfig", seed: int = 0) -> nn.Module:
    """With weights that follow from the seed. No global generator is left changed."""
    sizes = {} if config.kind in NETWORKS.plugins else {"width": config.width, "depth": config.depth}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        try:
            return NETWORKS.find(config.kind)(encoding, **sizes | config.options)
        except (MemoryError, torch.OutOfMemoryError):
            raise
        except Exception as error:
            raise NETWORKS.blame(config.kind, error) from error


def typical_views(
    rule_sets: Sequence[Rules], tables: int = 128, steps: int = 100, player: str = "greedy"
) -> np.ndarray:
    """What a baseline sees in matches against `greedy`."""
    simulator, seen = Simulator(tables, rule_sets, "match", seed=0, deals="training"), []
    simulator.autoplay("greedy", 1)
    for _ in range(steps):
        while (done := simulator.done).any():
            simulator.reset(done)
        seen.append(simulator.views()[0])
        simulator.step(BaselinePlayer(player).act(simulator))
    return np.concatenate(seen, dtype=seen[0].dtype)


def prepare(network: nn.Module, encoding: Encoding, rule_sets: Sequence[Rules], for_policy: bool) -> None:
    """Ready a built-in network's random weights for learning. A plug-in starts as its author made it."""
    if isinstance(network, Network):
        network.calibrate(torch.from_numpy(encoding.encode(typical_views(rule_sets))).to(network.critic_head.weight))
        if for_policy:
            network.lower_knock_scores(_KNOCK_RELUCTANCE)


def check_network(encoding: Encoding, config: "NetworkConfig") -> None:
    """Try a plug-in on real positions, so that its mistakes show before any work."""
    network, observations = (
        build_network(encoding, config),
        torch.from_numpy(encoding.encode(typical_views([Rules()], 5, 7))),
    )
    if not isinstance(network, nn.Module) or not any(True for _ in network.parameters()):
        raise NETWORKS.blame(config.kind, "must be a torch.nn.Module with parameters")
    try:
        with torch.no_grad(), evaluating(network):
            output: Any = network(observations)
    except Exception as error:
        raise NETWORKS.blame(config.kind, error) from error
    if (
        not isinstance(output, tuple | list)
        or len(output) < 2
        or not all(isinstance(each, Tensor) for each in output[:2])
    ):
        raise NETWORKS.blame(config.kind, f"must return (scores, values), not {brief(type(output).__name__)}")
    rows = len(observations)
    for what, found, shape in zip(("scores", "values"), output, ((rows, len(MOVES)), (rows,)), strict=False):
        if found.shape != shape:
            raise NETWORKS.blame(config.kind, f"gave {what} of shape {tuple(found.shape)}, not {shape}")
        if not found.isfinite().all():
            raise NETWORKS.blame(config.kind, f"gave {what} that are NaN or infinite")
