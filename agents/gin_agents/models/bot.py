"""A bot is a network as it plays and is exported."""

import torch
from torch import Tensor, nn

from gin_agents.models.networks import NetworkOutput
from gin_agents.players.constants import ILLEGAL_SCORE, POINTS_PER_UNIT
from gin_env.observations import Encoding


def run_network(network: nn.Module, observations: Tensor) -> NetworkOutput:
    output = network(observations)
    if type(output) is NetworkOutput and output.scores.dtype == output.value.dtype == torch.float32:
        return output
    return NetworkOutput(output[0].float(), output[1].float(), *output[2:4])


def masked(scores: Tensor, masks: Tensor) -> Tensor:
    return torch.where(masks, scores, ILLEGAL_SCORE)


def q_values(output: NetworkOutput, masks: Tensor) -> Tensor:
    """The network is duelling: a Q-value is the value, plus the advantage over the best *legal* action.

    Illegal actions get ILLEGAL_SCORE.
    """
    advantages = masked(output.scores, masks)
    return masked(advantages + (output.value[:, None] - advantages.amax(1, keepdim=True)), masks)


class Bot(nn.Module):
    """A bot maps (observations, masks) to (masked scores, value in points)."""

    def __init__(self, network: nn.Module, encoding: Encoding, gives_q_values: bool) -> None:
        super().__init__()
        self.network = network
        self.encoding = encoding
        self.gives_q_values = gives_q_values

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        output = run_network(self.network, observations)
        scores = q_values(output, masks) if self.gives_q_values else masked(output.scores, masks)
        return scores, output.value * POINTS_PER_UNIT
