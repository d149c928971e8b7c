"""Measure how near advice comes to playing the hand out:  python -m benchmarks.intervals PLAYER POSITIONS [early]

Each position is from a match of its own, with the presets in turn. Advice has 256 worlds. It is checked by playing
2,000 other worlds to the end, for its two best moves and one more. With `early`, the positions are from a hand's first
six turns, and only the best move is checked, on 4,000 worlds.
"""

import sys
from collections.abc import Iterator

import numpy as np

import gin_agents
from gin_agents.estimates import mean_of, show
from gin_agents.search.playouts import CHANCE, POINTS, Playouts, play_out
from gin_env import MOVES, Game, Position
from gin_env.positions.position import to_views

FIGURES = ("points", "cost", "match_win")
_PRESETS = ("oklahoma", "club", "standard")
_EARLY_TURNS = 6


def sample_positions(count: int, early: bool = False, first_seed: int = 900_000) -> Iterator[Position]:
    players = [gin_agents.load_player(name) for name in ("champion", "expert")]
    for seed in range(first_seed, first_seed + count):
        game = Game(_PRESETS[seed % len(_PRESETS)], seed)
        choices = []
        while not game.over:
            position = game.position()
            turns = sum(move.startswith("discard") for move in position.moves)
            if len(position.legal_moves()) > 1 and (turns < _EARLY_TURNS or not early):
                choices.append(position)
            game.play(players[game.to_move].move(position))
        yield choices[np.random.default_rng(seed).integers(len(choices))]


def played_out(player: gin_agents.Player, position: Position, move: str, worlds: int) -> tuple[float, float]:
    """Return the mover's mean (points, chance of the match)."""
    playouts = Playouts(to_views([position]), np.zeros(1, int), np.array([MOVES.index(move)]), range(worlds), seed=9)
    means = play_out(player, playouts._replace(to_the_end=True)).mean(axis=(1, 2))
    return float(means[POINTS]), float(means[CHANCE])


def check_advice(
    player: gin_agents.Player, position: Position, worlds: int, true_worlds: int = 2000, moves: int = 3
) -> Iterator[tuple[str, gin_agents.Estimate, float]]:
    """Return (figure, its estimate, the truth)."""
    options = gin_agents.advise(player, position, worlds).options
    checked = options[:2] + options[2:][len(options) // 3 :][:1]
    checked = checked[:moves]
    truths = [played_out(player, position, option.move, true_worlds) for option in checked]
    best_points = truths[0][0]
    for option, (points, chance) in zip(checked, truths, strict=True):
        assert option.points and option.cost and option.match_win
        yield "points", option.points, points
        yield "match_win", option.match_win, chance
        if option is not options[0]:
            yield "cost", option.cost, best_points - points


def main(name: str, count: str, stage: str = "any") -> None:
    player = gin_agents.load_player(name)
    early = stage == "early"
    positions = sample_positions(int(count), early)
    true_worlds, moves = (4000, 1) if early else (2000, 3)
    checks = [each for position in positions for each in check_advice(player, position, 256, true_worlds, moves)]
    print("| Figure | Intervals | Covered | Median margin | Root mean square error |")
    for figure in FIGURES:
        if own := [(estimate, truth) for kind, estimate, truth in checks if kind == figure]:
            covered = np.mean([estimate.low - 1e-6 <= truth <= estimate.high + 1e-6 for estimate, truth in own])
            margin = np.median([estimate.margin for estimate, _ in own])
            squares = mean_of(np.array([(estimate.mean - truth) ** 2 for estimate, truth in own]))
            error = gin_agents.Estimate(*(max(each, 0) ** 0.5 for each in (squares.mean, squares.low, squares.high)))
            print(f"| `{figure}` | {len(own)} | {covered:.1%} | {margin:.2g} | {show(error, '.3g')} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
