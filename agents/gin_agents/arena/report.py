"""Present results for people to read: as lines and tables of plain text, and as one HTML page."""

import dataclasses
import itertools
import json
import math
from html import escape

from gin_agents.arena import statistics
from gin_agents.arena.results import Results
from gin_agents.estimates import Estimate, show
from gin_agents.reporting.blocks import Block, Drawing, Hands, Note, Prose, TextTable
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.pages import for_viewer, report_page, title_of
from gin_env import __version__
from gin_env.io.errors import InputError, brief, counted
from gin_env.io.files import PathLike, write_atomically

_EXTRA_COLUMNS = {"luck_adjusted": "without luck", "settled_per_match": "settled, a match"}
_MAX_REPLAYS = 24
_MOST_COLUMNS = 8  # of players, with their names or their intervals
_MOST_PLOTTED = 28  # pairings
_MARKS = {1: "▲", 0: " ", -1: "▼"}
_STYLE_PARTS = ("gin", "knock", "undercut", "draw")


def describe_rules(results: Results) -> str:
    rules = results.rules.to_json()
    return rules if isinstance(rules, str) else ", ".join(f"{name} {value}" for name, value in rules.items())


def ranking(results: Results) -> list[int]:
    """Return the players' indices: the best rated first, or a run's past selves in order of time."""
    if results.in_order:
        return list(range(len(results.players)))
    ratings = [rating.mean if rating else -math.inf for rating in results.ratings()]
    return sorted(range(len(ratings)), key=lambda index: -ratings[index])


def leads(results: Results) -> dict[tuple[int, int], int]:
    """Return +1 where the first clearly beats the second, and -1 or 0, allowing for how many pairings there are."""
    lead: dict[tuple[int, int], int] = {}
    for pairing in results.pairings:
        comparisons = max(pairing.comparisons, len(results.pairings))
        lead[pairing.indices] = statistics.verdict(pairing.tally, comparisons, anytime=pairing.sequential)
        lead[pairing.indices[::-1]] = -lead[pairing.indices]
    return lead


def verdicts(results: Results) -> list[str]:
    """Return who is best, or whether a run went backward. A lone pairing also has its gap in words."""
    if not results.pairings:
        return []
    lead = leads(results)
    if results.in_order:
        return [_whether_it_cycles(results, lead)]
    if len(results.pairings) > 1:
        return [_who_is_best(results, lead)]
    first, second = (index for index in ranking(results) if index in results.pairings[0].indices)
    names = results.players
    gap = results.versus(first, second)
    figure = f"{show(gap, '.1%')} of their matches" if results.by_matches else f"{show(gap, '+.2f')} points a hand"
    verdict = f"{names[first]} and {names[second]} cannot be told apart yet"
    if lead[first, second]:
        verdict = f"{names[first]} beats {names[second]}, and the gap is real"
    return [f"{verdict}: {names[first]} won {figure}."]


def _who_is_best(results: Results, lead: dict[tuple[int, int], int]) -> str:
    everyone = range(len(results.players))
    for index in everyone:
        if all(lead.get((index, other)) == 1 for other in everyone if other != index):
            return f"{results.players[index]} has the best result: it clearly beats every other player."
    if len(lead) < len(everyone) * (len(everyone) - 1):
        return "Not every pair of players met, so none is named the best."
    return "No player clearly beats every other."


def _whether_it_cycles(results: Results, lead: dict[tuple[int, int], int]) -> str:
    selves = [index for index in range(len(results.players)) if index not in results.field]
    upsets = [pair for pair in itertools.combinations(selves, 2) if lead.get(pair) == 1]
    if not upsets:
        return "No past self clearly beats a later one, so these games show no sign of cycling."
    listed = "; ".join(f"{results.players[early]} beats {results.players[late]}" for early, late in upsets[:5])
    return f"In {counted(len(upsets), 'pairing')}, a past self clearly beats a later one: {listed}."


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
    return TextTable(title, columns, [row[: len(columns)] for row in rows], left_columns=2)


