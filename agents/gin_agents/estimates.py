"""Estimate a mean, with its 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

ALPHA = 0.05
_SEQUENTIAL_TUNING = 100  # the boundary is tightest at some ten times this many pairs


@dataclass(frozen=True)
class Estimate:
    """An estimate is a mean, with the ends of its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def around(cls, mean: float, margin: float) -> "Estimate":
        """Make an estimate with an interval of `margin` on either side."""
        return cls(mean, mean - margin, mean + margin)

    @property
    def margin(self) -> float:
        """Return half the interval's width."""
        return (self.high - self.low) / 2

    def scaled(self, factor: float) -> "Estimate":
        """Return it in other units, for a `factor` above 0."""
        return Estimate(self.mean * factor, self.low * factor, self.high * factor)

    def mirrored(self, total: float = 0.0) -> "Estimate":
        """Return the same figure for the other player."""
        return Estimate(total - self.mean, total - self.high, total - self.low)


def t_quantile(degrees: int, alpha: float = ALPHA) -> float:
    """Return Student's two-sided point."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - alpha / 2))


def average_of(estimates: Sequence[Estimate]) -> Estimate:
    """Return the average of independent estimates."""
    margin = math.hypot(*(each.margin for each in estimates)) / len(estimates)
    return Estimate.around(float(np.mean([each.mean for each in estimates])), margin)


def anytime_quantile(pairs: int, alpha: float = ALPHA) -> float:
    """This is Robbins' normal-mixture boundary: with 95% probability, the interval holds at every sample size
    at once.
    """
    growth = (pairs + _SEQUENTIAL_TUNING) / _SEQUENTIAL_TUNING
    return math.sqrt((1 + _SEQUENTIAL_TUNING / pairs) * math.log(growth / alpha**2))


def ratio_of(sums: np.ndarray, anytime: bool = False, alpha: float = ALPHA) -> Estimate:
    """Return total points over total hands, from the sums of products of (1, points, hands) over independent samples.

    Matches differ in length, so the variance is that of a ratio.
    """
    pairs = round(float(sums[0, 0]))
    moments = sums.astype(float)
    mean = moments[0, 1] / moments[0, 2]
    squares = max(moments[1, 1] - 2 * mean * moments[1, 2] + mean**2 * moments[2, 2], 0.0)
    error = math.sqrt(squares * pairs / (pairs - 1)) / moments[0, 2]
    quantile = max(t_quantile(pairs - 1, alpha), anytime_quantile(pairs, alpha) if anytime else 0)
    return Estimate.around(float(mean), float(quantile * error))


def mean_of(values: Sequence[float] | np.ndarray, alpha: float = ALPHA) -> Estimate:
    """Return the mean of two or more independent values."""
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return Estimate.around(float(np.mean(values)), t_quantile(len(values) - 1, alpha) * error)


def side_of(estimate: Estimate, level: float = 0.0) -> int:
    """Return +1 or -1 where the interval lies wholly above or below `level`, and otherwise 0.

    An interval of no width comes from a few samples that happened to agree, and shows nothing.
    """
    return int(estimate.low > level) - int(estimate.high < level) if estimate.margin > 0 else 0


def as_columns(**estimates: Estimate | None) -> dict[str, Any]:
    """Return each as NAME, NAME_low and NAME_high."""
    parts = {"": "mean", "_low": "low", "_high": "high"}
    return {
        name + ending: each and getattr(each, part)
        for name, each in estimates.items()
        for ending, part in parts.items()
    }


def show(estimate: Estimate | None, form: str) -> str:
    if estimate is None:
        return "–"
    return f"{estimate.mean:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


@dataclass
class RunningMean:
    """It averages independent values without keeping them."""

    count: int = 0
    total: float = 0.0
    _squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        self._squares += value * value

    def estimate(self) -> Estimate:
        mean = self.total / self.count
        variance = max(self._squares - mean * self.total, 0.0) / (self.count - 1)
        return Estimate.around(mean, t_quantile(self.count - 1, ALPHA) * math.sqrt(variance / self.count))
