"""This module holds the built-in networks. PPO reads their action scores as logits, and DQN as advantages."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, relu

from gin_env import MOVES
from gin_env.observations import Encoding
from gin_env.observations.critic import CRITIC

KNOCK = MOVES.index("knock AS")
STOCK = MOVES.index("stock")
ACTIONS = len(MOVES)
AUXILIARY_TARGETS = CRITIC.blocks["hidden"].shape[0]
_KNOCK_RELUCTANCE = 3.0  # knocking at once is a trap that PPO is slow to leave, so it starts out unlikely
_MIN_DEVIATION = 0.15  # so that a rare or constant input is not blown up


class NetworkOutput(NamedTuple):
    """This is what a network's `forward` gives. A plain tuple of the first two, three or four will do."""

    scores: Tensor  # (batch, 107), unmasked
    value: Tensor  # (batch,)
    summary: Tensor | None = None  # (batch, any size): the features that the hidden critic builds on
    predictions: Tensor | None = None  # (batch, 24): guesses at the hidden features, as logits


class InputLayer(nn.Linear):
    """This is a linear layer over standardised inputs.

    The shift and scale are folded into the weights, so they are free.
    """

    mean: Tensor
    spread: Tensor  # the standard deviation, under the name that stored weights have for it

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))

    def calibrate(self, inputs: Tensor) -> None:
        self.mean.copy_(inputs.flatten(0, -2).mean(0))
        self.spread.copy_(inputs.flatten(0, -2).std(0).clamp(min=_MIN_DEVIATION))

    def forward(self, inputs: Tensor, extra: Tensor | None = None) -> Tensor:
        """With `extra`, the inputs are (slot, batch, features), and it is added to the outputs of every slot."""
        weight = self.weight / self.spread
        bias = torch.addmv(self.bias, weight, self.mean, alpha=-1)
        if extra is None:
            return linear(inputs, weight, bias)
        # A product for each slot reads the inputs where they lie. `linear` would copy them first.
        outputs = torch.bmm(inputs, weight.T.expand(len(inputs), -1, -1))
        return outputs.add_((extra + bias).to(outputs.dtype))


class HiddenCritic(nn.Module):
    """It corrects a network's value by what the seat cannot see. Nothing else may be shown hidden features."""

    def __init__(self, summary_size: int, width: int) -> None:
        super().__init__()
        self.critic_input = nn.Linear(summary_size + AUXILIARY_TARGETS, width)
        self.critic_head = nn.Linear(width, 1)

    def hidden_value(self, output: NetworkOutput, hidden: Tensor) -> Tensor:
        assert output.summary is not None
        auxiliary = (4 * hidden[:, :AUXILIARY_TARGETS] - 1).to(output.summary.dtype)
        correction = self.critic_head(self.critic_input(torch.cat([output.summary, auxiliary], 1)).relu_())
        return output.value + correction.float()[:, 0]


class Network(HiddenCritic):
    """This is what the built-in networks share. They keep their critic among their own weights."""

    def __init__(self, encoding: Encoding, width: int) -> None:
        super().__init__(2 * width, width)
        self.encoding = encoding

    def prepare_to_learn(self, observations: Tensor, for_policy: bool) -> None:
        """Fix the input layers' shift and scale from typical observations."""
        layers = [layer for layer in self.modules() if isinstance(layer, InputLayer)]
        hooks = [layer.register_forward_pre_hook(lambda layer, inputs: layer.calibrate(inputs[0])) for layer in layers]
        with torch.no_grad():
            self(observations)
        for hook in hooks:
            hook.remove()
        if for_policy:
            self.lower_knock_scores(_KNOCK_RELUCTANCE)

    def lower_knock_scores(self, amount: float) -> None:
        raise NotImplementedError

    def scale_scores(self, factor: float) -> None:
        """Multiply every action's score, and leave the value and the predictions as they are."""
        raise NotImplementedError


