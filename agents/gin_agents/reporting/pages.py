"""Write HTML pages that are one file each, and need nothing else."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from gin_env import MOVES, HandRecord, arrange
from gin_env.game.record import to_line
from gin_env.io.files import PathLike, write_atomically

WEB = Path(__file__).parent.parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)


class TextTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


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


def write_report_page(path: PathLike, title: str, sections: Sequence[str], hands: Sequence[dict[str, Any]]) -> None:
    """`sections` are HTML, and `hands` come from `for_viewer`."""
    page = fill_page(
        WEB / "report" / "report.html",
        bundle(WEB / "report" / "report.mjs"),
        title=escape(title),
        sections="\n".join(sections),
        hands=json.dumps(hands).replace("<", "\\u003c"),  # no tag can open or close
    )
    write_atomically(path, page)


def paragraph(text: str, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def html_table(table: TextTable) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = row(table.columns, "th") + "".join(row(cells, "td") for cells in table.rows)
    title = escape(table.title)
    scrolled = f'class="scroll" tabindex="0" role="group" aria-label="{title}"'
    return f"<h2>{title}</h2><div {scrolled}><table>{body}</table></div>"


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
        "multiplier": start.multiplier,
        "spreads": {"".join(sorted(cards)): vars(arrange(cards)) for cards in holdings},
        "showdown": showdown and {"knocker": vars(showdown.knocker), "defender": vars(showdown.defender)},
        "notes": list(notes),
    }
