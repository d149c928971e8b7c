"""Here is one plug-in of each kind.

okgin train --plugin examples/plugins.py --set network.kind=attention --set network.options.heads=2
okgin train --plugin examples/plugins.py --set observation=suits --set network.kind=mlp
okgin train --plugin examples/plugins.py --set objective=gin-lover
"""

import numba
import numpy as np
import torch
from torch import Tensor, nn

import gin_agents
import gin_env


@gin_agents.register_network("attention")
class Attention(nn.Module):
    """The eleven candidate cards and one token for the table attend to each other."""

    def __init__(self, encoding: gin_env.Encoding, width: int = 32, heads: int = 2) -> None:
        super().__init__()
        self.encoding = encoding
        self.card = nn.Linear(encoding.blocks["candidates"].shape[1], width)
        self.table = nn.Linear(encoding.blocks["counters"].shape[0] + encoding.blocks["summary"].shape[0], width)
        self.mix = nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0, batch_first=True)
        self.per_card = nn.Linear(width, 2)
        self.per_table = nn.Linear(2 * width, 4)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        parts = self.encoding.split(4 * observations - 1)
        table = self.table(torch.cat([parts["counters"], parts["summary"]], 1))
        tokens = self.mix(torch.cat([self.card(parts["candidates"]).relu(), table[:, None]], 1))
        cards = (self.encoding.split(observations)["cards"] * 51 + 0.5).long()
        by_card = self.per_card(tokens[:, :11]).transpose(1, 2).flatten(1)  # discards, then knocks
        scores = by_card.new_zeros(observations.shape[0], 104).scatter(1, torch.cat([cards, cards + 52], 1), by_card)
        draws_and_value = self.per_table(tokens[:, 10:].flatten(1))
        return torch.cat([scores, draws_and_value[:, :3]], 1), draws_and_value[:, 3]


@gin_env.register_encoding("simple")
def simple(position: gin_env.Position) -> list[float]:
    """This is a plain function of one position: the easiest kind to write, and the slowest."""
    hand = position.hand
    cards = [*(card in hand for card in gin_env.CARDS), *(card == position.top_discard for card in gin_env.CARDS)]
    return [*cards, gin_env.deadwood(hand) / 100, position.knock_limit / 10]


@gin_env.register_encoding("suits", base="planes")
@numba.njit
def suits(planes: np.ndarray) -> np.ndarray:
    """This is a compiled function of a batch. It adds to `planes` how many cards of each suit the hand has."""
    counts = planes[:, :52].copy().reshape(-1, 4, 13).sum(axis=2)
    return np.concatenate((planes, counts / np.float32(11)), axis=1)


@gin_agents.register_reward("gin-lover")
def gin_lover(hands: gin_agents.FinishedHands) -> np.ndarray:
    """Reward points, with a gin counted double."""
    return np.where(hands.ending == "gin", 2 * hands.points, hands.points)
