"""Make a flat Monte Carlo player, by clone and redeal: python examples/monte_carlo.py [HANDS]"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

import gin_agents
import gin_env


class MonteCarlo(gin_agents.Player):
    """It tries every legal move on the same random deals, with `greedy` playing on for both sides."""

    def __init__(self, worlds: int = 400) -> None:
        super().__init__()
        self.worlds = worlds

    def moves(self, positions: Sequence[Any]) -> list[str]:
        start = gin_env.Simulator.from_positions(positions, seed=0)
        return [gin_env.MOVES[self.best_action(start, row)] for row in range(len(start))]

    def best_action(self, start: gin_env.Simulator, row: int) -> int:
        actions = np.flatnonzero(start.action_masks(row)[0])
        worlds = start.clone([row] * self.worlds)
        worlds.redeal(seed=0)
        tables = worlds.clone(np.tile(np.arange(self.worlds), len(actions)))
        before = tables.scores
        tables.step(actions.repeat(self.worlds))
        for seat in (0, 1):
            tables.autoplay("greedy", seat)
        points = (tables.scores - before) @ [1, -1]
        return int(actions[points.reshape(len(actions), -1).mean(axis=1).argmax()])


if __name__ == "__main__":
    hands = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(gin_agents.evaluate([MonteCarlo(), "greedy"], hands=hands).pairings[0].points_per_hand)
