"""Measure how often advice's intervals hold what playing the hand out gives: python -m benchmarks.intervals PLAYER
POSITIONS

Each position is from a match of its own, with the presets in turn. Advice has 256 worlds, unless a third argument
gives another number. It is checked on 2,000 other worlds, for its two best moves and one more.
"""

import sys
from collections.abc import Iterator

import numpy as np

import gin_agents
from gin_agents.search.equity import match_equity
from gin_env import MOVES, Game, Position

FIGURES = ("points", "cost", "match_win")
_PRESETS = ("oklahoma", "club", "standard")


def sample_positions(count: int, first_seed: int = 900_000) -> Iterator[Position]:
    players = [gin_agents.load_player(name) for name in ("champion", "expert")]
    for seed in range(first_seed, first_seed + count):
        game = Game(_PRESETS[seed % len(_PRESETS)], seed)
        choices = []
        while not game.over:
            position = game.position()
            if len(position.legal_moves()) > 1:
                choices.append(position)
            game.play(players[game.to_move].move(position))
        yield choices[np.random.default_rng(seed).integers(len(choices))]


def played_out(player: gin_agents.Player, position: Position, move: str, worlds: int) -> tuple[float, float]:
    """Return the mover's mean (points, chance of the match)."""
    tables = gin_agents.sample_worlds(position, worlds, seed=9)
    points = tables.step(np.full(worlds, MOVES.index(move)))[:, 0]
    while len(rows := np.flatnonzero(~tables.done)):
        points[rows] += tables.step(player.act(tables, rows), rows)[:, 0]
    chances = match_equity(position.rules).chance_and_price(tables.scores)[0]
    return float(points.mean()), float(chances.mean())


def check_advice(
    player: gin_agents.Player, position: Position, worlds: int, true_worlds: int = 2000
) -> Iterator[tuple[str, gin_agents.Estimate, float]]:
    """Return (figure, its estimate, the truth)."""
    options = gin_agents.advise(player, position, worlds).options
    checked = options[:2] + options[2:][len(options) // 3 :][:1]
    truths = [played_out(player, position, option.move, true_worlds) for option in checked]
    best_points = truths[0][0]
    for option, (points, chance) in zip(checked, truths, strict=True):
        assert option.points and option.cost and option.match_win
        yield "points", option.points, points
        yield "match_win", option.match_win, chance
        if option is not options[0]:
            yield "cost", option.cost, best_points - points


def main(name: str, count: str, worlds: str = "256") -> None:
    player = gin_agents.load_player(name)
    checks = [each for position in sample_positions(int(count)) for each in check_advice(player, position, int(worlds))]
    print("| Figure | Intervals | Covered | Median margin |")
    for figure in FIGURES:
        own = [(estimate, truth) for kind, estimate, truth in checks if kind == figure]
        covered = np.mean([estimate.low - 1e-6 <= truth <= estimate.high + 1e-6 for estimate, truth in own])
        margin = np.median([estimate.margin for estimate, _ in own])
        print(f"| `{figure}` | {len(own)} | {covered:.1%} | {margin:.2g} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
