"""A review's running totals, which take the same memory for a record of any length."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gin_agents.analysis.estimates import Estimate, ratio_of, show
from gin_agents.analysis.reviewing import Disagreement, HandReview
from gin_agents.reporting.pages import TextTable
from gin_env.io.errors import counted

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
    interrupted: bool = False
    strongest: list[Disagreement] = field(default_factory=list)
    kept: list[HandReview] = field(default_factory=list)  # the first hands, and those of the strongest
    _moments: np.ndarray = field(default_factory=lambda: np.zeros((2, 3, 3)))  # of the plain and adjusted points
    _errors: np.ndarray = field(default_factory=lambda: np.zeros((3, 3)))  # likewise of each decision's error

    def add(self, reviews: list[HandReview]) -> None:
        for hand in reviews:
            self.hands, self.decisions = self.hands + 1, self.decisions + hand.decisions
            self.disagreements += len(hand.found)
            for each in hand.found:
                if each.cost:
                    self.lost_by[each.player] += each.cost.mean
            for error in hand.errors:
                self._errors += np.outer([1, error, 1], [1, error, 1])
            if hand.luck is not None and hand.points is not None:
                for moments, points in zip(self._moments, (hand.points, hand.points - hand.luck), strict=True):
                    moments += np.outer([1, points, 1], [1, points, 1])
        found = (each for hand in reviews for each in hand.found)
        self.strongest = heapq.nlargest(self.top, [*self.strongest, *found], key=lambda each: each.weight)
        wanted = {each.hand for each in self.strongest}
        hands = enumerate([*self.kept, *reviews])
        self.kept = [hand for at, hand in hands if at < MOST_HANDS_LISTED or hand.number in wanted]

    @property
    def listed(self) -> list[HandReview]:
        """The first hands, if they were played out or adjusted."""
        return [hand for hand in self.kept[:MOST_HANDS_LISTED] if hand.luck is not None]

    @property
    def lost(self) -> float:
        return sum(self.lost_by.values(), 0.0)

    @property
    def lost_per_decision(self) -> float:
        return self.lost / max(self.decisions, 1)

    @property
    def error_rate(self) -> Estimate | None:
        """The points lost a decision, small slips included, as `grade` counts them."""
        return ratio_of(self._errors) if self._errors[0, 0] > 1 else None

    @property
    def points_and_luck(self) -> tuple[float, float]:
        """The totals over finished hands."""
        plain, adjusted = self._moments[:, 0, 1].tolist()
        return plain, plain - adjusted

    @property
    def points_per_hand(self) -> tuple[Estimate, Estimate] | None:
        """Plain, and with the luck taken out; None with fewer than two finished hands."""
        return (ratio_of(self._moments[0]), ratio_of(self._moments[1])) if self._moments[0, 0, 0] > 1 else None

    def findings(self) -> list[str]:
        decisions = f"{self.disagreements:,} of {self.decisions:,} decisions in {counted(self.hands, 'hand')}"
        lines = ["Interrupted: this review is partial."] if self.interrupted else []
        if self.worlds:
            lines.append(f"{decisions} were clearly worse than the best.")
            lines.append(f"They cost {self.lost:.1f} points, or {self.lost_per_decision:.2f} a decision.")
            if self.error_rate:
                lines.append(
                    f"With the smaller slips, the error rate is {show(self.error_rate, '.2f')} points a decision."
                )
            if self.lost_by:
                most = heapq.nlargest(4, self.lost_by, key=self.lost_by.__getitem__)
                lines.append("By player: " + ", ".join(f"{name} {self.lost_by[name]:.1f}" for name in most) + ".")
            lines.append(f"On up to {self.worlds:,} worlds, {self.adviser} played each move out for both sides.")
        else:
            lines.append(f"{self.adviser} disagrees with {decisions}.")
        if self.listed:
            points, luck = self.points_and_luck
            whom = " and ".join(dict.fromkeys(hand.player for hand in self.listed))
            lines.append(f"For {whom} the result was {points:+,.0f} points, and the luck of the stock {luck:+,.0f}.")
        if rates := self.points_per_hand:
            lines.append(f"That is {show(rates[0], '+.1f')} a hand, and {show(rates[1], '+.1f')} without the luck.")
        return lines

    def hand_table(self) -> TextTable:
        columns = ["hand", "for", "points", "luck", *(["cost of all mistakes found"] if self.worlds else [])]
        rows = [
            [
                str(hand.number),
                hand.player,
                "–" if hand.points is None else f"{hand.points:+}",
                "–" if hand.points is None else f"{hand.luck:+.1f}",
                f"{hand.lost:.1f}",
            ]
            for hand in self.listed
        ]
        return TextTable("By hand", columns, [row[: len(columns)] for row in rows])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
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
                | ({"points_lost": hand.lost} if self.worlds else {})
                for hand in self.listed
            ]
        return document | ({"interrupted": True} if self.interrupted else {})
