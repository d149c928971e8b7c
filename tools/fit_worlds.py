"""Fit the model of the opponent's whole hand, or report how well it is calibrated.

python -m tools.fit_worlds fit gin_env/beliefs/worlds.bin
python -m tools.fit_worlds check champion expert greedy

The fit raises the merit of each true hand, and lowers that of a hand which the sampler draws for the same position. It
comes to rest when the network cannot tell the two apart.
"""

import sys
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gin_agents import load_player
from gin_agents.estimates import mean_of
from gin_agents.models.compute import keep_freed_memory
from gin_agents.parallel.group import ALONE
from gin_agents.training.optimizers import Optimizer
from gin_env import Simulator
from gin_env.beliefs.merits import (
    FACTS,
    ROLES,
    WEIGHTS,
    WIDTH,
    WORKSPACE,
    describe_hand,
    load_world_weights,
    study_view,
)
from gin_env.beliefs.network import LARGE
from gin_env.beliefs.worlds import sample_hand
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import place_of
from gin_env.game.player import draw_noise
from gin_env.io.files import write_atomically
from gin_env.positions.cards import from_flags

PLAYERS = ("champion",) * 7 + ("champion-1",)  # with weaker ones, playouts flatter the mover
RULES = ("oklahoma", "standard", "club")
BATCH = 256
UPDATES = 12_000
LEARNING_RATE = 0.003
STAGE_STARTS = (0, 2, 4, 7, 10, 14, 19, 25)  # of the report, in both seats' turns
DEADWOOD = FACTS.index("deadwood")

# Each of these is for the true hand, and then for the sampled one.
CONTRAST = np.dtype([("roles", "f4", (2, 52, len(ROLES))), ("facts", "f4", (2, len(FACTS)))])


