"""Fit the narrow belief network to the large one's guesses, in games among some players.

python -m tools.distill_belief_network OUT.bin PLAYER...

`narrow.bin` is from the players champion champion champion-1 crowd stranger:gin-network level:2.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gin_agents.models.compute import keep_freed_memory
from gin_env.beliefs.network import LARGE, NARROW
from tools.fit_belief_network import Batch, BeliefNetwork, fit, holding_losses, inputs_and_targets, watch

MOVES = 150
BATCH = 128
UPDATES = 50_000


@torch.no_grad()
def taught_by(teacher: BeliefNetwork, batch: Batch) -> Batch:
    """Put the teacher's guesses in place of the truths. Half precision lets every batch stay in memory."""
    guesses, table_guesses = teacher(batch.cards, batch.table)
    taught = batch._replace(truths=guesses.sigmoid(), table_truths=table_guesses.sigmoid())
    return Batch(*map(Tensor.half, taught))


def main() -> None:
    out, *names = sys.argv[1:]
    torch.set_num_threads(1)
    keep_freed_memory()
    random = np.random.default_rng(0)
    teacher = BeliefNetwork(LARGE, LARGE.stored)
    views, examples = watch(names, MOVES, seed=1)
    batches = [
        taught_by(teacher, inputs_and_targets(views.take(rows), examples.take(rows)))
        for rows in random.permutation(len(views)).reshape(-1, BATCH)
    ]
    model = fit(NARROW, lambda: Batch(*map(Tensor.float, batches[random.integers(len(batches))])), UPDATES)
    Path(out).write_bytes(model.packed())
    unseen_games = [each[::17] for each in watch(names, 60, seed=2)]
    for name, network in (("large", teacher), ("narrow", model)):
        print(f"Log loss on other deals, {name}: {holding_losses(network, *unseen_games)['the network']:.4f}")


if __name__ == "__main__":
    main()
