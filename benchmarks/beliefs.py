"""Measure how well each belief network reads another style: python -m benchmarks.beliefs PLAYER..."""

import sys

from gin_env.beliefs.network import LARGE, SMALL
from tools.fit_belief_network import BeliefNetwork, holding_losses, watch

TABLES = 512
MOVES = 100
EVERY = 7

if __name__ == "__main__":
    print("| Both seats | Positions | Log loss, counting | Small network | Large network |")
    for name in sys.argv[1:]:
        views, examples = (each[::EVERY] for each in watch([name], MOVES, seed=2, tables=TABLES))
        small, large = (holding_losses(BeliefNetwork(each, each.stored), views, examples) for each in (SMALL, LARGE))
        losses = (small["rules of thumb"], small["the network"], large["the network"])
        print(f"| `{name}` | {len(views):,} |", *(f"{each:.3f} |" for each in losses))
