"""Print results and progress.

Users' text is never read as markup, and can neither start a line nor send control codes.
"""

import contextlib
import re
import sys
import textwrap
import time
from collections.abc import Callable, Iterator

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from gin_agents.arena.report import TextTable
from gin_agents.parallel.executors import available_cores

# Control codes, line separators, the marks that reverse the text after them, and halves of characters.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 15
_PACE_SECONDS = 2
_LONG_SECONDS = 20


def printable(text: str) -> str:
    """Make text fit for one line."""
    return _UNPRINTABLE.sub("?", text)


def say(*lines: str) -> None:
    print(*map(printable, lines), sep="\n", flush=True)


def tell(*lines: str) -> None:
    """Print on standard error, so that it never spoils JSON."""
    print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def say_wrapped(text: str) -> None:
    say(*textwrap.wrap(printable(text), 79))


def print_table(table: TextTable, left_columns: int = 1) -> None:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(table.columns):
        drawn.add_column(Text(printable(column)), justify="left" if index < left_columns else "right", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    if table.title:
        say(table.title)
    Console(width=None if Console().is_terminal else 200).print(drawn)
    say()


def progress_bar() -> Progress:
    """The bar is on standard error, and only in a terminal."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(bar_width=14), TaskProgressColumn(), TimeRemainingColumn(compact=True), label)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=3)


@contextlib.contextmanager
def progress_reporter(label: str, workers: int = 0) -> Iterator[Callable[[float], None]]:
    """Yield a function of the share that is done. It draws a bar in a terminal, and elsewhere a line now and then.

    If one of `workers` has long to go while other cores stand idle, it says so.
    """
    with progress_bar() as bar:
        task = bar.add_task(printable(label), total=1)
        said_at = time.monotonic()
        has_spoken = False
        first: tuple[float, float] | None = None  # the pace is timed from here, as the start includes compiling
        could_share = workers == 1 and available_cores() > 1

        def report(share: float) -> None:
            nonlocal said_at, has_spoken, first, could_share
            bar.update(task, completed=share)
            now = time.monotonic()
            first = first or (now, share)
            spent = now - first[0]
            gained = share - first[1]
            if could_share and spent > _PACE_SECONDS and spent * (1 - share) > _LONG_SECONDS * gained:
                could_share = False
                bar.console.print(f"This would be quicker with --workers {available_cores()}.", highlight=False)
            if bar.disable and now - said_at > _QUIET_SECONDS:
                said_at = now
                has_spoken = True
                tell(f"{label}: {share:.0%}")

        yield report
        if has_spoken:
            tell(f"{label}: ended", "")
