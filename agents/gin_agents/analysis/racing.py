"""Running many positions' races side by side. This is Python's host of `race.py`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gin_agents.analysis import race as kernels
from gin_agents.analysis.estimates import Estimate
from gin_agents.analysis.playouts import Playouts
from gin_agents.analysis.race import FIGURES, MOST_MOVES, RACE, SEARCH, add_world, end_round, start_race
from gin_agents.analysis.worlds import MAX_WORLDS
from gin_env.io.arguments import whole_number
from gin_env.kernels import kernel

Play = Callable[[Playouts], np.ndarray | None]  # as `play_out`; None ends the races with the rounds that are done


@dataclass(frozen=True)
class MoveValue:
    points: Estimate  # the hand's result for the mover
    cost: Estimate  # behind the best move, on the same worlds
    match_win: Estimate
    worlds: int


@dataclass(frozen=True)
class Finish:
    """One position's race, once it is over."""

    actions: Sequence[int]
    record: np.void

    @property
    def recommended(self) -> int:
        """The first action, unless another has clearly beaten it."""
        return self.actions[kernels.verdict(self.record)[0]]

    @property
    def checked_cost(self) -> float:
        """The first action's, free of the luck that picked the winner."""
        return kernels.verdict(self.record)[1]

    def value_of(self, action: int) -> MoveValue:
        kernels.write_figures(self.record, self.actions.index(action), figures := np.empty(FIGURES))
        points, cost, chance = (Estimate(*each) for each in figures[:9].reshape(3, 3).tolist())
        return MoveValue(points, cost, chance, int(figures[9]))


def check_worlds(worlds: object) -> int:
    return whole_number("worlds", worlds, 2, MAX_WORLDS)


def run_races(
    play: Play,
    views: np.ndarray,
    entrants: Sequence[Sequence[int]],
    purpose: int,
    worlds: int,
    seed: int,
    *,
    kept: np.ndarray | None = None,
    gaps: np.ndarray | None = None,
) -> list[Finish]:
    """A race between the `entrants` of each view. `kept` is a further action for each, and `gaps` are by action."""
    races, actions = np.zeros(len(views), RACE), np.full((len(views), MOST_MOVES), -1)
    for row, listed in enumerate(entrants):
        actions[row, : len(listed)] = listed
    if kept is not None:
        races["kept"] = actions == kept[:, None]
    if gaps is not None:
        races["gaps"] = np.take_along_axis(gaps, actions, 1)
    _start_all(races, purpose, (actions >= 0).sum(axis=1), worlds)
    while (running := races["done"] < races["stop"]).any():
        done, stop = min(races[["done", "stop"]][running].tolist())
        positions, moves = np.ascontiguousarray(
            np.nonzero(races["racing"] * ((races["done"] == done) & (races["stop"] == stop))[:, None])
        )
        results = play(
            Playouts(views, positions, actions[positions, moves], range(done, stop), seed, purpose != SEARCH)
        )
        if results is None:
            break
        _finish_round(races, positions, moves, np.asarray(results, np.float32))
    return [Finish(listed, race) for listed, race in zip(entrants, races, strict=True)]


def legal_from(first: int, mask: np.ndarray) -> list[int]:
    """The entrants of a full race."""
    return [first, *(action for action in np.flatnonzero(mask).tolist() if action != first)]


@kernel
def _start_all(races: np.ndarray, purpose: int, moves: np.ndarray, worlds: int) -> None:
    for row in range(len(races)):
        start_race(races[row], purpose, moves[row], worlds)


@kernel
def _finish_round(races: np.ndarray, positions: np.ndarray, moves: np.ndarray, results: np.ndarray) -> None:
    first = 0
    for end in range(1, len(positions) + 1):
        if end == len(positions) or positions[end] != positions[first]:
            race = races[positions[first]]
            for world in range(results.shape[2]):
                for at in range(first, end):
                    race.results[0, moves[at]], race.results[1, moves[at]] = (
                        results[0, at, world],
                        results[1, at, world],
                    )
                add_world(race)
            end_round(race)
            first = end
