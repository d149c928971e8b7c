"""Fit `expert`'s weights by an evolution strategy, on training deals, and print them."""

import numpy as np

from gin_agents.arena.play import play_pairs
from gin_agents.arena.statistics import match_win_rate
from gin_agents.loading.loader import load_player
from gin_agents.players.expert import ExpertPlayer, Weights
from gin_env.positions.rules import PRESETS

GENERATIONS = 30
DIRECTIONS = 12
PAIRS = 100
PANEL = (("greedy", "standard"), ("greedy", "oklahoma"), ("greedy", "oklahoma"), ("expert", "club"))


def fitness(weights: np.ndarray, seed: int) -> float:
    player = ExpertPlayer(Weights(*weights.tolist()))
    rates = []
    for at, (opponent, rules) in enumerate(PANEL):
        players = (player, load_player(opponent))
        wins = match_win_rate(
            play_pairs(
                players, PRESETS[rules], seed, range(at * PAIRS, (at + 1) * PAIRS), matches=True, deals="training"
            )
        )
        rates.append(wins.mean if wins else 0.0)
    return float(np.mean(rates))


def main() -> None:
    random = np.random.default_rng(0)
    weights = np.array(Weights())
    scale = 0.4 * np.abs(weights)  # so `haste`, which is for other styles, stays at 0
    for generation in range(GENERATIONS):
        directions = random.standard_normal((DIRECTIONS, len(weights)))
        seeds = generation * DIRECTIONS + np.arange(DIRECTIONS)
        # Both ends of a direction play the same deals, which cancels much of the luck.
        scores = np.array(
            [
                [fitness(weights + sign * scale * direction, int(seed)) for sign in (1, -1)]
                for direction, seed in zip(directions, seeds, strict=True)
            ]
        )
        step = 24 * (1.1 - generation / GENERATIONS)
        weights += step * scale * ((scores[:, 0] - scores[:, 1]) @ directions) / DIRECTIONS
        print(f"{scores.mean():.3f}", Weights(*weights.round(2).tolist()), flush=True)


if __name__ == "__main__":
    main()
