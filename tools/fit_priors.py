"""Fit the priors in `search/race.py`: what search should expect of a bot's second choice, by its gap.

python -m tools.fit_priors PLAYER POSITIONS
"""

import itertools
import sys

import numpy as np

from gin_agents import load_player
from gin_agents.players.scoring import ScoringPlayer
from gin_agents.search.playouts import Playouts, play_out
from gin_env import Simulator

WORLDS = 192
MOVES = 70
GAPS = (0, 1.5, 4, 8, 12, 18, 25)


def met_in_self_play(bot: ScoringPlayer, tables: int) -> np.ndarray:
    simulator = Simulator(tables, seed=3, deals="training")
    random = np.random.default_rng(0)
    views = []
    for _ in range(MOVES):
        simulator.next_hand()
        views.append(simulator.views(random.random(tables) < 0.05)[0])
        simulator.step(bot.act(simulator))
    return np.concatenate(views, dtype=views[0].dtype)


def main(name: str, positions: str) -> None:
    bot = load_player(name)
    assert isinstance(bot, ScoringPlayer)
    views = met_in_self_play(bot, int(positions))
    preferences = bot.log_preferences(bot.assess(views)[0])
    best_two = np.argsort(-preferences, axis=1)[:, :2]
    gaps = -np.diff(np.take_along_axis(preferences, best_two, 1))[:, 0]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(gaps < GAPS[-1]))[: int(positions)]
    playouts = Playouts(
        views.take(rows), np.arange(len(rows)).repeat(2), best_two[rows].ravel(), range(WORLDS), 1, False
    )
    points = play_out(bot, playouts)[0]
    gaps = gaps[rows]
    gains = points[1::2] - points[::2]
    print("| Gap | Positions | Mean gain | Deviation |")
    for low, high in itertools.pairwise(GAPS):
        some = gains[(low <= gaps) & (gaps < high)]
        if len(some) > 1:
            # Two halves of the worlds share the true gain and none of their noise.
            variance = np.cov(some[:, ::2].mean(1), some[:, 1::2].mean(1))[0, 1]
            print(f"| {low} to {high} | {len(some)} | {some.mean():+.2f} | {max(variance, 0) ** 0.5:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
