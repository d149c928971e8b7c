"""Sum a sweep up: each setting across its seeds, and its difference from the reference."""

import dataclasses
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gin_agents.estimates import ALPHA, Estimate, as_columns, mean_of, side_of
from gin_agents.reporting.blocks import Block
from gin_agents.reporting.display import Displayed
from gin_agents.reporting.spreadsheets import to_csv
from gin_agents.sweeps.jobs import Figures
from gin_agents.sweeps.plan import SWEEP_VERSION, Meeting, Plan
from gin_env.io.files import write_atomically

MEASURES = ("points_per_hand", "match_win_rate")
BySeed = dict[int, Figures]


@dataclass(frozen=True)
class SettingResult:
    """With several seeds the intervals are across them. With one, they cover only the luck of the deals."""

    setting: str
    seeds: list[int]
    points_per_hand: Estimate
    match_win_rate: Estimate | None
    opponent: str = ""


@dataclass(frozen=True)
class HeadToHead(SettingResult):
    """This is a setting's result against another setting, whose runs it met seed by seed."""

    real: bool = False  # whether it is clear of level, allowing for how many such results the sweep has

    @property
    def verdict(self) -> str:
        """Return the verdict in words."""
        if not self.real:
            return f"Head to head, {self.setting} cannot be told from {self.opponent}."
        lead = self.match_win_rate.mean - 0.5 if self.match_win_rate else self.points_per_hand.mean
        return f"Head to head, {self.setting} {'beats' if lead > 0 else 'loses to'} {self.opponent}."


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
    opponent: str = ""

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


@dataclass(frozen=True, repr=False)
class SweepResults(Displayed):
    """This is what `sweep` gives. The settings, the differences and the runs are listed once for each opponent."""

    folder: Path
    settings: list[SettingResult]
    failures: dict[str, str]  # the reason, by run
    differences: list[Difference] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)  # each one's setting, seed, opponent, folder and figures
    head_to_head: list[HeadToHead] = field(default_factory=list)

    def rows(self) -> list[dict[str, Any]]:
        """Return a plain dictionary for each run and opponent, as for `pandas.DataFrame`."""
        return [
            {key: value for key, value in run.items() if key not in MEASURES}
            | as_columns(**{measure: run[measure] and Estimate(**run[measure]) for measure in MEASURES})
            for run in self.runs
        ]

    def text_blocks(self) -> list[Block]:
        from gin_agents.sweeps.report import describe_sweep  # late, as it reads results

        return describe_sweep(self)


def _across_seeds(figures: list[dict[str, float]], is_rate: bool) -> Estimate:
    estimate = mean_of([each["mean"] for each in figures]) if len(figures) > 1 else Estimate(**figures[0])
    return Estimate(estimate.mean, max(estimate.low, 0), min(estimate.high, 1)) if is_rate else estimate


def compare(
    results: dict[str, BySeed], references: dict[str, str], opponent: str = "", opponents: int = 1
) -> list[Difference]:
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
            strict = mean_of(gaps, ALPHA / (len(pairs) * opponents))
        else:
            gap = strict = Estimate.around(gaps[0], math.hypot(*(Estimate(**each[measure]).margin for each in runs[0])))
        real = len(gaps) > 1 and side_of(strict) != 0
        differences.append(
            Difference(arm, references[arm], measure, len(gaps), **vars(gap), real=real, opponent=opponent)
        )
    return differences


def _setting_result(setting: str, opponent: str, by_seed: BySeed) -> SettingResult:
    points, wins = ([figures[measure] for figures in by_seed.values()] for measure in MEASURES)
    rate = _across_seeds(wins, is_rate=True) if wins[0] else None
    return SettingResult(setting, list(by_seed), _across_seeds(points, is_rate=False), rate, opponent)


def _head_to_head(meetings: dict[Meeting, Figures]) -> list[HeadToHead]:
    grouped: dict[tuple[str, str], BySeed] = {}
    for (first, second), figures in meetings.items():
        grouped.setdefault((first.setting, second.setting), {})[first.config.seed] = figures
    results = []
    for (setting, opponent), by_seed in grouped.items():
        result = _setting_result(setting, opponent, by_seed)
        measure, level = ("match_win_rate", 0.5) if result.match_win_rate else ("points_per_hand", 0.0)
        means = [figures[measure]["mean"] for figures in by_seed.values()]
        real = len(means) > 1 and side_of(mean_of(means, ALPHA / len(grouped)), level) != 0
        results.append(HeadToHead(**vars(result), real=real))
    return results


def summarise(
    plan: Plan, pairings: dict[str, dict[str, Figures]], meetings: dict[Meeting, Figures], failures: dict[str, str]
) -> SweepResults:
    """Write `results.json` and `results.csv`. `pairings` are by finished run and opponent."""
    results = SweepResults(plan.out, [], failures, head_to_head=_head_to_head(meetings))
    references = {run.setting: run.reference for run in plan.runs}
    for opponent in plan.opponents:
        by_setting: dict[str, BySeed] = {}
        for run in (run for run in plan.runs if run.name in pairings):
            figures = pairings[run.name][opponent]
            by_setting.setdefault(run.setting, {})[run.config.seed] = figures
            entry = {"setting": run.setting, "seed": run.config.seed, "opponent": opponent, "folder": run.name}
            results.runs.append(entry | {measure: figures[measure] for measure in MEASURES})
        results.settings.extend(_setting_result(setting, opponent, each) for setting, each in by_setting.items())
        results.differences.extend(compare(by_setting, references, opponent, len(plan.opponents)))
    _write(plan, results)
    return results


def _write(plan: Plan, results: SweepResults) -> None:
    def plain(entry: Any) -> dict[str, Any]:
        """A lone opponent is named once, in `evaluation`."""
        return {key: value for key, value in dataclasses.asdict(entry).items() if key != "opponent" or has_several}

    has_several = len(plan.opponents) > 1
    settings = list(map(plain, results.settings))
    evaluation = {"opponents": plan.opponents, **plan.terms} if has_several else plan.evaluation(plan.opponents[0])
    document = {"version": SWEEP_VERSION, "evaluation": evaluation, "settings": settings, "failures": results.failures}
    if len(plan.runs) > 1:
        document |= {"differences": list(map(plain, results.differences)), "runs": results.runs}
    if plan.head_to_head:
        document["head_to_head"] = list(map(dataclasses.asdict, results.head_to_head))
    write_atomically(plan.out / "results.json", json.dumps(document, indent=2) + "\n")

    gaps = {
        (each.arm, each.opponent): {
            f"difference_{part}": getattr(each, part) for part in ("mean", "low", "high", "real")
        }
        for each in results.differences
    }
    rows = [
        {"setting": result.setting, "seeds": len(result.seeds)}
        | ({"opponent": result.opponent} if has_several else {})
        | {f"{measure}_{part}": value for measure in MEASURES for part, value in (entry[measure] or {}).items()}
        | gaps.get((result.setting, result.opponent), {})
        for result, entry in zip(results.settings, settings, strict=True)
    ]
    write_atomically(plan.out / "results.csv", to_csv(rows))
