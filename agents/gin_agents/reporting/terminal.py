"""Lay results out as text. Users' text is never read as markup, and can neither start a line nor send control codes."""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gin_agents.reporting.blocks import Block, Note, Prose, TextTable

# Control codes, line separators, the marks that reverse the text after them, and halves of characters.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PROSE_WIDTH = 79
_WIDTH_IN_A_FILE = 200


def printable(text: str) -> str:
    """Make text fit for one line."""
    return _UNPRINTABLE.sub("?", text)


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(line for block in blocks for line in _lines_of(block))


def say(*blocks: Block) -> None:
    print(as_text(blocks), flush=True)


def tell(*blocks: Block) -> None:
    """Print on standard error, so that it never spoils JSON."""
    print(as_text(blocks), file=sys.stderr, flush=True)


def _lines_of(block: Block) -> Iterator[str]:
    match block:
        case str(text) | Note(text):
            yield printable(text)
        case Prose(text):
            yield from textwrap.wrap(printable(text), _PROSE_WIDTH)
        case TextTable():
            yield from [printable(block.title)] if block.title else []
            yield _draw(block)


def _draw(table: TextTable) -> str:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        drawn.add_column(
            Text(printable(column)), justify="left" if index < table.left_columns else "right", overflow="fold"
        )
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(color_system=None, force_jupyter=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_FILE
    with console.capture() as captured:
        console.print(drawn)
    return captured.get()
