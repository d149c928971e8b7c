"""Present a sweep for people to read."""

from collections.abc import Sequence
from typing import Any

from gin_agents.estimates import Estimate, show
from gin_agents.reporting.blocks import Block, Note, Prose, TextTable
from gin_agents.reporting.pages import picture
from gin_agents.sweeps.summary import Difference, SettingResult, SweepResults


def describe_sweep(results: SweepResults) -> list[Block]:
    blocks: list[Block] = []
    opponents = list(dict.fromkeys(each.opponent for each in results.settings))
    if len(results.runs) > len(results.settings):
        blocks.append(_runs_table(results.runs, opponents))
    title = "Mean and 95% interval across seeds (with one seed, across deals only)"
    blocks.append(_settings_table(title, results.settings))
    if results.differences:
        blocks.append(_differences_table(results.differences))
    if results.head_to_head:
        blocks.append(_settings_table("Head to head, seed by seed", results.head_to_head))
    for each in results.differences:
        blocks.append(Prose(each.verdict if len(opponents) == 1 else f"Against {each.opponent}: {each.verdict}"))
    blocks += [Prose(each.verdict) for each in results.head_to_head]
    blocks += [Note(f"FAILED {name}: {reason}") for name, reason in results.failures.items()]
    blocks.append(picture(results.folder / "results.png", "Each setting's mean and interval"))
    blocks.append(picture(results.folder / "curves.png", "The learning curves"))
    return [*blocks, f"The runs, the tables and the plots are in {results.folder}"]


def _runs_table(runs: list[dict[str, Any]], opponents: list[str]) -> TextTable:
    by_matches = runs[0]["match_win_rate"] is not None
    measure, form = ("match_win_rate", ".1%") if by_matches else ("points_per_hand", "+.2f")
    rows: dict[str, list[str]] = {}
    for run in runs:
        row = rows.setdefault(run["folder"], [run["setting"], run["folder"], str(run["seed"])])
        row.append(format(run[measure]["mean"], form))
    title = f"Each run's {'matches won' if by_matches else 'points a hand'}"
    return TextTable(title, ["setting", "folder", "seed", *opponents], list(rows.values()), left_columns=2)


def _settings_table(title: str, settings: Sequence[SettingResult]) -> TextTable:
    rows = [
        [
            each.setting,
            each.opponent,
            str(len(each.seeds)),
            show(each.points_per_hand, "+.2f"),
            show(each.match_win_rate, ".1%"),
        ]
        for each in settings
    ]
    return TextTable(title, ["setting", "opponent", "seeds", "points a hand", "matches won"], rows, left_columns=2)


def _differences_table(differences: list[Difference]) -> TextTable:
    by_matches = differences[0].measure == "match_win_rate"
    gaps = (show(Estimate(each.mean, each.low, each.high), "+.1%" if by_matches else "+.2f") for each in differences)
    rows = [[each.arm, each.reference, each.opponent, gap] for each, gap in zip(differences, gaps, strict=True)]
    columns = ["setting", "less", "opponent", "matches won" if by_matches else "points a hand"]
    return TextTable("Differences with 95% intervals, paired by seed and deals", columns, rows, left_columns=3)
