"""When a player knocks, against itself:  python -m benchmarks.habits [PLAYER]

Prints the table of docs/champion.md, and the variance that duplicate deals save, for docs/arena.md.
"""

import sys

import numpy as np

from gin_agents import Player, load_player
from gin_agents.arena.duplicate import play_pairs
from gin_env import Rules
from gin_env.engine.melds import least_cost_after_discard
from gin_env.engine.state import KNOCK, STOCK
from gin_env.game.position import legal_masks

MATCH_PAIRS, HAND_PAIRS = 3000, 20_000
TURNS = ((1, 3), (4, 5), (6, 7), (8, 10), (11, 50))
LIMITS = ((1, 3), (4, 6), (7, 9), (10, 10))


class Watched(Player):
    """Notes each decision at which the player could knock but not go gin."""

    def __init__(self, player: Player) -> None:
        super().__init__(player.name)
        self._player, self.chances = player, list[tuple[int, int, bool]]()

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = self._player.act_on_views(views, noise)
        for row in np.flatnonzero(legal_masks(views)[:, KNOCK:STOCK].any(axis=1)):
            if least_cost_after_discard(views["hand"][row]):
                self.chances.append((views["turns"][row] // 2 + 1, views["limit"][row], actions[row] >= KNOCK))
        return actions


def print_knocking(player: Player) -> None:
    watched = Watched(player)
    play_pairs((watched, player), Rules(), 0, range(MATCH_PAIRS), matches=True)
    turn, limit, knocked = np.array(watched.chances).T
    print("| Limit |", *(f"Turn {first}–{last} |" for first, last in TURNS))
    for low, high in LIMITS:
        cells = [knocked[(low <= limit) & (limit <= high) & (a <= turn) & (turn <= b)] for a, b in TURNS]
        print(f"| {low}–{high} |", *(f"{cell.mean():.0%} of {len(cell):,} |" if len(cell) else "– |" for cell in cells))


def print_variance_saved(first: Player, second: Player) -> None:
    points = np.zeros(2 * HAND_PAIRS)

    def note(row: int, table: np.void) -> None:
        points[row] = table["points"] * (1 if table["hand_winner"] == row % 2 else -1)

    play_pairs((first, second), Rules(), 0, range(HAND_PAIRS), matches=False, on_hand=note)
    saved = 1 - points.reshape(-1, 2).sum(axis=1).var() / (2 * points.var())
    print(f"{first.name} against {second.name}: duplicate deals save {saved:.0%} of the variance")


def main(name: str = "champion") -> None:
    print_knocking(load_player(name))
    for pair in (("gin-hunter", "greedy"), ("expert", "greedy"), (name, "expert")):
        print_variance_saved(*map(load_player, pair))


if __name__ == "__main__":
    main(*sys.argv[1:])
