"""Results as tables of plain text, for the terminal and the report alike."""

import itertools
import json
import math

from gin_agents.analysis.estimates import Estimate, show, side_of
from gin_agents.arena import statistics
from gin_agents.arena.results import Results
from gin_agents.reporting.pages import TextTable

_EXTRA_COLUMNS = {"luck_adjusted": "without luck", "settled_per_match": "settled, a match"}


def describe_rules(results: Results) -> str:
    rules = results.rules.to_json()
    return rules if isinstance(rules, str) else ", ".join(f"{name} {value}" for name, value in rules.items())


def ranking(results: Results) -> list[int]:
    """The players' indices, the best rated first."""
    ratings = [rating.mean if rating else -math.inf for rating in results.ratings()]
    return sorted(range(len(ratings)), key=lambda index: -ratings[index])


def verdicts(results: Results) -> list[str]:
    """Who is best, and for each pairing whether its gap is real, allowing for how many pairings there are."""
    if not results.pairings:
        return []
    order, names = ranking(results), results.players
    lead: dict[tuple[int, int], int] = {}  # +1 where the first clearly beats the second
    for pairing in results.pairings:
        comparisons = max(pairing.comparisons, len(results.pairings))
        lead[pairing.indices] = statistics.verdict(pairing.tally, comparisons, anytime=pairing.sequential)
        lead[pairing.indices[::-1]] = -lead[pairing.indices]
    lines = [_who_is_best(results, lead)]
    for first, second in itertools.combinations(order, 2):
        if not (gap := results.versus(first, second)):
            continue
        if lead[first, second]:
            winner, loser = (first, second)[:: lead[first, second]]
            verdict = f"{names[winner]} beats {names[loser]}, and the gap is real"
        elif len(results.pairings) > 1 and side_of(gap, 0.5 if results.by_matches else 0):
            verdict = f"{names[first]} and {names[second]} may differ, but among so many pairings that could be chance"
        else:
            verdict = f"{names[first]} and {names[second]} cannot be told apart yet"
        figure = f"{show(gap, '.1%')} of their matches" if results.by_matches else f"{show(gap, '+.2f')} points a hand"
        lines.append(f"{verdict}: {names[first]} won {figure}.")
    return lines


def _who_is_best(results: Results, lead: dict[tuple[int, int], int]) -> str:
    everyone = range(len(results.players))
    for index in everyone:
        if all(lead.get((index, other)) == 1 for other in everyone if other != index):
            return f"{results.players[index]} has the best result: it clearly beats every other player."
    return "No player clearly beats every other."


def pairings_table(results: Results) -> TextTable:
    extras = [name for name in _EXTRA_COLUMNS if any(name in each.extras for each in results.pairings)]
    columns = ["player", "opponent", "hands", "points a hand", *map(_EXTRA_COLUMNS.__getitem__, extras)]
    columns += ["matches won"] if results.by_matches else []
    rows = [
        [
            *(*each.players, f"{each.hands:,}", show(each.points_per_hand, "+.2f")),
            *(show(each.extras.get(name), "+.2f") for name in extras),
            show(each.match_win_rate, ".1%"),
        ]
        for each in results.pairings
    ]
    matches = {pairing.matches for pairing in results.pairings}
    count = f", {max(matches):,} matches each" if results.by_matches and len(matches) == 1 else ""
    title = f"Results with 95% intervals{count} (rules: {describe_rules(results)})"
    return TextTable(title, columns, [row[: len(columns)] for row in rows])


def cross_table(results: Results, intervals: bool = True) -> TextTable:
    form, players = ".1%" if results.by_matches else "+.2f", ranking(results)

    def cell(estimate: Estimate | None) -> str:
        return show(estimate, form, "\n") if intervals or not estimate else format(estimate.mean, form)

    rows = [
        [f"{place}. {results.players[a]}", *(cell(results.versus(a, b)) for b in players)]
        for place, a in enumerate(players, 1)
    ]
    title = f"Cross table: the row's {'matches won' if results.by_matches else 'points a hand'} against the column"
    return TextTable(title, ["player", *(str(place + 1) for place in range(len(players)))], rows)


def ratings_table(results: Results) -> TextTable:
    rated = [(name, rating) for name, rating in zip(results.players, results.ratings(), strict=True) if rating]
    unit, form = ("Elo", "+.0f") if results.by_matches else ("points a hand", "+.2f")
    rows = [[name, show(rating, form)] for name, rating in sorted(rated, key=lambda each: -each[1].mean)]
    return TextTable("Ratings, averaging 0", ["player", unit], rows)


def style_table(results: Results) -> TextTable:
    rows = []
    for index in ranking(results):
        if style := results.style(index):
            rates = (style.gin_rate, style.knock_rate, style.undercut_rate, style.draw_rate)
            turn = "–" if style.mean_knock_turn is None else f"{style.mean_knock_turn:.1f}"
            rows.append([results.players[index], *(f"{rate:.1%}" for rate in rates), turn])
    columns = ["player", "gin", "knock", "undercut", "draw", "knocks on turn"]
    return TextTable("Style: the share of hands won each way", columns, rows)


def limits_table(results: Results) -> TextTable:
    """A row for each limit and a column for each player, so that it fits a terminal."""
    styles = {index: style for index in ranking(results) if (style := results.style(index))}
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
    lines = ["Interrupted: these results are partial."] if results.interrupted else []
    for pairing in results.pairings:
        meeting = " against ".join(pairing.players)
        if not pairing.duplicate:
            lines.append(f"In {meeting}, a player could not be copied, so no deal was played twice.")
        if pairing.sequential:
            verdict = "undecided" if pairing.decided_for is None else f"{pairing.decided_for} is the stronger"
            lines.append(f"Sequential test, {meeting}: {verdict} after {pairing.hands:,} hands.")
        for name, count, fault in zip(pairing.players, pairing.faults, pairing.first_faults, strict=True):
            if count:
                first = f" The first: {fault.reason}" if fault else ""
                lines.append(f"{name} forfeited {count:,} of {pairing.hands:,} hands in {meeting}.{first}")
                lines += [json.dumps(fault.position)] if fault else []
    return lines
