"""Ask real hands whether a bot's values or the sampled worlds are at fault:  python -m benchmarks.values PLAYER HANDS

The player meets itself, and each hand gives a position from each stage that it reaches. The bot's value there differs
from short playouts on sampled worlds. The position is then played to the end against the opponent's real cards. If
those results follow the playouts, the value was at fault. If they stay with the value, the playouts were.
"""

import itertools
import sys

import numpy as np

import gin_agents
from gin_agents.estimates import Estimate, mean_of, show
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.playouts import EQUITY, POINTS, Playouts, play_on, play_out
from gin_agents.search.returns import TO_THE_END
from gin_env import Simulator

STAGES = (0, 4, 8, 14, 100)  # in both seats' turns
WORLDS = 24
STOCK_ORDERS = 2


def real_positions(bot: ScoringPlayer, hands: int) -> tuple[np.ndarray, np.ndarray]:
    """Return (the movers' views, their opponents' real hands)."""
    simulator = Simulator(hands, ("oklahoma", "club", "standard"), seed=7, deals="arena")
    random = np.random.default_rng(0)
    turns = np.array([random.integers(low, min(high, 26), hands) for low, high in itertools.pairwise(STAGES)])
    views = []
    held = []
    while len(rows := np.flatnonzero(~simulator.done)):
        now = simulator.views(rows)[0]
        is_wanted = (now["turns"] == turns[:, rows]).any(axis=0) & (random.random(len(rows)) < 0.5)
        views.append(now[is_wanted])
        held.append(simulator.hands[rows, 1 - simulator.to_move[rows]][is_wanted])
        simulator.step(bot.act(simulator, rows), rows)
    return np.concatenate(views, dtype=views[0].dtype), np.concatenate(held)


def ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
    mean = above.mean() / below.mean()
    return Estimate.around(mean, mean_of(above - mean * below).margin / below.mean())


def main(name: str, hands: str) -> None:
    bot = gin_agents.load_player(name)
    assert isinstance(bot, ScoringPlayer)
    views, held = real_positions(bot, int(hands))
    scores, values = bot.assess(views)
    actions = best_actions(scores)
    sampled = play_out(bot, Playouts(views, np.arange(len(views)), actions, range(WORLDS), 0, in_points=False))[0]
    origins = np.arange(len(views)).repeat(STOCK_ORDERS)
    tables = Simulator.from_positions(views.take(origins), 1, held[origins])
    played = play_on(bot, tables, actions[origins], np.full(len(origins), TO_THE_END), origins)
    real = played[EQUITY if bot.plays_for_match else POINTS].reshape(len(views), -1).mean(axis=1)

    # Two halves of the worlds share their disagreement with the value, and none of their noise.
    first, second = (half.mean(axis=1) - values for half in np.split(sampled, 2, axis=1))
    print("| From turn | Positions | Disagreement | The value's share of the fault | Real, less playouts |")
    for low, high in [*itertools.pairwise(STAGES), (0, STAGES[-1])]:
        rows = (low <= views["turns"]) & (views["turns"] < high)
        squares = (first * second)[rows]
        share = ratio(((real - values) * (first + second) / 2)[rows], squares)
        miss = mean_of((real - sampled.mean(axis=1))[rows])
        stage = "all" if rows.all() else low
        print(
            f"| {stage} | {rows.sum():,} | {squares.mean() ** 0.5:.1f} | {show(share, '.0%')} | {show(miss, '+.1f')} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