class CandidateNetwork(Network):
    """It scores the eleven candidate discards with shared weights, each in the light of a summary of them all.

    counters, best candidate, last candidate ─ context ─┬───────── summary ─┬─ value, hidden features
    each candidate ──────────────────────────────── + ─┴─ (mean) ┘      + ─┴─ discard, knock, draw, feeds
    """

    def __init__(self, encoding: Encoding, width: int, depth: int) -> None:
        super().__init__(encoding, width)
        block = encoding.blocks["candidates"]
        self.slots, self.features = block.shape
        self.merit = block.features.index("extra_expected_deadwood")
        self.shared = slice(encoding.slices["counters"].start, encoding.slices["summary"].stop)
        self.context = InputLayer(self.shared.stop - self.shared.start + 2 * self.features, 2 * width)
        self.embed = InputLayer(self.features, width)
        self.context_to_slots = nn.Linear(2 * width, width)
        self.summarise = nn.Linear(3 * width, 2 * width)
        self.summary_to_slots = nn.Linear(2 * width, width)
        self.refine = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(depth))
        self.deliberate = nn.Linear(2 * width, 2 * width)
        self.slot_head = _quiet(nn.Linear(width, 4))  # discard, knock, draw, feeds
        self.table_head = _quiet(nn.Linear(2 * width, 4 + AUXILIARY_TARGETS))  # value, knock, stock, pass, targets

    def forward(self, observations: Tensor) -> NetworkOutput:
        candidates = observations[:, : self.slots * self.features].unflatten(1, (self.slots, self.features))
        rows = torch.arange(observations.shape[0], device=observations.device)
        best = candidates[rows, candidates[:, :, self.merit].argmin(1)]
        context = self.context(torch.cat([observations[:, self.shared], best, candidates[:, -1]], 1)).relu_()
        # Slot first, (11, batch, width): sums and broadcasts over the slots then run along contiguous memory.
        slots = self.embed(candidates.transpose(0, 1), self.context_to_slots(context)).relu_()
        summary = self.summarise(torch.cat([context, slots.sum(0).mul_(1 / self.slots)], 1)).relu_()
        for depth, layer in enumerate(self.refine):
            slots = layer(slots).add_(slots if depth else self.summary_to_slots(summary)).relu_()
        summary = self.deliberate(summary).relu_()
        discard, knock, draw, feeds = self.slot_head(slots).float().permute(2, 1, 0).unbind(0)
        value, table, auxiliary = self.table_head(summary).float().split([1, 3, AUXILIARY_TARGETS], 1)

        cards = (observations[:, self.encoding.slices["cards"]] * 51 + 0.5).long()
        by_card = torch.cat([cards, cards + KNOCK], 1)
        scores = torch.cat([discard, knock + table[:, :1]], 1)
        scores = scores.new_zeros(observations.shape[0], STOCK).scatter(1, by_card, scores)
        take = draw[:, :-1].amax(1, keepdim=True)
        stand = draw[:, -1:]
        scores = torch.cat([scores, stand + table[:, 1:2], take, stand + table[:, 2:]], 1)
        return NetworkOutput(scores, value[:, 0], summary, torch.cat([auxiliary, feeds], 1))

    def input_names(self) -> dict[str, list[str]]:
        """Return what each column of each input layer reads."""
        blocks = self.encoding.blocks
        slot = blocks["candidates"].features
        shared = blocks["counters"].features + blocks["summary"].features
        return {"embed": [*slot], "context": [*shared, *(f"{at} {name}" for at in ("best", "last") for name in slot)]}

    def inherit(self, parent: "CandidateNetwork") -> None:
        """Take the weights of a network that reads some of this one's features. The rest start with no effect."""
        mine = self.input_names()
        theirs = parent.input_names()
        state = self.state_dict()
        for key, value in parent.state_dict().items():
            if value.shape == state[key].shape:
                state[key].copy_(value)
                continue
            layer, _, part = key.partition(".")
            if part == "weight":
                state[key].zero_()
            state[key][..., [mine[layer].index(name) for name in theirs[layer]]] = value.to(state[key])

    def lower_knock_scores(self, amount: float) -> None:
        self.table_head.bias.data[1] -= amount

    def scale_scores(self, factor: float) -> None:
        _scale_outputs(self.slot_head, slice(0, 3), factor)  # discard, knock, draw
        _scale_outputs(self.table_head, slice(1, 4), factor)  # knock, stock, pass


class PlainNetwork(Network):
    """This is a multilayer perceptron on the flat observation: `depth + 1` layers of `4 * width`, then the summary."""

    def __init__(self, encoding: Encoding, width: int, depth: int) -> None:
        super().__init__(encoding, width)
        wide = 4 * width
        inner = [nn.Linear(wide, wide) for _ in range(depth)]
        self.layers = nn.ModuleList([InputLayer(encoding.size, wide), *inner, nn.Linear(wide, 2 * width)])
        self.head = _quiet(nn.Linear(2 * width, ACTIONS + 1 + CRITIC.size))

    def forward(self, observations: Tensor) -> NetworkOutput:
        summary = observations
        for layer in self.layers:
            summary = relu(layer(summary))
        scores, value, predictions = self.head(summary).float().split([ACTIONS, 1, CRITIC.size], 1)
        return NetworkOutput(scores, value[:, 0], summary, predictions)

    def lower_knock_scores(self, amount: float) -> None:
        self.head.bias.data[KNOCK:STOCK] -= amount

    def scale_scores(self, factor: float) -> None:
        _scale_outputs(self.head, slice(0, ACTIONS), factor)


def _scale_outputs(head: nn.Linear, outputs: slice, factor: float) -> None:
    head.weight.data[outputs] *= factor
    head.bias.data[outputs] *= factor


def _quiet(head: nn.Linear) -> nn.Linear:
    """Start an output layer near 0, so that the first policy is near uniform."""
    head.weight.data *= 0.1
    head.bias.data.zero_()
    return head
