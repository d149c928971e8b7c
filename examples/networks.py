"""These plug-ins are our `candidate` network from public names alone, and one that also reads the order of play.

okgin train --plugin examples/networks.py --set network.kind=my-candidate
okgin train --plugin examples/networks.py --set network.kind=recurrent --set observation=lookahead+history
"""

import torch
from torch import Tensor, nn

import gin_agents
import gin_env

KNOCK = gin_env.MOVES.index("knock AS")
STOCK = gin_env.MOVES.index("stock")


class Standardised(nn.Linear):
    """This is a linear layer over inputs that are shifted and scaled, by the first ones that it is shown."""

    shift: Tensor
    scale: Tensor
    measuring = False

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("shift", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))

    def forward(self, inputs: Tensor) -> Tensor:
        if self.measuring:
            self.shift.copy_(inputs.flatten(0, -2).mean(0))
            self.scale.copy_(1 / inputs.flatten(0, -2).std(0).clamp(min=0.15))
        weight = self.weight * self.scale
        return nn.functional.linear(inputs, weight, self.bias - (weight * self.shift).sum(1))


@gin_agents.register_network("my-candidate", sized=True)
class Candidate(nn.Module):
    """It scores the eleven candidate discards with shared weights, each in the light of a summary of them all."""

    def __init__(self, encoding: gin_env.Encoding, width: int, depth: int) -> None:
        super().__init__()
        blocks = encoding.blocks
        self.encoding = encoding
        features = blocks["candidates"].features
        self.merit = features.index("extra_expected_deadwood")
        self.context = Standardised(
            blocks["counters"].shape[0] + blocks["summary"].shape[0] + 2 * len(features), 2 * width
        )
        self.embed = Standardised(len(features), width)
        self.context_to_slots = nn.Linear(2 * width, width)
        self.summary_to_slots = nn.Linear(2 * width, width)
        self.summarise = nn.Linear(3 * width, 2 * width)
        self.deliberate = nn.Linear(2 * width, 2 * width)
        self.refine = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(depth))
        self.slot_head = nn.Linear(width, 4)
        self.table_head = nn.Linear(2 * width, 4 + 13)
        for head in (self.slot_head, self.table_head):  # so that the first policy is near uniform
            head.weight.data *= 0.1
            head.bias.data.zero_()

    def prepare_to_learn(self, observations: Tensor, for_policy: bool) -> None:
        """The trainer calls this once, on new weights."""
        self.context.measuring = self.embed.measuring = True
        with torch.no_grad():
            self(observations)
        self.context.measuring = self.embed.measuring = False
        if for_policy:
            self.table_head.bias.data[1] -= 3  # knocking at once is a trap

    def read_table(self, parts: dict[str, Tensor]) -> Tensor:
        candidates = parts["candidates"]
        rows = torch.arange(candidates.shape[0], device=candidates.device)
        best = candidates[rows, candidates[:, :, self.merit].argmin(1)]
        return self.context(torch.cat([parts["counters"], parts["summary"], best, candidates[:, -1]], 1))

    def forward(self, observations: Tensor) -> gin_agents.NetworkOutput:
        parts = self.encoding.split(observations)
        context = self.read_table(parts).relu()
        slots = (self.embed(parts["candidates"]) + self.context_to_slots(context)[:, None]).relu()
        summary = self.summarise(torch.cat([context, slots.mean(1)], 1)).relu()
        for depth, layer in enumerate(self.refine):
            slots = (layer(slots) + (slots if depth else self.summary_to_slots(summary)[:, None])).relu()
        summary = self.deliberate(summary).relu()
        discard, knock, draw, feeds = self.slot_head(slots).float().unbind(2)
        value, table, guesses = self.table_head(summary).float().split([1, 3, 13], 1)
        cards = (parts["cards"] * 51 + 0.5).long()
        by_card = torch.cat([discard, knock + table[:, :1]], 1)
        scores = by_card.new_zeros(observations.shape[0], STOCK).scatter(
            1, torch.cat([cards, cards + KNOCK], 1), by_card
        )
        take = draw[:, :-1].amax(1, keepdim=True)
        stand = draw[:, -1:]
        scores = torch.cat([scores, stand + table[:, 1:2], take, stand + table[:, 2:]], 1)
        return gin_agents.NetworkOutput(scores, value[:, 0], summary, torch.cat([guesses, feeds], 1))


@gin_agents.register_network("recurrent", sized=True)
class Recurrent(Candidate):
    """This is the same, with a GRU's reading of the latest moves added to its context."""

    def __init__(self, encoding: gin_env.Encoding, width: int, depth: int, latest: int = 16, size: int = 24) -> None:
        super().__init__(encoding, width, depth)
        self.latest = latest
        self.kinds = nn.Embedding(10, size)
        self.cards = nn.Embedding(53, size)
        self.gru = nn.GRU(size, size, batch_first=True)
        self.order_to_context = nn.Linear(size, 2 * width)

    def read_table(self, parts: dict[str, Tensor]) -> Tensor:
        kinds = (parts["moves"][..., 0] * 9 + 0.5).long()
        cards = (parts["moves"][..., 1] * 52 + 0.5).long()
        places = (kinds > 0).sum(1, keepdim=True) + torch.arange(-self.latest, 0, device=kinds.device)
        at = places.clamp(min=0)
        tokens = (self.kinds(kinds.gather(1, at)) + self.cards(cards.gather(1, at))) * (places >= 0)[..., None]
        return super().read_table(parts) + self.order_to_context(self.gru(tokens)[0][:, -1])
