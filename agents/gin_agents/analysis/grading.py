"""Grading any player by the points that it loses a decision, on a fixed set of priced positions."""

import functools
import gzip
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gin_agents.analysis.estimates import ALPHA, Estimate, ratio_of
from gin_env import Position
from gin_env.io.errors import InputError

SET_VERSION = 1
KINDS, STAGES = ("offer", "draw", "discard", "knock"), ("early", "middle", "late")
_SET_FILE = Path(__file__).with_name(f"priced-positions-{SET_VERSION}.json.gz")
_COSTLIEST = 5


def kind_of(position: Position) -> str:
    """A discard is of the kind `knock` wherever a knock is legal."""
    return "knock" if position.legal_moves()[-1].startswith("knock") else position.phase


def stage_of(position: Position) -> str:
    """By the seat's own turn: up to the third, up to the seventh, or later."""
    turn = sum(" " in move for move in position.moves) // 2 + 1
    return STAGES[(turn > 3) + (turn > 7)]


class Priced(NamedTuple):
    position: Position
    weight: float  # how many ordinary decisions it stands for, against the others
    best: str
    costs: dict[str, float]  # of each legal move, in points behind `best`; luck can put one a little under 0


@functools.cache
def priced_positions() -> list[Priced]:
    entries = json.loads(gzip.decompress(_SET_FILE.read_bytes()))["positions"]
    return [
        Priced(Position.from_dict(each["position"]), each["weight"], each["best"], each["costs"]) for each in entries
    ]


class Answer(NamedTuple):
    move: str | None
    failure: str | None = None  # why there is no move


@dataclass(frozen=True)
class Slip:
    """One of a graded player's costliest decisions."""

    number: int  # of the position in the set, from 1
    position: Position
    played: str
    better: str
    cost: float


@dataclass(frozen=True)
class Grade:
    """What `grade` gives. Each rate is in points lost a decision of ordinary play; None if too few were asked."""

    name: str
    answers: dict[int, Answer] = field(repr=False)  # by the position's index
    replies: dict[str, int] | None = None  # a text player's, by what became of them
    unanswered: int = 0  # the positions that are left out because its service never answered

    @property
    def positions(self) -> int:
        """How many were answered, or failed."""
        return len(self.answers)

    @property
    def error_rate(self) -> Estimate:
        """The points lost a decision. A failed answer costs what the worst legal move does."""
        return _weighted_mean(self._costs)

    @property
    def by_kind(self) -> dict[str, Estimate | None]:
        """The error rate at offers, draws, discards, and discards where a knock is legal."""
        return self._split_by(kind_of, KINDS)

    @property
    def by_stage(self) -> dict[str, Estimate | None]:
        """The error rate in the seat's first three turns, its next four, and the rest."""
        return self._split_by(stage_of, STAGES)

    @property
    def failures(self) -> list[str]:
        """The reason for each answer that failed."""
        return [answer.failure or "" for answer in self.answers.values() if answer.move is None]

    @property
    def costliest(self) -> list[Slip]:
        """Its five worst moves."""
        rows = [
            row
            for row in sorted(self._costs, key=lambda row: -self._costs[row])
            if self.answers[row].move and self._costs[row] > 0
        ]
        listed = ((row, priced_positions()[row], self.answers[row].move or "") for row in rows[:_COSTLIEST])
        return [Slip(row + 1, each.position, move, each.best, each.costs[move]) for row, each, move in listed]

    def minus(self, other: "Grade") -> Estimate:
        """Its error rate less another's, paired on the positions that both were asked about."""
        return gap_between(self, other)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints for it."""
        entry: dict[str, Any] = {"name": self.name, "positions": self.positions, "error_rate": vars(self.error_rate)}
        for key, rates in (("by_kind", self.by_kind), ("by_stage", self.by_stage)):
            entry[key] = {name: rate and vars(rate) for name, rate in rates.items()}
        entry |= {"failed": len(self.failures), "first_failure": next(iter(self.failures), None)}
        entry["unanswered"] = self.unanswered
        entry["costliest"] = [vars(slip) | {"position": slip.position.to_dict()} for slip in self.costliest]
        return entry if self.replies is None else entry | {"replies": self.replies}

    @functools.cached_property
    def _costs(self) -> dict[int, float]:
        costs = {row: priced_positions()[row].costs for row in sorted(self.answers)}
        return {row: each.get(self.answers[row].move or "", max(each.values())) for row, each in costs.items()}

    def _split_by(self, label: Callable[[Position], str], names: Sequence[str]) -> dict[str, Estimate | None]:
        parts: dict[str, dict[int, float]] = {name: {} for name in names}
        for row, cost in self._costs.items():
            parts[label(priced_positions()[row].position)][row] = cost
        return {name: _weighted_mean(costs) if len(costs) > 1 else None for name, costs in parts.items()}


def gap_between(one: Grade, other: Grade, alpha: float = ALPHA) -> Estimate:
    gaps = {row: cost - other._costs[row] for row, cost in one._costs.items() if row in other._costs}
    if len(gaps) < 2:
        raise InputError(f"{one.name} and {other.name} have too few positions in common to be compared")
    return _weighted_mean(gaps, alpha)


def _weighted_mean(costs: dict[int, float], alpha: float = ALPHA) -> Estimate:
    weights = np.array([priced_positions()[row].weight for row in costs])
    columns = np.stack([np.ones(len(costs)), weights * list(costs.values()), weights])
    return ratio_of(columns @ columns.T, alpha=alpha)