def cross_table(results: Results) -> TextTable:
    order = ranking(results)
    rows = [index for index in order if index not in results.field]
    columns = order if results.in_order or not results.field else results.field
    lead = leads(results)
    is_wide = len(columns) > _MOST_COLUMNS
    form = (".0%" if is_wide else ".1%") if results.by_matches else ("+.1f" if is_wide else "+.2f")

    def cell(row: int, column: int) -> str:
        if not (estimate := results.versus(row, column)):
            return "–"
        return f"{estimate.mean:{form}}{_MARKS[lead[row, column]]}"

    def heading(index: int) -> str:
        return str(rows.index(index) + 1) if index in rows else results.players[index]

    cells = [[f"{heading(row)}. {results.players[row]}", *(cell(row, each) for each in columns)] for row in rows]
    measure = "matches won" if results.by_matches else "points a hand"
    title = f"Cross table: the row's {measure} against the column, with ▲ or ▼ where the gap is real"
    return TextTable(title, ["player", *map(heading, columns)], cells, is_grid=True)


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
    return TextTable(
        "Points a hand by knock limit", ["limit", *(results.players[index] for index in styles)], rows, is_grid=True
    )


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


def text_blocks(results: Results) -> list[Block]:
    blocks: list[Block] = []
    if results.pairings and results.in_order:
        against_the_field = [each for each in results.pairings if each.indices[1] in results.field]
        blocks += [cross_table(results), *map(Prose, verdicts(results)), ""]
        blocks += [pairings_table(dataclasses.replace(results, pairings=against_the_field))] if results.field else []
    elif results.pairings:
        blocks.append(style_table(results))
        entrants = len(results.players) - len(results.field)
        if entrants > 1 and len(results.players) > 2:
            by_limit = limits_table(results)
            blocks += [by_limit] if len(by_limit.rows) > 1 and len(results.players) <= _MOST_COLUMNS else []
            blocks += [cross_table(results), *([ratings_table(results)] if any(results.ratings()) else [])]
        blocks.append(pairings_table(results))
    return [*blocks, *notes(results)]


def page_blocks(results: Results, command: str | None = None) -> list[Block]:
    pairings = results.pairings
    order = ranking(results)
    blocks: list[Block] = [*map(Note, notes(results)), *map(Prose, verdicts(results))]
    unit, form = ("Elo", "+.0f") if results.by_matches else ("points a hand", "+.2f")
    names = [results.players[index] for index in order]
    ratings = results.ratings()
    blocks.append(_intervals(f"Ratings, in {unit}", names, [ratings[index] for index in order], 0, form))
    blocks += [cross_table(results), pairings_table(results)]
    if len(pairings) <= _MOST_PLOTTED:
        labels = [" against ".join(pairing.players) for pairing in pairings]
        blocks.append(_intervals("Points a hand", labels, [each.points_per_hand for each in pairings], 0, "+.2f"))
        blocks.append(_intervals("Matches won", labels, [each.match_win_rate for each in pairings], 0.5, ".1%"))
    blocks += [style_table(results), _style_bars(results), limits_table(results), Drawing("<h2>How this was made</h2>")]
    made = f"Duplicate deals, seed {results.seed}, rules: {describe_rules(results)}."
    blocks.append(f"{made} Written by oklahoma-gin {__version__}.")
    if command := command or results.command:
        blocks.append(Drawing(f'<p class="command">{escape(command)}</p>'))
    each_shows = max(_MAX_REPLAYS // max(len(pairings), 1), 1)
    hands = [hand for pairing in pairings for hand in pairing.sample_hands[:each_shows]][:_MAX_REPLAYS]
    return [*blocks, Hands([for_viewer(hand, f"{number}. {title_of(hand)}") for number, hand in enumerate(hands, 1)])]


def write_report(results: Results, path: PathLike, *, command: str | None = None) -> None:
    """Write a tournament as a page: who is best, the tables and plots, and some hands to step through."""
    if not isinstance(results, Results):
        raise InputError(f"expected the results of evaluate or of Results.load, not {brief(results)}")
    check_output(path)
    write_atomically(path, report_page("Oklahoma Gin tournament", page_blocks(results, command)))


def _intervals(title: str, labels: list[str], estimates: list[Estimate | None], level: float, form: str) -> Drawing:
    """Draw a dot and a whisker for each estimate, with a dashed line at `level`."""
    shown = [(label, each) for label, each in zip(labels, estimates, strict=True) if each]
    if not shown:
        return Drawing("")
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
    heading = f"<h2>{escape(title)} <small>dashed line: {level:{form}}</small></h2>"
    return Drawing(f'{heading}<div class="plot">{"".join(rows)}</div>')


def _style_bars(results: Results) -> Drawing:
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
    return Drawing(f'<div class="plot">{"".join(rows)}<div></div><div class="key">{key}</div></div>')
