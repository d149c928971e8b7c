"""The tournament report: one HTML file that needs nothing else."""

from html import escape

from gin_agents.analysis.estimates import Estimate, show
from gin_agents.arena import tables
from gin_agents.arena.results import Results
from gin_agents.reporting.outputs import check_output
from gin_agents.reporting.pages import for_viewer, html_table, paragraph, write_report_page
from gin_env import HandRecord, __version__
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike

_MAX_REPLAYS = 24
_STYLE_PARTS = ("gin", "knock", "undercut", "draw")


def write_report(results: Results, path: PathLike, *, command: str | None = None) -> None:
    """Write a tournament as a page: who is best, the tables and plots, and some hands to step through."""
    if not isinstance(results, Results):
        raise InputError(f"expected the results of evaluate or of Results.load, not {brief(results)}")
    check_output(path)
    pairings, order = results.pairings, tables.ranking(results)
    sections = [paragraph(line, "note") for line in tables.notes(results)]
    sections += [paragraph(line) for line in tables.verdicts(results)]
    unit, form = ("Elo", "+.0f") if results.by_matches else ("points a hand", "+.2f")
    names, ratings = [results.players[index] for index in order], results.ratings()
    sections.append(_intervals(f"Ratings, in {unit}", names, [ratings[index] for index in order], 0, form))
    sections += [html_table(tables.cross_table(results)), html_table(tables.pairings_table(results))]
    labels = [" against ".join(pairing.players) for pairing in pairings]
    sections.append(_intervals("Points a hand", labels, [each.points_per_hand for each in pairings], 0, "+.2f"))
    sections.append(_intervals("Matches won", labels, [each.match_win_rate for each in pairings], 0.5, ".1%"))
    sections += [html_table(tables.style_table(results)), _style_bars(results)]
    sections += [html_table(tables.limits_table(results)), "<h2>How this was made</h2>"]
    made = f"Duplicate deals, seed {results.seed}, rules: {tables.describe_rules(results)}."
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
    """A dot and a whisker for each estimate, with a dashed line at `level`."""
    shown = [(label, each) for label, each in zip(labels, estimates, strict=True) if each]
    if not shown:
        return ""
    low, high = min(level, *(each.low for _, each in shown)), max(level, *(each.high for _, each in shown))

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
    for index in tables.ranking(results):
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
