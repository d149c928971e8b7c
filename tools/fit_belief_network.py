"""Fit the large belief network to games among some players.

python -m tools.fit_belief_network OUT.bin PLAYER...

A player named twice plays twice as often. docs/environment.md says whose games the weights in use came from.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits, linear, pad, relu

from gin_agents import load_player
from gin_agents.models.compute import Compute, keep_freed_memory
from gin_agents.parallel.group import ALONE
from gin_agents.training.optimizers import Optimizer
from gin_env import Simulator
from gin_env.beliefs import network
from gin_env.beliefs.evidence import EVIDENCE, gather_evidence, gather_order
from gin_env.beliefs.network import DEADWOOD_STEPS, LARGE, LOOSE_STEPS, Architecture
from gin_env.compiler.features import put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import DECK, bit_of, count
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.melds import best_melds, least_cost, least_cost_after_discard, meld_partners, open_layoffs
from gin_env.engine.state import KNOCK, OPPONENT, STOCK
from gin_env.positions.cards import from_flags

MOVES = 1200
BATCH = 256
UPDATES = 26_000
LEARNING_RATE = 0.004
SOON = 3
COUNTED_BELIEF = 9  # the evidence that is `count_belief`'s estimate
EXAMPLE = np.dtype([("theirs", "i8"), ("next_discards", "i8", (SOON,))])


def watch(names: list[str], moves: int, seed: int, tables: int = 4096) -> tuple[np.ndarray, np.ndarray]:
    """Return (the mover's views, what the other seat held and discarded next), with every pair of players meeting."""
    players = {name: load_player(name) for name in names}
    rows = np.arange(tables)
    simulator = Simulator(tables, ("oklahoma", "standard", "club"), seed=seed, deals="training")
    seated = np.random.default_rng(seed).choice(names, (tables, 2))
    seen = []
    examples = np.zeros((moves, tables), EXAMPLE)
    played = []
    for move in range(moves):
        mover = simulator.to_move
        actions = np.empty(tables, np.int64)
        examples["theirs"][move] = from_flags(simulator.hands[rows, 1 - mover])
        for name, player in players.items():
            turn = seated[rows, mover] == name
            actions[turn] = player.act(simulator, turn)
        seen.append(simulator.views()[0])
        simulator.step(actions)
        played.append((mover, actions, simulator.done))
        simulator.next_hand()
    coming = np.zeros((tables, 2, SOON), np.int64)
    bits = np.array([bit_of(card) for card in range(KNOCK)] + [0] * 55)
    for move, (mover, actions, done) in reversed([*enumerate(played)]):
        coming[done] = 0
        examples["next_discards"][move] = coming[rows, 1 - mover]
        threw = rows[actions < STOCK], mover[actions < STOCK]
        coming[threw] = np.column_stack([bits[actions[actions < STOCK]], coming[threw][:, :-1]])
    return np.concatenate(seen[: -4 * SOON], dtype=seen[0].dtype), examples[: -4 * SOON].ravel()


@kernel
def _describe(
    views: np.ndarray, examples: np.ndarray, evidence: np.ndarray, cards: np.ndarray, table: np.ndarray
) -> None:
    """`cards[row, 0]` has each guess's true cards, and `cards[row, 1]` the cards that it is asked about."""
    for row in range(len(views)):
        view = views[row]
        theirs = examples[row].theirs
        gather_evidence(view, evidence[row])
        gather_order(view, evidence[row])
        sets, runs = best_melds(theirs)
        cost = least_cost(theirs)
        wanted = 0
        melding = 0
        knocking = 0
        finishing = 0
        rest = DECK & ~theirs
        while rest:
            bit = rest & -rest
            rest ^= bit
            after = least_cost_after_discard(theirs | bit)
            partner = meld_partners(theirs) & bit
            wanted |= partner * (after & 15 < cost & 15)
            melding |= partner * ((after & 15) + 1 < cost & 15)
            finishing |= partner * (after == 0)
            knocking |= bit * (after >> 4 <= view.limit)
        unseen = unseen_cards(view)
        (first, second, third) = examples[row].next_discards
        possible = unseen | view.known[OPPONENT]
        lacked = DECK & ~theirs
        drawable = unseen | view.hand
        truths = (
            *(theirs, theirs ^ sets ^ runs, first, wanted, finishing, open_layoffs(sets, runs)),
            *(first | second | third, melding, knocking),
        )
        asked = (unseen, possible, possible, lacked, lacked, lacked, possible, lacked, lacked)
        for guess in range(len(truths)):
            cards[row, 0, guess] = truths[guess]
            cards[row, 1, guess] = asked[guess]
        for at, step in enumerate(DEADWOOD_STEPS):
            table[row, at] = cost >> 4 <= step
        put(table[row], 5, (min((cost >> 4) / 60, 1), (cost & 15) / 10, min(count(finishing & drawable) / 5, 1)))
        for at, step in enumerate(LOOSE_STEPS):
            table[row, 8 + at] = cost & 15 <= step
        put(table[row], 11, (cost >> 4 <= view.limit, min(count(knocking & drawable) / 12, 1)))


class Batch(NamedTuple):
    """Whatever is by card has the shape (13, 4, batch, ...)."""

    cards: Tensor  # the evidence
    table: Tensor
    truths: Tensor
    asked: Tensor  # the cards that each guess is about
    table_truths: Tensor


def inputs_and_targets(views: np.ndarray, examples: np.ndarray) -> Batch:
    evidence = np.zeros(len(views), EVIDENCE)
    cards = np.empty((len(views), 2, LARGE.card_guesses), np.int64)
    table = np.empty((len(views), LARGE.table_guesses), np.float32)
    _describe(views, examples, evidence, cards, table)
    flags = np.unpackbits(cards[..., None].view(np.uint8), axis=-1, bitorder="little")
    by_card = [
        torch.from_numpy(each).unflatten(2, (4, 16))[..., :13].permute(3, 2, 0, 1).contiguous().float()
        for each in (evidence["cards"], flags[:, 0], flags[:, 1])
    ]
    table_evidence = torch.from_numpy(evidence["table"].copy())
    return Batch(by_card[0], table_evidence, by_card[1], by_card[2], torch.from_numpy(table))


class BeliefNetwork(nn.Module):
    """This is `gin_env.beliefs.network` in torch, giving logits. Each field of the weights is a list of matrices."""

    def __init__(self, architecture: Architecture, weights: np.ndarray) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = nn.ModuleDict()
        for name in weights.dtype.names or ():
            self.weights[name] = nn.ParameterList(
                map(torch.tensor, weights[name].reshape(-1, *weights[name].shape[-2:]))
            )

    def forward(self, cards: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        architecture = self.architecture
        weights = {name: [*each.parameters()] for name, each in self.weights.items()}
        cards = cards[..., : architecture.card_evidence]
        table = table[:, : architecture.table_evidence]

        def pool(pooled: Tensor, at: int, from_table: Tensor) -> Tensor:
            table_state = relu(pad(torch.cat([table, pooled / 13], 1), (0, 1), value=1) @ weights["to_table"][at])
            return pad(table_state, (0, 1), value=1) @ from_table

        bias = pool(torch.zeros(len(table), architecture.width), 0, weights["from_table"][0])
        state = relu(linear(cards, weights["from_evidence"][0]) + bias)
        for at in range(architecture.rounds):
            ranks = state.sum(1)
            padded = pad(state, (0, 0, 0, 0, 0, 0, 2, 2))
            inputs = torch.cat([state, padded[1:-3] + padded[3:-1], padded[:-4] + padded[4:]], -1)
            bias = pool(ranks.sum(0), at + 1, weights["from_table"][at + 1])
            bias = bias + linear(ranks / 2, weights["from_rank"][at])
            state = state + relu(linear(inputs, weights["from_neighbours"][at]) + bias[:, None])
        last = pool(state.sum((0, 1)), architecture.rounds + 1, weights["table_head"][0])
        guesses = last[:, : architecture.table_guesses]
        biases = last[:, architecture.table_guesses :][:, : architecture.card_guesses]
        return linear(state, weights["card_head"][0]) + biases, guesses

    def packed(self) -> bytes:
        return nn.utils.parameters_to_vector(self.parameters()).detach().numpy().astype("<f4").tobytes()


def loss_of(model: BeliefNetwork, batch: Batch) -> Tensor:
    """Return the sum of the log losses of the guesses about cards, and twice the mean of those about the table."""
    cards, table, truths, asked, table_truths = batch
    with Compute.choose("cpu", "auto").autocast():
        guesses, table_guesses = (each.float() for each in model(cards, table))
    by_card = binary_cross_entropy_with_logits(guesses, truths, asked, reduction="none").sum((0, 1, 2))
    return (by_card / asked.sum((0, 1, 2))).sum() + 2 * binary_cross_entropy_with_logits(table_guesses, table_truths)


def fit(architecture: Architecture, next_batch: Callable[[], Batch], updates: int) -> BeliefNetwork:
    layout = architecture.file_type
    first_weights = np.random.default_rng(0).normal(0, 0.05, layout.itemsize // 4)
    model = BeliefNetwork(architecture, first_weights.astype("<f4").view(layout))
    optimizer = Optimizer(dict(model.named_parameters()), "soap", ALONE)
    for update in range(updates):
        gradient = optimizer.gradient_of(loss_of(model, next_batch()))
        optimizer.step(gradient, LEARNING_RATE * min((update + 1) / 200, 1 - update / updates))
    return model


@torch.no_grad()
def holding_losses(model: BeliefNetwork, views: np.ndarray, examples: np.ndarray) -> dict[str, float]:
    """Return the log loss of three ways to guess which unseen cards the opponent holds."""
    cards, table, truths, asked, _ = inputs_and_targets(views, examples)
    unseen = asked[..., network.HOLDS]
    held = truths[..., network.HOLDS]
    even = ((held * unseen).sum((0, 1)) / unseen.sum((0, 1))).expand_as(held)
    guesses = {"an even guess": even, "rules of thumb": cards[..., COUNTED_BELIEF]}
    guesses["the network"] = model(cards, table)[0][..., network.HOLDS].sigmoid()
    totals = {name: binary_cross_entropy(each, held, unseen, reduction="sum") for name, each in guesses.items()}
    return {name: float(total / unseen.sum()) for name, total in totals.items()}


def main() -> None:
    out, *names = sys.argv[1:]
    torch.set_num_threads(1)
    keep_freed_memory()
    random = np.random.default_rng(0)
    views, examples = watch(names, MOVES, seed=1)

    def next_batch() -> Batch:
        rows = random.integers(len(views), size=BATCH)
        return inputs_and_targets(views.take(rows), examples.take(rows))

    model = fit(LARGE, next_batch, UPDATES)
    Path(out).write_bytes(model.packed())
    for name, loss in holding_losses(model, *(each[::17] for each in watch(names, 200, seed=2))).items():
        print(f"Log loss on other deals, {name}: {loss:.3f}")


if __name__ == "__main__":
    main()
