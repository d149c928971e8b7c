"""What search gains, and what it costs:  python -m benchmarks.search WORLDS HANDS [SEED]

The champion plays itself, and search is asked about each of seat 0's decisions. Where it would move otherwise, both
moves are played on with the opponent's true hand, over many orders of the stock. That measures the gain of one changed
move at a time, with far less noise than an arena has.
"""

import sys
import time

import numpy as np

import gin_agents
from gin_agents.estimates import mean_of, show
from gin_env import Simulator

ORDERS = 24


def true_gain(
    champion: gin_agents.Player, tables: Simulator, usual: np.ndarray, searched: np.ndarray, seed: int
) -> np.ndarray:
    """Each table's, played to the end of the hand. No value of the network's is trusted."""
    rows = np.arange(len(tables)).repeat(ORDERS)
    worlds = Simulator.from_positions(tables.views(rows)[0], seed, tables.hands[rows, 1])
    both = worlds.clone(np.tile(np.arange(len(rows)), 2))
    points = both.step(np.concatenate([searched[rows], usual[rows]]))[:, 0]
    while not both.done.all():
        points += both.step(champion.act(both))[:, 0]
    return (points[: len(rows)] - points[len(rows) :]).reshape(-1, ORDERS).mean(axis=1)


def main(worlds: str, hands: str, seed: str = "0") -> None:
    champion, search = gin_agents.load_player("champion"), gin_agents.load_player(f"search:{worlds}:champion")
    simulator = Simulator(int(hands), seed=int(seed), deals="arena")
    gains, seconds, decisions, changes = np.zeros(len(simulator)), 0.0, 0, 0
    while not simulator.done.all():
        usual, rows = champion.act(simulator), np.flatnonzero(~simulator.done & (simulator.to_move == 0))
        began = time.process_time()
        searched = search.act(simulator, rows)
        seconds, decisions = seconds + time.process_time() - began, decisions + len(rows)
        if (other := searched != usual[rows]).any():
            changes += other.sum()
            gains[rows[other]] += true_gain(
                champion, simulator.clone(rows[other]), usual[rows[other]], searched[other], decisions
            )
        simulator.step(usual)
    gain = show(mean_of(gains), "+.2f")
    print(f"| {worlds} | {hands} | {seconds / decisions:.3f} s | {changes / decisions:.1%} | {gain} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
