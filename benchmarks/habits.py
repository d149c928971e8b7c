"""Measure when a player knocks, and what that is worth: python -m benchmarks.habits [PLAYER]

Prints a table of its chances to knock, and the variance that duplicate deals and the luck adjustment save.
"""

import sys

import numpy as np

import gin_agents
from gin_agents.estimates import ratio_of, show
from gin_agents.players.scoring import ScoringPlayer
from gin_env import MOVES, Simulator

HANDS = 12_000
LUCK_HANDS = 3000
TURNS = ((1, 4), (5, 7), (8, 50))
LIMITS = ((1, 4), (5, 9), (10, 10))
KNOCKS = np.array([move.startswith("knock") for move in MOVES])


def knock_or_play_on(player: ScoringPlayer, tables: Simulator) -> np.ndarray:
    """Return the mover's points from its best knock, less those from its best discard, on the true cards."""
    scores = player.assess(tables.views()[0])[0]
    count = len(tables)
    both = tables.clone(np.tile(np.arange(count), 2))
    points = both.step(
        np.concatenate([np.where(side == KNOCKS, scores, -np.inf).argmax(axis=1) for side in (True, False)])
    )
    while not both.done.all():
        points += both.step(player.act(both))
    return (points[:count] - points[count:])[np.arange(count), tables.to_move]


def print_knocking(player: ScoringPlayer) -> None:
    simulator = Simulator(HANDS, seed=0, deals="arena")
    chances = []
    while not simulator.done.all():
        actions = player.act(simulator)
        masks = simulator.action_masks()
        no_gin = (simulator.action_masks(sure_wins=True) == masks).all(axis=1)
        rows = np.flatnonzero(masks[:, KNOCKS].any(axis=1) & no_gin)
        if len(rows):
            views = simulator.views(rows)[0]
            gains = knock_or_play_on(player, simulator.clone(rows))
            chances.append(
                np.column_stack([rows, views["turns"] // 2 + 1, views["limit"], KNOCKS[actions[rows]], gains])
            )
        simulator.step(actions)
    hand, turn, limit, knocked, gain = np.concatenate(chances).T
    print("| Limit | Turn | Chances | It knocks | A knock gains |")
    for (low, high), (first, last) in ((limits, turns) for limits in LIMITS for turns in TURNS):
        cell = (low <= limit) & (limit <= high) & (first <= turn) & (turn <= last)
        # Chances in one hand are not independent, so the hand is the sample.
        counts = np.bincount(hand[cell], minlength=HANDS)
        rates = [
            np.stack([np.ones(HANDS), np.bincount(hand[cell], each[cell], HANDS), counts]) for each in (knocked, gain)
        ]
        share, worth = (ratio_of(each @ each.T) for each in rates)
        print(f"| {low}–{high} | {first}–{last} | {cell.sum():,} | {show(share, '.0%')} | {show(worth, '+.1f')} |")


def print_variance_saved(first: str, second: str) -> None:
    (pairing,) = gin_agents.evaluate([first, second], hands=LUCK_HANDS, luck_adjusted=True).pairings
    assert pairing.luck_adjusted
    left = (pairing.luck_adjusted.margin / pairing.points_per_hand.margin) ** 2
    plain = show(pairing.points_per_hand, "+.2f")
    adjusted = show(pairing.luck_adjusted, "+.2f")
    print(f"| `{first}` and `{second}` | {plain} | {adjusted} | {left:.0%} |")


def main(name: str = "champion") -> None:
    player = gin_agents.load_player(name)
    assert isinstance(player, ScoringPlayer)
    print_knocking(player)
    for pair in ((name, "champion-1"), (name, "expert"), ("expert", "greedy")):
        print_variance_saved(*pair)


if __name__ == "__main__":
    main(*sys.argv[1:])
