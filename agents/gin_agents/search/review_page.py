"""A review as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from gin_agents.search.review_summary import ReviewSummary
from gin_agents.search.reviewing import Disagreement, HandReview
from gin_env import arrange
from gin_env.io.files import PathLike, write_atomically
from gin_env.render.scene import face, groups_of, is_red

_PLOT_WIDTH, _PLOT_HEIGHT = 700, 200


def write_review_page(summary: ReviewSummary, path: PathLike) -> None:
    sections = [f"<p>{escape(line)}</p>" for line in summary.findings()]
    if any(hand.match_chances for hand in summary.listed):
        sections += ["<h2>The chance to win the match, after each decision</h2>", _plot(summary.listed)]
    if summary.listed:
        columns, rows = summary.hand_table()
        sections.append(
            f"<h2>By hand</h2><table>{_row(columns, 'th')}{''.join(_row(each, 'td') for each in rows)}</table>"
        )
    sections += [_mistake(each) for each in summary.strongest]
    page = Template(Path(__file__).with_name("review.html").read_text(encoding="utf-8"))
    write_atomically(path, page.substitute(sections="\n".join(sections)))


def _row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _plot(hands: list[HandReview]) -> str:
    step, x, points, marks = _PLOT_WIDTH / sum(len(hand.match_chances) for hand in hands), 0.0, [], []
    for hand in hands:
        if len(hands) <= 30:
            marks.append(f'<path d="M{x:.1f} 0V{_PLOT_HEIGHT}"/>')
            marks.append(f'<text x="{x + 3:.1f}" y="{_PLOT_HEIGHT + 15}">{hand.number}</text>')
        for chance in hand.match_chances:
            points.append(f"{x + step / 2:.1f},{(1 - chance) * _PLOT_HEIGHT:.1f}")
            x += step
    for share in (0, 0.5, 1):
        y = (1 - share) * _PLOT_HEIGHT
        marks.append(f'<path d="M0 {y}H{_PLOT_WIDTH}"/><text x="-42" y="{y + 4}">{share:.0%}</text>')
    frame = f'viewBox="-45 -10 {_PLOT_WIDTH + 50} {_PLOT_HEIGHT + 32}" role="img" aria-label="The chance, hand by hand"'
    return f'<svg {frame}>{"".join(marks)}<polyline points="{" ".join(points)}"/></svg>'


def _cards(groups: Iterable[Iterable[str]], marks: dict[str, str]) -> str:
    def card(name: str) -> str:
        rank, suit = face(name)
        return f'<span class="card {"red" * is_red(name)} {marks.get(name, "")}">{rank}<br>{suit}</span>'

    return '<div class="cards">' + "".join(f"<span>{''.join(map(card, group))}</span>" for group in groups) + "</div>"


def _mistake(each: Disagreement) -> str:
    position, marks = each.position, {each.suggested[-2:]: "better", each.played[-2:]: "played"}
    cost = (
        f", which costs {each.cost.mean:.1f} points ({each.cost.low:.1f} to {each.cost.high:.1f})" if each.cost else ""
    )
    taken = f"<p>The opponent took</p>{_cards([position.opponent_cards], {})}" if position.opponent_cards else ""
    played, better = f'<b class="played">{each.played}</b>', f'<b class="better">{each.suggested}</b>'
    stakes = "Score {} to {}, knock limit {}".format(*position.score, position.knock_limit)
    return (
        f"<h2>Hand {each.hand}, move {each.move_number}</h2>"
        f"<p>{escape(each.player)} played {played}{cost}. Better: {better}.</p>"
        f'<div class="felt"><p>{stakes}, {position.stock_left} cards in the stock</p>{taken}'
        f"<p>The pile, with its top last</p>{_cards([position.discard_pile], {})}"
        f"<p>The hand</p>{_cards(groups_of(arrange(position.hand)), marks)}</div>"
    )
