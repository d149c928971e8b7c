"""A sweep's results across seeds: the table, its files and its plot."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gin_agents.distributed.sweeps.plan import SWEEP_VERSION, Plan
from gin_agents.estimates import Estimate, mean_of
from gin_agents.plots import new_figure, plain_label, save_figure
from gin_agents.spreadsheets import to_csv
from gin_env.io.files import write_atomically

MEASURES = ("points_per_hand", "match_win_rate")


@dataclass(frozen=True)
class SettingResult:
    """With several seeds the intervals are across them. With one, they cover only the luck of the deals."""

    setting: str
    seeds: list[int]
    points_per_hand: Estimate
    match_win_rate: Estimate | None


@dataclass(frozen=True)
class SweepResults:
    folder: Path
    settings: list[SettingResult]
    failures: dict[str, str]  # the reason, by run


def _across_seeds(figures: list[dict[str, float]], is_rate: bool) -> Estimate:
    estimate = mean_of([each["mean"] for each in figures]) if len(figures) > 1 else Estimate(**figures[0])
    return Estimate(estimate.mean, max(estimate.low, 0), min(estimate.high, 1)) if is_rate else estimate


def summarise(plan: Plan, pairings: dict[str, dict[str, Any]], failures: dict[str, str]) -> SweepResults:
    """Write `results.json`, `results.csv` and `results.png`."""
    settings = []
    for setting in dict.fromkeys(run.setting for run in plan.runs if run.name in pairings):
        runs = [run for run in plan.runs if run.setting == setting and run.name in pairings]
        points, wins = ([pairings[run.name][measure] for run in runs] for measure in MEASURES)
        rate = _across_seeds(wins, is_rate=True) if wins[0] else None
        settings.append(SettingResult(setting, [run.config.seed for run in runs], _across_seeds(points, False), rate))
    listed = [dataclasses.asdict(each) for each in settings]
    document = {"version": SWEEP_VERSION, "evaluation": plan.evaluation, "settings": listed, "failures": failures}
    write_atomically(plan.out / "results.json", json.dumps(document, indent=2) + "\n")
    rows = [
        {"setting": each["setting"], "seeds": len(each["seeds"])}
        | {f"{measure}_{part}": value for measure in MEASURES for part, value in (each[measure] or {}).items()}
        for each in listed
    ]
    write_atomically(plan.out / "results.csv", to_csv(rows))
    if settings:
        _plot(plan, settings)
    return SweepResults(plan.out, settings, failures)


def _plot(plan: Plan, settings: list[SettingResult]) -> None:
    figure = new_figure(8, min(1.6 + 0.35 * len(settings), 100))
    axes = figure.subplots()
    estimates = [each.match_win_rate or each.points_per_hand for each in settings]
    errors = [[each.mean - each.low for each in estimates], [each.high - each.mean for each in estimates]]
    axes.errorbar([each.mean for each in estimates], range(len(settings)), xerr=errors, fmt="o", capsize=4)
    axes.set_yticks(range(len(settings)), [plain_label(each.setting) for each in settings])
    measure = "share of matches won" if settings[0].match_win_rate else "points a hand"
    axes.set(xlabel=plain_label(f"{measure} against {plan.evaluation['opponent']}"), ylim=(len(settings) - 0.5, -0.5))
    axes.set_title("Mean and 95% interval across seeds")
    axes.grid(axis="x", alpha=0.3)
    save_figure(figure, plan.out / "results.png")
