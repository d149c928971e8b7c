"""Fit the priors in `search/rivals.py`: what search should expect of a rival to a bot's move.

python -m tools.fit_priors PLAYER POSITIONS
"""

import itertools
import sys

import numpy as np

from gin_agents import load_player
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.playouts import Playouts, play_out
from gin_agents.search.rivals import CLOSE_GAP, entrants_of
from gin_env import Simulator
from gin_env.kernels import KNOCK, STOCK, state

WORLDS = 48
MOVES = 70
DRAWN = (0, 3, 6, 10, 15, 20, 32)  # cards from the stock


def met_in_self_play(bot: ScoringPlayer, tables: int) -> np.ndarray:
    simulator = Simulator(tables, seed=3, deals="training")
    random = np.random.default_rng(0)
    views = []
    for _ in range(MOVES):
        simulator.next_hand()
        views.append(simulator.views(random.random(tables) < 0.05)[0])
        simulator.step(bot.act(simulator))
    return np.concatenate(views, dtype=views[0].dtype)


def report(label: str, gaps: np.ndarray, gains: np.ndarray) -> None:
    slope = -(gaps @ gains.mean(axis=1)) / (gaps @ gaps)
    # Two halves of the worlds share the true gain and none of their noise.
    first, second = (half.mean(axis=1) + slope * gaps for half in np.split(gains, 2, axis=1))
    halves = (gaps < CLOSE_GAP / 2, gaps >= CLOSE_GAP / 2)
    deviations = (f"{max((first * second)[rows].mean(), 0) ** 0.5:.2f}" for rows in halves)
    print(f"| {label} | {len(gaps)} | {slope:.3f} | {' | '.join(deviations)} | {gains.var(axis=1).mean() ** 0.5:.1f} |")


def main(name: str, positions: str) -> None:
    bot = load_player(name)
    assert isinstance(bot, ScoringPlayer)
    views = met_in_self_play(bot, int(positions))
    scores = bot.assess(views)[0]
    entrants = entrants_of(views, scores, bot.temperature, best_actions(scores))
    random = np.random.default_rng(0)
    rivals = 1 + (random.random(len(views)) * (entrants["count"] - 1)).astype(int)
    pairs = np.take_along_axis(entrants["actions"], np.column_stack([0 * rivals, rivals]), 1)
    gaps = -np.diff(np.take_along_axis(scores, pairs, 1))[:, 0] / bot.temperature
    rows = random.permutation(np.flatnonzero((entrants["count"] > 1) & (gaps < 1.5 * CLOSE_GAP)))[: int(positions)]
    playouts = Playouts(views.take(rows), np.arange(len(rows)).repeat(2), pairs[rows].ravel(), range(WORLDS), 1, False)
    points = play_out(bot, playouts)[0]
    gains = points[1::2] - points[::2]
    on_knocking = np.diff((pairs[rows] >= KNOCK) & (pairs[rows] < STOCK))[:, 0]
    drawn = state.STOCK_SIZE - views["stock_left"][rows]
    print("| Rivals | Positions | Points for each unit of gap | Deviation, if near | If far | Of one world |")
    for low, high in itertools.pairwise(DRAWN):
        some = ~on_knocking & (low <= drawn) & (drawn < high)
        report(f"From {low} cards drawn", gaps[rows][some], gains[some])
    report("On whether to knock", gaps[rows][on_knocking], gains[on_knocking])


if __name__ == "__main__":
    main(*sys.argv[1:])
