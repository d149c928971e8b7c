"""Measure how well each belief network reads another style: python -m benchmarks.beliefs PLAYER..."""

import sys

from gin_env.beliefs.network import LARGE, NARROW, SMALL
from tools.fit_belief_network import BeliefNetwork, holding_losses, watch

TABLES = 512
MOVES = 100
EVERY = 7

if __name__ == "__main__":
    print("| Both seats | Positions | Log loss, counting | Small network | Narrow network | Large network |")
    for name in sys.argv[1:]:
        views, examples = (each[::EVERY] for each in watch([name], MOVES, seed=2, tables=TABLES))
        found = [holding_losses(BeliefNetwork(each, each.stored), views, examples) for each in (SMALL, NARROW, LARGE)]
        losses = [found[0]["rules of thumb"], *(each["the network"] for each in found)]
        print(f"| `{name}` | {len(views):,} |", *(f"{each:.3f} |" for each in losses))
