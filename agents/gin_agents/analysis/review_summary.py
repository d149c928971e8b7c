"""Keep a review's running totals, and its worst moves."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from gin_agents.analysis.mistakes import Disagreement, HandReview
from gin_agents.estimates import Estimate, RunningMean

MOST_HANDS_LISTED = 100


def _as_json(each: Disagreement) -> dict[str, Any]:
    listed = vars(each) | {"position": each.position.to_dict(), "gap": each.gap if math.isfinite(each.gap) else None}
    listed["reasons"] = each.reasons
    return {key: vars(value) if key == "cost" else value for key, value in listed.items() if key != "cost" or value}


@dataclass
class ReviewSummary:
    adviser: str
    top: int
    worlds: int | None = None
    hands: int = 0
    decisions: int = 0
    disagreements: int = 0
    lost_by: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # by player
    errors_by: defaultdict[str, RunningMean] = field(default_factory=lambda: defaultdict(RunningMean))
    interrupted: bool = False
    strongest: list[Disagreement] = field(default_factory=list)
    kept: list[HandReview] = field(default_factory=list)  # the first hands, and those of the strongest
    _points: RunningMean = field(default_factory=RunningMean)  # of each hand
    _adjusted_points: RunningMean = field(default_factory=RunningMean)  # with the luck taken out
    _errors: RunningMean = field(default_factory=RunningMean)  # of each decision

    def add(self, reviews: list[HandReview]) -> None:
        for hand in reviews:
            self.hands += 1
            self.decisions += hand.decisions
            self.disagreements += len(hand.found)
            for each in hand.found:
                if each.cost:
                    self.lost_by[hand.label(each.seat)] += each.cost.mean
            for error, seat in zip(hand.errors, hand.movers, strict=True):
                self._errors.add(error)
                self.errors_by[hand.label(seat)].add(error)
            if hand.luck is not None and hand.points is not None:
                self._points.add(hand.points)
                self._adjusted_points.add(hand.points - hand.luck)
        found = (each for hand in reviews for each in hand.found)
        self.strongest = heapq.nlargest(self.top, [*self.strongest, *found], key=lambda each: each.weight)
        wanted = {each.hand for each in self.strongest}
        hands = enumerate([*self.kept, *reviews])
        self.kept = [hand for at, hand in hands if at < MOST_HANDS_LISTED or hand.number in wanted]

    @property
    def listed(self) -> list[HandReview]:
        """Return the first hands, if they were played out or adjusted."""
        return [hand for hand in self.kept[:MOST_HANDS_LISTED] if hand.luck is not None]

    @property
    def lost(self) -> float:
        return sum(self.lost_by.values(), 0.0)

    @property
    def lost_per_decision(self) -> float:
        return self.lost / max(self.decisions, 1)

    @property
    def error_rate(self) -> Estimate | None:
        """Return the points lost a decision, small slips included, as `grade` counts them."""
        return self._errors.estimate() if self._errors.count > 1 else None

    @property
    def points_and_luck(self) -> tuple[float, float]:
        """Return the totals over finished hands."""
        plain = self._points.total
        adjusted = self._adjusted_points.total
        return plain, plain - adjusted

    @property
    def points_per_hand(self) -> tuple[Estimate, Estimate] | None:
        """Return them as scored, and with the luck taken out; or None with fewer than two finished hands."""
        return (self._points.estimate(), self._adjusted_points.estimate()) if self._points.count > 1 else None

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        document: dict[str, Any] = {"schema": 1, "decisions": self.decisions, "disagreements": self.disagreements}
        document["strongest"] = list(map(_as_json, self.strongest))
        if self.worlds:
            document |= {
                "worlds": self.worlds,
                "points_lost": self.lost,
                "points_lost_by": self.lost_by,
                "points_lost_per_decision": self.lost_per_decision,
                "error_rate": self.error_rate and vars(self.error_rate),
            }
        if self.listed:
            document |= dict(zip(("points", "luck"), self.points_and_luck, strict=True))
            for key, estimate in zip(
                ("points_per_hand", "luck_adjusted"), self.points_per_hand or (None, None), strict=True
            ):
                document[key] = estimate and vars(estimate)
            document["hands"] = [
                {"hand": hand.number, "points": hand.points, "luck": hand.luck}
                | ({"points_lost": hand.lost()} if self.worlds else {})
                for hand in self.listed
            ]
        return document | ({"interrupted": True} if self.interrupted else {})
