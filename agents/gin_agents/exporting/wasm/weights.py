"""Pack a built-in network's weights, in the order in which `network.py` reads them."""

import numpy as np
import torch
from torch import nn

from gin_agents.exporting.wasm.network import CANDIDATE, MLP, SHAPE
from gin_agents.models.networks import ACTIONS, CandidateNetwork, InputLayer, PlainNetwork
from gin_env.kernels import BLOCK


@torch.no_grad()
def _packed(layer: nn.Module, outputs: int | None = None) -> np.ndarray:
    """Return, for each block of the first `outputs`, the matrix as (inputs, block) and then the biases."""
    assert isinstance(layer, nn.Linear)
    weight = layer.weight.data
    bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias.data
    if isinstance(layer, InputLayer):
        weight = weight / layer.spread
        bias = bias - (weight * layer.mean).sum(1)
    rows = torch.cat([weight, bias[:, None]], 1)[:outputs].numpy()
    return np.pad(rows, ((0, -len(rows) % BLOCK), (0, 0))).reshape(-1, BLOCK, rows.shape[1]).transpose(0, 2, 1).ravel()


def pack_network(network: CandidateNetwork | PlainNetwork) -> tuple[np.ndarray, bytes]:
    """Return (its SHAPE, its weights)."""
    encoding = network.encoding
    width = network.critic_head.in_features
    if isinstance(network, CandidateNetwork):
        shape = (
            CANDIDATE,
            width,
            len(network.refine),
            encoding.size,
            network.features,
            network.merit,
            encoding.slices["cards"].start,
        )
        before = (network.context, network.context_to_slots, network.embed, network.summarise, network.summary_to_slots)
        layers = [*map(_packed, (*before, *network.refine, network.deliberate))]
        layers += [_packed(network.table_head, 4), _packed(network.slot_head, 3)]
    else:
        shape = (MLP, width, len(network.layers) - 2, encoding.size, 0, 0, 0)
        layers = [*map(_packed, network.layers), _packed(network.head, ACTIONS + 1)]
    return np.array(shape, SHAPE), np.concatenate(layers).astype("<f4").tobytes()
