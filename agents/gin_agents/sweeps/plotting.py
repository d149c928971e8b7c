"""Draw a sweep's two pictures: the settings side by side, and their learning curves."""

import contextlib
from typing import Any

import numpy as np

from gin_agents.reporting.plots import new_figure, plain_label, save_figure
from gin_agents.sweeps.plan import Plan
from gin_agents.sweeps.summary import SettingResult
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.metrics import read_metrics

_MOST_CURVES = 10


def plot_results(plan: Plan, settings: list[SettingResult]) -> None:
    """Draw a panel for each opponent."""
    figure = new_figure(8, min(1.6 * len(plan.opponents) + 0.35 * len(settings), 100))
    for (axes,), opponent in zip(figure.subplots(len(plan.opponents), squeeze=False), plan.opponents, strict=True):
        shown = [each for each in settings if each.opponent == opponent]
        estimates = [each.match_win_rate or each.points_per_hand for each in shown]
        errors = [[each.mean - each.low for each in estimates], [each.high - each.mean for each in estimates]]
        axes.errorbar([each.mean for each in estimates], range(len(shown)), xerr=errors, fmt="o", capsize=4)
        axes.set_yticks(range(len(shown)), [plain_label(each.setting) for each in shown])
        measure = "share of matches won" if shown[0].match_win_rate else "points a hand"
        axes.set(xlabel=plain_label(f"{measure} against {opponent}"), ylim=(len(shown) - 0.5, -0.5))
        axes.grid(axis="x", alpha=0.3)
    figure.suptitle("Mean and 95% interval across seeds")
    save_figure(figure, plan.out / "results.png")


def _curves_of(plan: Plan, setting: str) -> list[np.ndarray]:
    """Return, for each seed, rows of (steps in millions, minutes, points a hand against the panel)."""
    curves = []
    for run in (run for run in plan.runs if run.setting == setting):
        with contextlib.suppress(ValueError):  # a run that failed, or whose log is gone, has no curve
            rows = read_metrics(RunFolder(plan.out / run.name))
            scores = [[value for key, value in row.items() if key.startswith("points_per_hand/")] for row in rows]
            points = [
                (row["steps"] / 1e6, row["seconds"] / 60, np.mean(each))
                for row, each in zip(rows, scores, strict=True)
                if each
            ]
            curves += [np.array(points)] if points else []
    return curves


def _draw(axes: Any, curves: list[np.ndarray], column: int, label: str) -> None:
    """Seeds are validated at different moments, so their curves are read off at common ones."""
    moments = np.linspace(max(each[0, column] for each in curves), min(each[-1, column] for each in curves), 25)
    values = np.array([np.interp(moments, each[:, column], each[:, 2]) for each in curves])
    (line,) = axes.plot(moments, values.mean(axis=0), label=label, marker="." if np.ptp(moments) == 0 else "")
    axes.fill_between(moments, values.min(axis=0), values.max(axis=0), color=line.get_color(), alpha=0.15, linewidth=0)


def plot_curves(plan: Plan, settings: list[str]) -> None:
    figure = new_figure(10, 4.2)
    both = figure.subplots(1, 2, sharey=True)
    for each in settings[:_MOST_CURVES]:
        curves = _curves_of(plan, each)
        for column, axes in enumerate(both if curves else ()):
            _draw(axes, curves, column, plain_label(each))
    for axes, label in zip(both, ("millions of steps", "minutes"), strict=True):
        axes.set(xlabel=label)
        axes.grid(alpha=0.3)
    both[0].set(ylabel="points a hand against the validation panel")
    if both[0].lines:
        both[1].legend(both[1].lines, [line.get_label() for line in both[1].lines])
    shown = f" of the first {_MOST_CURVES} settings" if len(settings) > _MOST_CURVES else ""
    figure.suptitle(f"Learning curves{shown}: the mean over seeds, with a band from the worst to the best")
    save_figure(figure, plan.out / "curves.png")
