"""Register networks, and build one from its name."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from gin_agents.models.config import BUILT_IN_NETWORKS, NetworkConfig
from gin_agents.models.networks import CandidateNetwork, Network, PlainNetwork
from gin_agents.players.baselines import BaselinePlayer
from gin_agents.players.constants import LOGITS_PER_Q_VALUE
from gin_agents.players.model import evaluating
from gin_env import Rules, Simulator
from gin_env.io.errors import InputError
from gin_env.io.registry import Registry, origin
from gin_env.observations import Encoding

Maker = TypeVar("Maker", bound=Callable[..., nn.Module])
NETWORKS = Registry[Callable[..., nn.Module]]("network", __name__)
_SIZED = "takes_width_and_depth"  # marks a maker, so that the mark travels to workers with it


def register_network(name: str, *, sized: bool = False) -> Callable[[Maker], Maker]:
    """Register a torch module as `network.kind = name`.

    It is made as `Module(encoding, **options)`, and maps observations to (scores (batch, 107), values (batch,)), or to
    a `NetworkOutput`. With `sized`, it is also given the config's `width` and `depth`.
    """

    def register(maker: Maker) -> Maker:
        if sized or hasattr(maker, _SIZED):  # a subclass must not inherit the mark
            setattr(maker, _SIZED, sized)
        NETWORKS.add(name, maker, origin(maker), built_in=name in BUILT_IN_NETWORKS and name not in NETWORKS)
        return maker

    return register


register_network("candidate", sized=True)(CandidateNetwork)
register_network("mlp", sized=True)(PlainNetwork)


def is_sized(kind: str) -> bool:
    return bool(getattr(NETWORKS.find(kind), _SIZED, False))


def build_network(encoding: Encoding, config: NetworkConfig, seed: int = 0) -> nn.Module:
    """Build a network, with weights that follow from the seed. No global generator is left changed."""
    sizes = {"width": config.width, "depth": config.depth} if is_sized(config.kind) else {}
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        try:
            network = NETWORKS.find(config.kind)(encoding, **sizes | config.options)
            if isinstance(network, nn.Module) and any(
                map(nn.parameter.is_lazy, (*network.parameters(), *network.buffers()))
            ):
                with torch.no_grad(), evaluating(network):  # a lazy layer has no weights before its first call
                    network(typical_observations(encoding))
        except (MemoryError, torch.OutOfMemoryError):
            raise
        except Exception as error:
            raise NETWORKS.blame(config.kind, error) from error
    return network


def typical_views(
    rule_sets: Sequence[Rules], tables: int = 128, steps: int = 100, player: str = "greedy"
) -> np.ndarray:
    """Return what a baseline sees in matches against `greedy`."""
    simulator = Simulator(tables, rule_sets, "match", seed=0, deals="training")
    seen = []
    simulator.autoplay("greedy", 1)
    for _ in range(steps):
        while (done := simulator.done).any():
            simulator.reset(done)
        seen.append(simulator.views()[0])
        simulator.step(BaselinePlayer(player).act(simulator))
    return np.concatenate(seen, dtype=seen[0].dtype)


def typical_observations(encoding: Encoding) -> Tensor:
    """Return a few observations, to try a network on."""
    return torch.from_numpy(encoding.of_views(typical_views([Rules()], 5, 7)))


def prepare(network: nn.Module, encoding: Encoding, rule_sets: Sequence[Rules], for_policy: bool) -> None:
    """Prepare random weights for learning, if the network has a way of its own."""
    if ready := getattr(network, "prepare_to_learn", None):
        ready(
            torch.from_numpy(encoding.of_views(typical_views(rule_sets))).to(next(network.parameters()).device),
            for_policy,
        )


def convert_scores(network: nn.Module, to_q_values: bool) -> None:
    """Convert a policy's logits to Q-values, or back. The best move stays the same.

    Read as logits, Q-values are so close together that the policy would play almost at random.
    """
    if not isinstance(network, Network):
        raise InputError(
            "a plug-in network's scores cannot be converted between DQN's Q-values and a policy. "
            "To learn from that bot, use algo distill with it as the teacher"
        )
    network.scale_scores(1 / LOGITS_PER_Q_VALUE if to_q_values else LOGITS_PER_Q_VALUE)
