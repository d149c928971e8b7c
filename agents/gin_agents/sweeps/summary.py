"""Sum a sweep up: each setting across its seeds, and its difference from the reference."""

import dataclasses
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gin_agents.estimates import ALPHA, Estimate, mean_of, side_of
from gin_agents.reporting.spreadsheets import to_csv
from gin_agents.sweeps.plan import SWEEP_VERSION, Plan
from gin_env.io.files import write_atomically

MEASURES = ("points_per_hand", "match_win_rate")
BySeed = dict[int, dict[str, Any]]  # each run's pairing, as in `evaluate --json`


@dataclass(frozen=True)
class SettingResult:
    """With several seeds the intervals are across them. With one, they cover only the luck of the deals."""

    setting: str
    seeds: list[int]
    points_per_hand: Estimate
    match_win_rate: Estimate | None


@dataclass(frozen=True)
class Difference:
    """This is an arm's gap from its reference, paired by seed and so by deals too."""

    arm: str
    reference: str
    measure: str  # "match_win_rate" if matches were played, and else "points_per_hand"
    seeds: int
    mean: float
    low: float  # of the 95% interval for this gap alone
    high: float
    real: bool  # whether it is clear of zero, allowing for how many gaps the sweep has

    @property
    def verdict(self) -> str:
        """Return the verdict in words."""
        if self.seeds < 2:
            return f"{self.arm} cannot be compared with {self.reference} on one seed."
        if self.real:
            return f"{self.arm} is {'better' if self.mean > 0 else 'worse'} than {self.reference}."
        if self.low > 0 or self.high < 0:
            return f"{self.arm} may differ from {self.reference}, but among so many comparisons that could be chance."
        return f"{self.arm} cannot be told from {self.reference}."


@dataclass(frozen=True)
class SweepResults:
    """This is what `sweep` gives."""

    folder: Path
    settings: list[SettingResult]
    failures: dict[str, str]  # the reason, by run
    differences: list[Difference] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)  # each one's setting, seed and figures


def _across_seeds(figures: list[dict[str, float]], is_rate: bool) -> Estimate:
    estimate = mean_of([each["mean"] for each in figures]) if len(figures) > 1 else Estimate(**figures[0])
    return Estimate(estimate.mean, max(estimate.low, 0), min(estimate.high, 1)) if is_rate else estimate


def compare(results: dict[str, BySeed], references: dict[str, str]) -> list[Difference]:
    """The chance of calling any gap real by mistake is held to 5%, by Bonferroni's rule."""
    pairs = {
        arm: [(own, results[reference][seed]) for seed, own in results[arm].items() if seed in results[reference]]
        for arm, reference in references.items()
        if arm != reference and {arm, reference} <= results.keys()
    }
    differences = []
    for arm, runs in ((arm, runs) for arm, runs in pairs.items() if runs):
        measure = "match_win_rate" if runs[0][0]["match_win_rate"] else "points_per_hand"
        gaps = [own[measure]["mean"] - other[measure]["mean"] for own, other in runs]
        if len(gaps) > 1:
            gap = mean_of(gaps)
            strict = mean_of(gaps, ALPHA / len(pairs))
        else:
            gap = strict = Estimate.around(gaps[0], math.hypot(*(Estimate(**each[measure]).margin for each in runs[0])))
        real = len(gaps) > 1 and side_of(strict) != 0
        differences.append(Difference(arm, references[arm], measure, len(gaps), **vars(gap), real=real))
    return differences


def summarise(plan: Plan, pairings: dict[str, dict[str, Any]], failures: dict[str, str]) -> SweepResults:
    """Write `results.json` and `results.csv`."""
    results: dict[str, BySeed] = {}
    for run in (run for run in plan.runs if run.name in pairings):
        results.setdefault(run.setting, {})[run.config.seed] = pairings[run.name]
    settings = []
    differences = compare(results, {run.setting: run.reference for run in plan.runs})
    for setting, by_seed in results.items():
        points, wins = ([pairing[measure] for pairing in by_seed.values()] for measure in MEASURES)
        rate = _across_seeds(wins, is_rate=True) if wins[0] else None
        settings.append(SettingResult(setting, list(by_seed), _across_seeds(points, False), rate))
    runs = [
        {"setting": setting, "seed": seed, **{measure: pairing[measure] for measure in MEASURES}}
        for setting, by_seed in results.items()
        for seed, pairing in by_seed.items()
    ]
    listed = [dataclasses.asdict(each) for each in settings]
    document = {"version": SWEEP_VERSION, "evaluation": plan.evaluation, "settings": listed, "failures": failures}
    if len(plan.runs) > 1:
        document |= {"differences": [vars(each) for each in differences], "runs": runs}
    write_atomically(plan.out / "results.json", json.dumps(document, indent=2) + "\n")
    gaps = {
        each.arm: {f"difference_{part}": getattr(each, part) for part in ("mean", "low", "high", "real")}
        for each in differences
    }
    rows = [
        {"setting": each["setting"], "seeds": len(each["seeds"])}
        | {f"{measure}_{part}": value for measure in MEASURES for part, value in (each[measure] or {}).items()}
        | gaps.get(each["setting"], {})
        for each in listed
    ]
    write_atomically(plan.out / "results.csv", to_csv(rows))
    return SweepResults(plan.out, settings, failures, differences, runs)
