"""Present results for people to read: as lines and tables of plain text, and as one HTML page."""

import itertools
import json
import math
from html import escape

from gin_agents.arena import statistics
from gin_agents.arena.results import Results
from gin_agents.estimates import Estimate, show, side_of
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.pages import TextTable, for_viewer, html_table, paragraph, write_report_page
from gin_env import HandRecord, __version__
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike

_EXTRA_COLUMNS = {"luck_adjusted": "without luck", "settled_per_match": "settled, a match"}
_MAX_REPLAYS = 24
_STYLE_PARTS = ("gin", "knock", "undercut", "draw")


def describe_rules(results: Results) -> str:
    rules = results.rules.to_json()
    return rules if isinstance(rules, str) else ", ".join(f"{name} {value}" for name, value in rules.items())


def ranking(results: Results) -> list[int]:
    """Return the players' indices, the best rated first."""
    ratings = [rating.mean if rating else -math.inf for rating in results.ratings()]
    return sorted(range(len(ratings)), key=lambda index: -ratings[index])


def verdicts(results: Results) -> list[str]:
    """Return who is best, and for each pairing whether its gap is real, allowing for how many pairings there are."""
    if not results.pairings:
        return []
    order = ranking(results)
    names = results.players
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
    form = ".1%" if results.by_matches else "+.2f"
    players = ranking(results)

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
    """Return a row for each limit and a column for each player, so that it fits a terminal."""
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
    """Return whatever else a reader must know: an interruption, sequential verdicts, faults."""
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


def write_report(results: Results, path: PathLike, *, command: str | None = None) -> None:
    """Write a tournament as a page: who is best, the tables and plots, and some hands to step through."""
    if not isinstance(results, Results):
        raise InputError(f"expected the results of evaluate or of Results.load, not {brief(results)}")
    check_output(path)
    pairings = results.pairings
    order = ranking(results)
    sections = [paragraph(line, "note") for line in notes(results)]
    sections += [paragraph(line) for line in verdicts(results)]
    unit, form = ("Elo", "+.0f") if results.by_matches else ("points a hand", "+.2f")
    names = [results.players[index] for index in order]
    ratings = results.ratings()
    sections.append(_intervals(f"Ratings, in {unit}", names, [ratings[index] for index in order], 0, form))
    sections += [html_table(cross_table(results)), html_table(pairings_table(results))]
    labels = [" against ".join(pairing.players) for pairing in pairings]
    sections.append(_intervals("Points a hand", labels, [each.points_per_hand for each in pairings], 0, "+.2f"))
    sections.append(_intervals("Matches won", labels, [each.match_win_rate for each in pairings], 0.5, ".1%"))
    sections += [html_table(style_table(results)), _style_bars(results)]
    sections += [html_table(limits_table(results)), "<h2>How this was made</h2>"]
    made = f"Duplicate deals, seed {results.seed}, rules: {describe_rules(results)}."
    sections.append(paragraph(f"{made} Written by oklahoma-gin {__version__}."))
    if command := command or results.command:
        sections.append(paragraph(command, "command"))
    each_shows = max(_MAX_REPLAYS // max(len(pairings), 1), 1)
    hands = [hand for pairing in pairings for hand in pairing.sample_hands[:each_shows]][:_MAX_REPLAYS]
    viewed = [for_viewer(hand, f"{number}. {_title(hand)}") for number, hand in enumerate(hands, 1)]
    write_report_page(path, "Oklahoma Gin tournament", sections, viewed)


def _title(hand: HandRecord) -> str:
    return f"{' and '.join(hand.players)}: {hand.result.kind if hand.result else 'unfinished'}"


def _intervals(title: str, labels: list[str], estimates: list[Estimate | None], level: float, form: str) -> str:
    """Draw a dot and a whisker for each estimate, with a dashed line at `level`."""
    shown = [(label, each) for label, each in zip(labels, estimates, strict=True) if each]
    if not shown:
        return ""
    low = min(level, *(each.low for _, each in shown))
    high = max(level, *(each.high for _, each in shown))

    def x(value: float) -> str:
        return f"{3 + 94 * (value - low) / (high - low or 1):.2f}%"

    rows = [
        f'<div>{escape(label)}</div><svg height="26" width="100%" aria-hidden="true">'
        f'<line class="level" x1="{x(level)}" x2="{x(level)}" y1="0" y2="26"/>'
        f'<line class="whisker" x1="{x(each.low)}" x2="{x(each.high)}" y1="13" y2="13"/>'
        f'<circle cx="{x(each.mean)}" cy="13" r="3"/></svg><div class="figure">{show(each, form)}</div>'
        for label, each in shown
    ]
    return f'<h2>{escape(title)} <small>dashed line: {level:{form}}</small></h2><div class="plot">{"".join(rows)}</div>'


def _style_bars(results: Results) -> str:
    rows = []
    for index in ranking(results):
        if style := results.style(index):
            parts = (
                f'<i class="won-{kind}" style="width:{getattr(style, f"{kind}_rate"):.2%}"></i>'
                for kind in _STYLE_PARTS
            )
            rows.append(
                f'<div>{escape(results.players[index])}</div><div class="bar">{"".join(parts)}</div><div></div>'
            )
    key = "".join(f'<i class="won-{kind}"></i>{kind}' for kind in (*_STYLE_PARTS, "lost"))
    return f'<div class="plot">{"".join(rows)}<div></div><div class="key">{key}</div></div>'
