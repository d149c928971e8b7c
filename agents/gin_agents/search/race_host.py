"""Run many positions' races side by side. This is Python's host of `race.py`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gin_agents.estimates import Estimate
from gin_agents.players.scoring import ScoringPlayer, far_from
from gin_agents.search import race
from gin_agents.search.figures import FIGURES, WORLDS_AT, checked_cost, verdict, write_figures
from gin_agents.search.playouts import Playouts
from gin_agents.search.race import RACE, SEARCH, SLOTS, add_world, end_round, start_race
from gin_agents.search.worlds import MAX_WORLDS
from gin_env.game.player import Player
from gin_env.io.arguments import whole_number
from gin_env.kernels import KNOCK, STOCK, kernel
from gin_env.positions.position import to_positions
from gin_env.positions.rules import PRESETS

Play = Callable[[Playouts], np.ndarray | None]  # as `play_out`; None ends the races with the rounds that are done


@dataclass(frozen=True)
class MoveValue:
    points: Estimate  # the hand's result for the mover
    cost: Estimate  # behind the best move, on the same worlds
    match_win: Estimate
    worlds: int
    as_good: bool  # it cannot be told from the recommended move
    safer: bool  # it clearly gives up points and has a higher figure for the match than the best move


@dataclass(frozen=True)
class Finish:
    """This is one position's race, once it is over."""

    actions: Sequence[int]
    record: np.void

    @property
    def recommended(self) -> int:
        """Return the first action, unless another has clearly beaten it."""
        return self.actions[verdict(self.record)]

    @property
    def checked_cost(self) -> Estimate:
        """Return the first action's cost, free of the luck that picked the winner."""
        return Estimate.around(*checked_cost(self.record))

    def value_of(self, action: int) -> MoveValue:
        figures = np.empty(FIGURES)
        write_figures(self.record, self.actions.index(action), figures)
        points, cost, chance = (Estimate(*each) for each in figures[:WORLDS_AT].reshape(3, 3).tolist())
        worlds, as_good, safer = figures[WORLDS_AT:]
        return MoveValue(points, cost, chance, int(worlds), bool(as_good), bool(safer))


def check_worlds(worlds: object) -> int:
    return whole_number("worlds", worlds, 2, MAX_WORLDS)


def known_of_values(player: Player, views: np.ndarray) -> np.ndarray:
    """Tell, for each view, whether the errors of the player's values have been measured under rules like its own."""
    if not isinstance(player, ScoringPlayer) or not player.values_measured:
        return np.full(len(views), race.UNMEASURED)
    familiar = [far_from(each.rules, list(PRESETS.values())) is None for each in to_positions(views)]
    return np.where(familiar, race.MEASURED, race.UNMEASURED)


def run_races(
    play: Play,
    views: np.ndarray,
    entrants: Sequence[Sequence[int]],
    purpose: int,
    worlds: int,
    seed: int,
    *,
    values: np.ndarray | int = race.UNAVOIDABLE,
    kept: np.ndarray | None = None,
    priors: np.ndarray | None = None,
) -> list[Finish]:
    """Run a race between the `entrants` of each view.

    `values` is what is `known_of_values` there. `kept` is a further action for each view, and `priors` are by entrant.
    """
    races = np.zeros(len(views), RACE)
    actions = np.full((len(views), SLOTS), -1)
    for row, listed in enumerate(entrants):
        actions[row, : len(listed)] = listed
    if kept is not None:
        races["kept"] = actions == kept[:, None]
    if priors is not None:
        races["priors"][:, : priors.shape[1]] = priors
    races["values"] = values
    races["stock_left"] = views["stock_left"]
    races["may_knock"] = ((actions >= KNOCK) & (actions < STOCK)).any(axis=1)
    _start_all(races, purpose, (actions >= 0).sum(axis=1), worlds)
    actions[np.arange(len(views)), races["moves"]] = actions[:, 0]  # the anchor's
    while (running := races["done"] < races["stop"]).any():
        done, stop = min(races[["done", "stop"]][running].tolist())
        positions, moves = np.ascontiguousarray(
            np.nonzero(races["racing"] * ((races["done"] == done) & (races["stop"] == stop))[:, None])
        )
        entered = actions[positions, moves]
        to_the_end = races["to_the_end"][positions, moves] != 0
        results = play(Playouts(views, positions, entered, range(done, stop), seed, purpose != SEARCH, to_the_end))
        if results is None:
            break
        _finish_round(races, positions, moves, np.asarray(results, np.float32))
    return [Finish(listed, record) for listed, record in zip(entrants, races, strict=True)]


def legal_from(first: int, mask: np.ndarray) -> list[int]:
    """Return the entrants of a full race."""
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
            record = races[positions[first]]
            for world in range(results.shape[2]):
                for at in range(first, end):
                    record.results[0, moves[at]] = results[0, at, world]
                    record.results[1, moves[at]] = results[1, at, world]
                add_world(record)
            end_round(record)
            first = end
