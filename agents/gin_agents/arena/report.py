"""The tournament report: one HTML file that needs nothing else."""

import json
from html import escape
from importlib import resources
from string import Template
from typing import Any

from gin_agents.arena import tables
from gin_agents.arena.results import Results
from gin_agents.estimates import Estimate
from gin_env import HandRecord, arrange
from gin_env.io.files import PathLike, write_atomically
from gin_env.render.scene import groups_of, spread_caption

_MAX_REPLAYS = 24
_STYLE_PARTS = ("gin", "knock", "undercut", "draw")


def write_report(results: Results, path: PathLike) -> None:
    pairings = results.pairings
    sections = [f'<p class="note">{escape(line)}</p>' for line in tables.notes(results)]
    sections += [_table(tables.cross_table(results)), _table(tables.pairings_table(results))]
    labels = [" against ".join(pairing.players) for pairing in pairings]
    sections.append(_intervals("Points a hand", labels, [each.points_per_hand for each in pairings], 0, "+.2f"))
    sections.append(_intervals("Matches won", labels, [each.match_win_rate for each in pairings], 0.5, ".1%"))
    ratings = tables.ratings_table(results)
    form = "+.0f" if results.by_matches else "+.2f"
    sections.append(
        _intervals(f"{ratings.title}, in {ratings.columns[1]}", results.players, results.ratings(), 0, form)
    )
    sections += [_table(tables.style_table(results)), _style_bars(results), _table(tables.limits_table(results))]
    each_shows = max(_MAX_REPLAYS // max(len(pairings), 1), 1)
    hands = [hand for pairing in pairings for hand in pairing.sample_hands[:each_shows]][:_MAX_REPLAYS]
    page = Template(resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")).substitute(
        subtitle=escape(f"Duplicate deals, seed {results.seed}, rules: {tables.describe_rules(results)}."),
        sections="\n".join(sections),
        replays=json.dumps([_replay(hand) for hand in hands]).replace("<", "\\u003c"),  # no tag can open or close
    )
    write_atomically(path, page)


def _table(table: tables.TextTable) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = row(table.columns, "th") + "".join(row(cells, "td") for cells in table.rows)
    return f'<h2>{escape(table.title)}</h2><div class="scroll"><table>{body}</table></div>'


def _intervals(title: str, labels: list[str], estimates: list[Estimate | None], level: float, form: str) -> str:
    """A dot and a whisker for each estimate, with a dashed line at `level`."""
    shown = [(label, each) for label, each in zip(labels, estimates, strict=True) if each]
    if not shown:
        return ""
    low, high = min(level, *(each.low for _, each in shown)), max(level, *(each.high for _, each in shown))

    def x(value: float) -> str:
        return f"{3 + 94 * (value - low) / (high - low or 1):.2f}%"

    rows = [
        f'<div>{escape(label)}</div><svg height="26" width="100%" role="img">'
        f'<line class="level" x1="{x(level)}" x2="{x(level)}" y1="0" y2="26"/>'
        f'<line class="whisker" x1="{x(each.low)}" x2="{x(each.high)}" y1="13" y2="13"/>'
        f'<circle cx="{x(each.mean)}" cy="13" r="3"/></svg><div class="figure">{tables.show(each, form)}</div>'
        for label, each in shown
    ]
    return f'<h2>{escape(title)} <small>dashed line: {level:{form}}</small></h2><div class="plot">{"".join(rows)}</div>'


def _style_bars(results: Results) -> str:
    rows = []
    for index, name in enumerate(results.players):
        if style := results.style(index):
            parts = (
                f'<i class="{kind}" style="width:{getattr(style, f"{kind}_rate"):.2%}"></i>' for kind in _STYLE_PARTS
            )
            rows.append(f'<div>{escape(name)}</div><div class="bar">{"".join(parts)}</div><div></div>')
    key = "".join(f'<i class="{kind}"></i>{kind}' for kind in (*_STYLE_PARTS, "lost"))
    return f'<div class="plot">{"".join(rows)}<div></div><div class="key">{key}</div></div>'


def _replay(hand: HandRecord) -> dict[str, Any]:
    """A frame for the deal and for each move, worked out here so that the page holds no rules."""
    held, pile, stock = [list(cards) for cards in hand.hands], [hand.upcard], list(hand.stock)
    game, frames = hand.start(), []

    def add_frame(text: str, moved: str | None = None, spreads: Any = None) -> None:
        spreads = spreads or [arrange(cards) for cards in held]
        seats = [
            {"groups": groups_of(spread), "caption": spread_caption(name, spread)}
            for name, spread in zip(hand.players, spreads, strict=True)
        ]
        frames.append({"text": text, "moved": moved, "seats": seats, "top": pile[-1:], "stock": len(stock)})

    add_frame(f"{hand.players[hand.dealer]} deals. The knock limit is {game.position().knock_limit}.")
    for move in hand.moves:
        seat, (verb, _, card) = game.to_move, move.partition(" ")
        game.play(move)
        if card:
            held[seat].remove(card)
            pile.append(card)
        elif verb != "pass":
            card = stock.pop(0) if verb == "stock" else pile.pop()
            held[seat].append(card)
        add_frame(f"{hand.players[seat]}: {verb} {card}".strip(), card)
    if result := hand.result:
        scorer = "nobody scores" if result.winner is None else f"{hand.players[result.winner]} scores {result.points}"
        spreads = result.showdown and [result.showdown.knocker, result.showdown.defender][:: 1 - 2 * seat]
        add_frame(f"{result.kind.capitalize()}: {scorer}.", spreads=spreads)
    return {"title": f"{' and '.join(hand.players)}: {result.kind if result else 'unfinished'}", "frames": frames}
