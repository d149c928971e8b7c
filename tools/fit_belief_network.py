"""Fit the belief network of the `insight` encoding to games among some players.

python -m tools.fit_belief_network OUT.bin PLAYER...

The weights in use came from configs/champion-base.onnx and expert, each named twice, greedy and gin-hunter.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits, linear, pad, relu

from gin_agents import load_player
from gin_agents.models.compute import keep_freed_memory
from gin_env import Simulator
from gin_env.beliefs import network
from gin_env.beliefs.evidence import EVIDENCE, gather_evidence
from gin_env.beliefs.network import CARD_GUESSES, DEADWOOD_STEPS, ROUNDS, TABLE_GUESSES, WEIGHTS, WIDTH
from gin_env.engine.bits import DECK, bit_of, count, lowest_place
from gin_env.engine.jit import kernel
from gin_env.engine.melds import best_melds, least_cost, least_cost_after_discard, meld_partners, open_layoffs
from gin_env.engine.state import KNOCK, OPPONENT, STOCK
from gin_env.engine.view import unseen_cards
from gin_env.game.cards import from_flags

MOVES, BATCH, UPDATES = 600, 256, 8000
PLACES = [place for place in range(64) if DECK >> place & 1]
COUNTED_BELIEF = 9  # the evidence that is `count_belief`'s estimate
EXAMPLE = np.dtype([("theirs", "i8"), ("next_discard", "i8")])


def watch(names: list[str], moves: int, seed: int, tables: int = 4096) -> tuple[np.ndarray, np.ndarray]:
    """(the mover's views, what the other seat held and discarded next), with every pair of players meeting."""
    players = {name: load_player(name) for name in names}
    rows, simulator = (
        np.arange(tables),
        Simulator(tables, ("oklahoma", "standard", "club"), seed=seed, deals="training"),
    )
    seated = np.random.default_rng(seed).choice(names, (tables, 2))
    seen, examples, played = [], np.zeros((moves, tables), EXAMPLE), []
    for move in range(moves):
        mover, actions = simulator.to_move, np.empty(tables, np.int64)
        examples["theirs"][move] = from_flags(simulator.hands[rows, 1 - mover])
        for name, player in players.items():
            turn = seated[rows, mover] == name
            actions[turn] = player.act(simulator, turn)
        seen.append(simulator.views()[0])
        simulator.step(actions)
        played.append((mover, actions, simulator.done))
        simulator.next_hand()
    coming, bits = np.zeros((tables, 2), np.int64), np.array([bit_of(card) for card in range(KNOCK)] + [0] * 55)
    for move, (mover, actions, done) in reversed([*enumerate(played)]):
        coming[done] = 0
        examples["next_discard"][move] = coming[rows, 1 - mover]
        coming[rows, mover] = np.where(actions < STOCK, bits[actions], coming[rows, mover])
    return np.concatenate(seen[:-4], dtype=seen[0].dtype), examples[:-4].ravel()


@kernel
def _describe(
    views: np.ndarray, examples: np.ndarray, evidence: np.ndarray, cards: np.ndarray, table: np.ndarray
) -> None:
    """`cards[row, 0]` has each guess's true cards, and `cards[row, 1]` the cards that it is asked about."""
    for row in range(len(views)):
        view, theirs = views[row], examples[row].theirs
        gather_evidence(view, evidence[row])
        sets, runs = best_melds(theirs)
        cost, wanted, finishing, rest = least_cost(theirs), 0, 0, meld_partners(theirs)
        while rest:
            bit = 1 << lowest_place(rest)
            rest ^= bit
            after = least_cost_after_discard(theirs | bit)
            wanted |= bit * (after & 15 < cost & 15)
            finishing |= bit * (after == 0)
        unseen = unseen_cards(view)
        possible, lacked = unseen | view.known[OPPONENT], DECK & ~theirs
        truths = (theirs, theirs ^ sets ^ runs, examples[row].next_discard, wanted, finishing, open_layoffs(sets, runs))
        asked = (unseen, possible, possible, lacked, lacked, lacked)
        for guess in range(CARD_GUESSES):
            cards[row, 0, guess], cards[row, 1, guess] = truths[guess], asked[guess]
        for at, step in enumerate(DEADWOOD_STEPS):
            table[row, at] = cost >> 4 <= step
        table[row, -3], table[row, -2] = min((cost >> 4) / 60, 1), (cost & 15) / 10
        table[row, -1] = min(count(finishing & (unseen | view.hand)) / 5, 1)


def lesson(views: np.ndarray, examples: np.ndarray) -> tuple[Tensor, ...]:
    """(card evidence, table evidence, card truths, cards asked about, table truths). Cards are (4, 13, batch, ...)."""
    evidence, cards = np.zeros(len(views), EVIDENCE), np.empty((len(views), 2, CARD_GUESSES), np.int64)
    table = np.empty((len(views), len(TABLE_GUESSES)), np.float32)
    _describe(views, examples, evidence, cards, table)
    flags = np.unpackbits(cards[..., None].view(np.uint8), axis=-1, bitorder="little")
    by_card = [
        torch.from_numpy(each).permute(2, 0, 1)[PLACES].unflatten(0, (4, 13)).float().contiguous()
        for each in (evidence["cards"].copy(), flags[:, 0], flags[:, 1])
    ]
    return by_card[0], torch.from_numpy(evidence["table"].copy()), by_card[1], by_card[2], torch.from_numpy(table)


class BeliefNetwork(nn.Module):
    """`gin_env.beliefs.network` in torch, giving logits."""

    def __init__(self) -> None:
        super().__init__()
        shapes = {name: WEIGHTS[name].shape for name in WEIGHTS.names or ()}
        self.weights = nn.ParameterDict({name: nn.Parameter(0.08 * torch.randn(each)) for name, each in shapes.items()})

    def forward(self, cards: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
        weights = self.weights

        def hear_table(pooled: Tensor, at: int, from_table: Tensor) -> Tensor:
            table_state = relu(pad(torch.cat([table, pooled / 13], 1), (0, 1), value=1) @ weights["to_table"][at])
            return pad(table_state, (0, 1), value=1) @ from_table

        bias = hear_table(torch.zeros(len(table), WIDTH), 0, weights["from_table"][0])
        state = relu(linear(cards, weights["from_evidence"]) + bias)
        for at in range(ROUNDS):
            ranks, padded = state.sum(0), pad(state, (0, 0, 0, 0, 2, 2))
            heard = torch.cat([state, padded[:, 1:-3] + padded[:, 3:-1], padded[:, :-4] + padded[:, 4:]], -1)
            bias = hear_table(ranks.sum(0), at + 1, weights["from_table"][at + 1])
            bias = bias + linear(ranks / 2, weights["from_rank"][at])
            state = state + relu(linear(heard, weights["from_neighbours"][at]) + bias)
        last, guesses = hear_table(state.sum((0, 1)), ROUNDS + 1, weights["table_head"]), len(TABLE_GUESSES)
        return linear(state, weights["card_head"]) + last[:, guesses : guesses + CARD_GUESSES], last[:, :guesses]

    def packed(self) -> np.ndarray:
        packed = np.zeros(1, WEIGHTS)
        for name, value in self.weights.items():
            packed[name] = value.detach().numpy()
        return packed


def losses(model: BeliefNetwork, views: np.ndarray, examples: np.ndarray) -> tuple[Tensor, Tensor]:
    """Log losses: for each guess about cards, and about the table."""
    cards, table, truths, asked, table_truths = lesson(views, examples)
    guesses, table_guesses = model(cards, table)
    by_card = binary_cross_entropy_with_logits(guesses, truths, asked, reduction="none").flatten(0, 2).sum(0)
    return by_card / asked.flatten(0, 2).sum(0), binary_cross_entropy_with_logits(table_guesses, table_truths)


def fit(views: np.ndarray, examples: np.ndarray) -> BeliefNetwork:
    torch.manual_seed(0)
    model, random = BeliefNetwork(), np.random.default_rng(0)
    optimiser = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, UPDATES, pct_start=0.05, cycle_momentum=False)
    for _ in range(UPDATES):
        rows = random.integers(len(views), size=BATCH)
        by_card, by_table = losses(model, views[rows], examples[rows])
        optimiser.zero_grad()
        (by_card.sum() + by_table).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return model


@torch.no_grad()
def holding_losses(model: BeliefNetwork, views: np.ndarray, examples: np.ndarray) -> dict[str, float]:
    """The log loss of three ways to guess which unseen cards the opponent holds."""
    cards, _, truths, asked, _ = lesson(views, examples)
    unseen, held = asked[..., network.HOLDS], truths[..., network.HOLDS]
    even = ((held * unseen).sum((0, 1)) / unseen.sum((0, 1))).expand_as(held)
    guesses = {"an even guess": even, "rules of thumb": cards[..., COUNTED_BELIEF]}
    totals = {name: binary_cross_entropy(each, held, unseen, reduction="sum") for name, each in guesses.items()}
    means = {name: float(total / unseen.sum()) for name, total in totals.items()}
    return means | {"the network": float(losses(model, views, examples)[0][network.HOLDS])}


def main() -> None:
    out, *names = sys.argv[1:]
    torch.set_num_threads(1)
    keep_freed_memory()
    model = fit(*watch(names, MOVES, seed=1))
    Path(out).write_bytes(model.packed().tobytes())
    for name, loss in holding_losses(model, *(each[::17] for each in watch(names, 200, seed=2))).items():
        print(f"Log loss on other deals, {name}: {loss:.3f}")


if __name__ == "__main__":
    main()
