"""These calls run the race between moves. A host keeps several races by copying `race` in and out.

They are in every bot's module. For the stored modules of older releases, okgin.mjs also holds them as a small one.
"""

from collections.abc import Callable

import numpy as np

from gin_agents.search.figures import FIGURES, checked_cost, verdict, write_figures
from gin_agents.search.race import MOST_MOVES, RACE, add_world, end_round, start_race
from gin_env.kernels import Record, subroutine

# The host writes a world's `results` straight into the race, and reads `done`, `stop`, `racing` and
# `to_the_end` from it.
MEMORY = np.dtype(
    [("race", RACE), ("arguments", "i4", (4,)), ("figures", "f8", (MOST_MOVES, FIGURES)), ("cost", "f8", (2,))],
    align=True,
)


@subroutine
def _start(memory: Record) -> int:
    start_race(memory.race, memory.arguments[0], memory.arguments[1], memory.arguments[2])
    return 0


@subroutine
def _add_world(memory: Record) -> int:
    add_world(memory.race)
    if memory.race.done == memory.race.stop:
        end_round(memory.race)
    return 0


@subroutine
def _finish(memory: Record) -> int:
    for move in range(memory.race.moves):
        write_figures(memory.race, move, memory.figures[move])
    memory.cost[0], memory.cost[1] = checked_cost(memory.race)
    return verdict(memory.race)


CALLS: dict[str, Callable[[Record], int]] = {"start": _start, "add_world": _add_world, "finish": _finish}