def watch(names: Sequence[str], seed: int, deals: str, tables: int, moves: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (movers' views, their opponents' true hands), from matches among these players."""
    simulator = Simulator(tables, RULES, "match", seed, deals=deals)
    random = np.random.default_rng(seed)
    players = {name: load_player(name) for name in names}
    seated = random.choice(names, (tables, 2))
    rows = np.arange(tables)
    views = []
    hands = []
    for _ in range(moves):
        simulator.reset(simulator.done)
        kept = random.random(tables) < 0.3
        mover = simulator.to_move
        views.append(simulator.views(kept)[0])
        hands.append(from_flags(simulator.hands[rows, 1 - mover][kept]))
        for name, player in players.items():
            turn = seated[rows, mover] == name
            simulator.step(player.act(simulator, turn), turn)
    return np.concatenate(views, dtype=views[0].dtype), np.concatenate(hands)


@kernel
def _contrast_all(
    views: np.ndarray,
    truths: np.ndarray,
    keys: np.ndarray,
    network: np.ndarray,
    weights: np.ndarray,
    studies: np.ndarray,
    contrasts: np.ndarray,
) -> None:
    for row in range(len(views)):
        view = views[row]
        work = studies[row % len(studies)]
        study_view(view, network[0], weights[0], work)
        for at, hand in enumerate((truths[row], sample_hand(view, work, keys[row]))):
            roles, facts = describe_hand(view, hand)
            for card in range(52):
                for role in range(len(roles)):
                    contrasts[row].roles[at, card, role] = roles[role] >> place_of(card) & 1
            for fact in range(len(facts)):
                contrasts[row].facts[at, fact] = facts[fact]


def contrast(
    views: np.ndarray, truths: np.ndarray, random: np.random.Generator, weights: np.ndarray, studies: np.ndarray
) -> np.ndarray:
    """Describe each view's true hand and a sampled one. The `studies` are workspaces, which are used in turn."""
    contrasts = np.empty(len(views), CONTRAST)
    _contrast_all(views, truths, draw_noise(random, len(views)), LARGE.weights, weights, studies, contrasts)
    return contrasts


def deadwoods(views: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """Return (view, true and then sampled)."""
    contrasts = contrast(views, truths, np.random.default_rng(0), load_world_weights(), np.zeros(1, WORKSPACE))
    return 10 * contrasts["facts"][..., DEADWOOD]


class Merits(nn.Module):
    """This is `gin_env.beliefs.merits` in torch."""

    def __init__(self) -> None:
        super().__init__()
        self.matrices = nn.ParameterDict()
        for name in WEIGHTS.names or ():
            inputs = int(np.prod(WEIGHTS[name].shape[:-1]))
            scale = 0 if name.endswith("head") else 0.5 / inputs**0.5  # so at first every hand is as likely
            self.matrices[name] = nn.Parameter(scale * torch.randn(inputs, WEIGHTS[name].shape[-1]))

    def forward(self, studies: np.ndarray) -> tuple[Tensor, Tensor]:
        """Return the merits of (each card in each role, each fact), from the inputs that `study_view` left."""
        matrices = self.matrices
        own, near, far = torch.tensor(studies["beliefs"]["inputs"]).view(-1, 3, 52, WIDTH).unbind(1)
        evidence = torch.tensor(studies["card_evidence"]).unflatten(1, (52, -1))
        table = (torch.tensor(studies["table_inputs"]) @ matrices["to_table"]).relu()
        sums = torch.cat([own, near, far], 2) @ matrices["from_neighbours"] + evidence @ matrices["from_evidence"]
        cards = own + (sums + (table @ matrices["from_table"])[:, None]).relu()
        return (cards @ matrices["card_head"])[..., : len(ROLES)], table @ matrices["table_head"]

    def packed(self) -> np.ndarray:
        weights = np.zeros(1, WEIGHTS)
        for name, matrix in self.matrices.items():
            weights[name] = matrix.detach().numpy().reshape(WEIGHTS[name].shape)
        return weights


def fit(views: np.ndarray, truths: np.ndarray, updates: int = UPDATES) -> Merits:
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    model = Merits()
    optimizer = Optimizer(dict(model.named_parameters()), "soap", ALONE)
    studies = np.zeros(BATCH, WORKSPACE)
    for update in range(updates):
        rows = random.integers(len(views), size=BATCH)
        contrasts = contrast(views.take(rows), truths[rows], random, model.packed(), studies)
        surpluses = (torch.tensor(np.diff(contrasts[part], axis=1)[:, 0]) for part in ("roles", "facts"))
        loss = torch.stack([(each * surplus).sum() for each, surplus in zip(model(studies), surpluses, strict=True)])
        optimizer.step(optimizer.gradient_of(loss.sum()), LEARNING_RATE * min((update + 1) / 100, 1 - update / updates))
    return model


def check(*names: str) -> None:
    print("| Both seats | From turn |", *(f"{start} |" for start in STAGE_STARTS))
    for name in names:
        (views, truths) = watch([name], 2, "arena", tables=768, moves=150)
        stage_of = np.searchsorted(STAGE_STARTS, views["turns"], "right") - 1
        pairs = deadwoods(views, truths)
        stages = [pairs[stage_of == stage] for stage in range(len(STAGE_STARTS))]
        gaps = [mean_of(np.diff(each)[:, 0]) if len(each) > 100 else None for each in stages]
        print(
            f"| `{name}`, {len(views):,} positions | true |",
            *(f"{each[:, 0].mean():.1f} |" if len(each) > 100 else "– |" for each in stages),
        )
        print("| | gap |", *(f"{gap.mean:+.1f} ± {gap.margin:.1f} |" if gap else "– |" for gap in gaps))


def write_fit(out: str) -> None:
    torch.set_num_threads(1)
    keep_freed_memory()
    model = fit(*watch(PLAYERS, 11, "training", tables=4096, moves=1000))
    write_atomically(out, model.packed().tobytes())


if __name__ == "__main__":
    write_fit(sys.argv[2]) if sys.argv[1] == "fit" else check(*sys.argv[2:])
