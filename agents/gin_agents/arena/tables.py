"""Results as tables of plain text, for the terminal and the report alike."""

import json
from typing import NamedTuple

from gin_agents.arena.results import Results
from gin_agents.estimates import Estimate, show

_EXTRA_COLUMNS = {"luck_adjusted": "without luck", "settled_per_match": "settled, a match"}


class TextTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def describe_rules(results: Results) -> str:
    rules = results.rules.to_json()
    return rules if isinstance(rules, str) else ", ".join(f"{name} {value}" for name, value in rules.items())


def pairings_table(results: Results) -> TextTable:
    extras = [name for name in _EXTRA_COLUMNS if any(name in each.extras for each in results.pairings)]
    columns = ["player", "opponent", "hands", "points a hand", *map(_EXTRA_COLUMNS.__getitem__, extras)]
    columns += ["matches won"] * results.by_matches
    rows = [
        [
            *(*each.players, f"{each.hands:,}", show(each.points_per_hand, "+.2f")),
            *(show(each.extras.get(name), "+.2f") for name in extras),
            show(each.match_win_rate, ".1%"),
        ]
        for each in results.pairings
    ]
    count = f", {results.pairings[0].matches:,} matches each" if len({p.matches for p in results.pairings}) == 1 else ""
    title = f"Results with 95% intervals{count * results.by_matches} (rules: {describe_rules(results)})"
    return TextTable(title, columns, [row[: len(columns)] for row in rows])


def cross_table(results: Results, intervals: bool = True) -> TextTable:
    form, players = ".1%" if results.by_matches else "+.2f", range(len(results.players))

    def cell(estimate: Estimate | None) -> str:
        return show(estimate, form, "\n") if intervals or not estimate else format(estimate.mean, form)

    rows = [[f"{a + 1}. {results.players[a]}", *(cell(results.versus(a, b)) for b in players)] for a in players]
    title = f"Cross table: the row's {'matches won' if results.by_matches else 'points a hand'} against the column"
    return TextTable(title, ["", *(str(b + 1) for b in players)], rows)


def ratings_table(results: Results) -> TextTable:
    rated = [(name, rating) for name, rating in zip(results.players, results.ratings(), strict=True) if rating]
    unit, form = ("Elo", "+.0f") if results.by_matches else ("points a hand", "+.2f")
    rows = [[name, show(rating, form)] for name, rating in sorted(rated, key=lambda each: -each[1].mean)]
    return TextTable("Ratings, averaging 0", ["player", unit], rows)


def style_table(results: Results) -> TextTable:
    rows = []
    for index, name in enumerate(results.players):
        if style := results.style(index):
            rates = (style.gin_rate, style.knock_rate, style.undercut_rate, style.draw_rate)
            turn = "–" if style.mean_knock_turn is None else f"{style.mean_knock_turn:.1f}"
            rows.append([name, *(f"{rate:.1%}" for rate in rates), turn])
    columns = ["player", "gin", "knock", "undercut", "draw", "knocks on turn"]
    return TextTable("Style: the share of hands won each way", columns, rows)


def limits_table(results: Results) -> TextTable:
    """A row for each limit and a column for each player, so that it fits a terminal."""
    styles = {index: style for index in range(len(results.players)) if (style := results.style(index))}
    limits = sorted({limit for style in styles.values() for limit in style.by_knock_limit})
    rows = [
        [
            str(limit),
            *(f"{s.by_knock_limit[limit][1]:+.1f}" if limit in s.by_knock_limit else "–" for s in styles.values()),
        ]
        for limit in limits
    ]
    return TextTable("Points a hand by knock limit", ["limit", *(results.players[index] for index in styles)], rows)


def notes(results: Results) -> list[str]:
    """Whatever else a reader must know: an interruption, sequential verdicts, faults."""
    lines = ["Interrupted: these results are partial."] * results.interrupted
    for pairing in results.pairings:
        meeting = " against ".join(pairing.players)
        if pairing.sequential:
            verdict = "undecided" if pairing.decided_for is None else f"{pairing.decided_for} is the stronger"
            lines.append(f"Sequential test, {meeting}: {verdict} after {pairing.hands:,} hands.")
        for name, count, fault in zip(pairing.players, pairing.faults, pairing.first_faults, strict=True):
            if count:
                first = f" The first: {fault.reason}\n{json.dumps(fault.position)}" if fault else ""
                lines.append(f"{name} forfeited {count:,} of {pairing.hands:,} hands in {meeting}.{first}")
    return lines
