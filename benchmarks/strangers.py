"""Measure whether strength carries to other styles: python -m benchmarks.strangers MATCHES SEED PLAYER...

Each player meets each stranger on the same deals, with the presets in turn. The first player is the reference.
"""

import math
import sys
from collections.abc import Sequence

import gin_agents
from examples.other_engines import OpenSpielSimple
from gin_agents.arena.play import play_pairs
from gin_agents.arena.statistics import Tally, match_win_rate
from gin_agents.estimates import Estimate, average_of, show
from gin_agents.loading.loader import open_player
from gin_agents.players.strangers import HELD_OUT, MET
from gin_env.positions.rules import PRESETS

BATCH = 1024
SLOW_SHARE = 4  # OpenSpiel's bot is asked move by move, so it plays fewer matches


def wins(player: gin_agents.Player, stranger: gin_agents.Player, pairs: int, seed: int) -> Estimate:
    tally = Tally()
    for start in range(0, pairs, BATCH):
        batch = range(start, min(start + BATCH, pairs))
        tally.add(play_pairs((player, stranger), list(PRESETS.values()), seed, batch, matches=True))
    rate = match_win_rate(tally)
    assert rate
    return rate


def print_row(label: str, rates: Sequence[Estimate]) -> None:
    """A difference is taken as if the two were independent, which errs on the wide side."""
    first, *others = rates
    gains = [Estimate.around(each.mean - first.mean, math.hypot(each.margin, first.margin)) for each in others]
    cells = [label, *(show(each, ".1%") for each in rates), *(show(each, "+.1%") for each in gains)]
    print(f"| {' | '.join(cells)} |", flush=True)


def main(matches: str, seed: str, *names: str) -> None:
    players = [gin_agents.load_player(name) for name in names]
    pairs = int(matches) // 2
    met = {name: (f"stranger:{name}", pairs) for name in MET}
    held_out = {name: (f"stranger:{name}", pairs) for name in HELD_OUT}
    slow = {"OpenSpiel's simple bot": (OpenSpielSimple(), max(pairs // SLOW_SHARE, 1))}
    for label, panel in (("Met", met), ("Held out", held_out | slow)):
        rows = []
        for at, (name, (source, count)) in enumerate(panel.items()):
            rows.append([wins(player, open_player(source), count, int(seed) + at) for player in players])
            print_row(name, rows[-1])
        print_row(f"**{label}, on average**", [average_of(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main(*sys.argv[1:])
