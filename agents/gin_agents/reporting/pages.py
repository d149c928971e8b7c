"""Lay results out as HTML that needs nothing else: a page in one file, or a notebook's output."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from gin_agents.reporting.blocks import Block, Drawing, Hands, Note, Prose, TextTable
from gin_env import MOVES, HandRecord, arrange
from gin_env.game.record import to_line

WEB = Path(__file__).parent.parent / "web"
_FIGURES_STYLE = WEB / "report" / "figures.css"
_LONGEST_WORD = 14  # that a table never breaks
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)


def bundle(entry: Path) -> str:
    """Make one script from a module and those that it imports. They share one scope, so their names must differ."""
    parts: dict[Path, str] = {}

    def add(path: Path) -> None:
        if path not in parts:
            code = path.read_text(encoding="utf-8")
            for imported in _IMPORT.findall(code):
                add((path.parent / imported).resolve())
            parts[path] = re.sub(r"(?m)^export (\{.*\n)?", "", _IMPORT.sub("", code))

    add(entry.resolve())
    return "\n".join(parts.values())


def fill_page(template: Path, script: str, **parts: str) -> str:
    """The page's own style sheet stands beside it. Its policy lets no script run but this one."""
    sheets = (WEB / "viewer" / "viewer.css", template.with_suffix(".css"))
    return Template(template.read_text(encoding="utf-8")).substitute(
        style="".join(sheet.read_text(encoding="utf-8") for sheet in sheets),
        symbols=(WEB / "viewer" / "symbols.svg").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **parts,
    )


def report_page(title: str, blocks: Sequence[Block]) -> str:
    hands = [hand for block in blocks if isinstance(block, Hands) for hand in block.viewed]
    return fill_page(
        WEB / "report" / "report.html",
        bundle(WEB / "report" / "report.mjs"),
        title=escape(title),
        figures_style=_FIGURES_STYLE.read_text(encoding="utf-8"),
        sections="\n".join(map(_html_of, blocks)),
        hands=json.dumps(hands).replace("<", "\\u003c"),  # no tag can open or close
    )


def notebook_html(blocks: Sequence[Block]) -> str:
    """The viewer has a frame of its own, so that its script and its styles stay out of the notebook."""
    style = f"<style>{_FIGURES_STYLE.read_text(encoding='utf-8')}</style>"
    parts = [_frame(block) if isinstance(block, Hands) and block.viewed else _html_of(block) for block in blocks]
    # The other two classes stop a notebook from reading dollar signs as mathematics.
    classes = "okgin tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}">{style}{"".join(parts)}</div>'


def viewer_frame(hands: Sequence[HandRecord]) -> str:
    return _frame(Hands([for_viewer(hand, title_of(hand)) for hand in hands]))


def _frame(hands: Hands) -> str:
    page = escape(report_page("Oklahoma Gin", [hands]).replace("<body>", '<body class="framed">', 1))
    size = "width:100%;max-width:58rem;height:34rem;border:0"
    return f'<iframe title="Hands to step through" sandbox="allow-scripts" style="{size}" srcdoc="{page}"></iframe>'


def _html_of(block: Block) -> str:
    match block:
        case str(text) | Prose(text):
            return f"<p>{escape(text)}</p>" if text else ""
        case Note(text):
            return f'<p class="note">{escape(text)}</p>'
        case TextTable():
            return _html_table(block)
        case Drawing(html):
            return html
        case Hands(viewed) if viewed:
            return (
                '<section id="replay"><h2>Hands to step through <small>the arrow keys work too</small></h2></section>'
            )
    return ""


def _html_table(table: TextTable) -> str:
    def row(cells: list[str], tag: str) -> str:
        parts = []
        for at, (cell, column) in enumerate(zip(cells, table.columns, strict=True)):
            kind = "words" if at < table.left_columns else "figure"
            kind += " long" if any(len(word) > _LONGEST_WORD for word in cell.split()) else ""
            parts.append(f'<{tag} class="{kind}" data-column="{escape(column)}">{escape(cell)}</{tag}>')
        return f"<tr>{''.join(parts)}</tr>"

    body = row(table.columns, "th") + "".join(row(cells, "td") for cells in table.rows)
    title = escape(table.title)
    layout = "" if table.is_grid or len(table.columns) <= 2 else ' class="stacks"'  # on a phone
    scrolled = f'class="scroll" tabindex="0" role="group" aria-label="{title or "Table"}"'
    return (f"<h2>{title}</h2>" if title else "") + f"<div {scrolled}><table{layout}>{body}</table></div>"


def picture(path: Path, words: str) -> Drawing:
    """Show a PNG file, if there is one."""
    if not path.exists():
        return Drawing("")
    return Drawing(
        f'<img alt="{escape(words)}" src="data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}">'
    )


def title_of(hand: HandRecord) -> str:
    return f"{' and '.join(hand.players)}: {hand.result.kind if hand.result else 'unfinished'}"


def for_viewer(hand: HandRecord, title: str, seat: int = 0, notes: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    """Return a `ViewedHand` of viewer.mjs. A report holds no engine, so every holding is laid out here."""
    game = hand.start()
    start = game.position()
    holdings = [game.table.positions(each)[0].hand for each in (0, 1)]
    for move in hand.moves:
        mover = game.to_move
        game.table.step([MOVES.index(move)])
        holdings.append(game.table.positions(mover)[0].hand)
    showdown = hand.result and hand.result.showdown
    return {
        "title": title,
        "seat": seat,
        "record": json.loads(to_line(hand)),
        "eleven": hand.rules.opening == "eleven",
        "limit": start.knock_limit,
        "target": hand.rules.winning_score,
        "multiplier": start.multiplier,
        "spreads": {"".join(sorted(cards)): vars(arrange(cards)) for cards in holdings},
        "showdown": showdown and {"knocker": vars(showdown.knocker), "defender": vars(showdown.defender)},
        "notes": list(notes),
    }
