"""Show how far a long call has got: as a bar in a terminal or a notebook, and elsewhere as a line now and then."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gin_agents.parallel.executors import available_cores
from gin_agents.reporting.terminal import printable, tell
from gin_env.io.errors import worded

OnProgress = Callable[[float], None]
_REDRAW_SECONDS = 0.5  # a call that ends sooner shows nothing
_QUIET_SECONDS = 15
_PACE_SECONDS = 2
_LONG_SECONDS = 20


class _Lines:
    seconds_between: float = _QUIET_SECONDS

    def __init__(self, label: str) -> None:
        self._label = label
        self._has_spoken = False

    def draw(self, share: float, words: str) -> None:
        self._has_spoken = True
        tell(f"{words}: {share:.0%}")

    def close(self) -> None:
        if self._has_spoken:
            tell(f"{self._label}: ended", "")


class _TerminalBar:
    seconds_between = _REDRAW_SECONDS

    def __init__(self, console: Console) -> None:
        words = TextColumn("{task.description}", markup=False)
        columns = (BarColumn(bar_width=14), TaskProgressColumn(), TimeRemainingColumn(compact=True), words)
        options = {"transient": True, "auto_refresh": False, "redirect_stdout": Console().is_terminal}
        self._bar = Progress(*columns, console=console, **options)  # type: ignore[arg-type]
        self._task = self._bar.add_task("", total=1)

    def draw(self, share: float, words: str) -> None:
        self._bar.start()
        self._bar.update(self._task, completed=share, description=printable(words), refresh=True)

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


class _NotebookBar:
    """rich's own bar would need ipywidgets."""

    seconds_between = _REDRAW_SECONDS

    def __init__(self) -> None:
        self._output: Any = None

    def draw(self, share: float, words: str) -> None:
        bar = {"text/html": f'<progress value="{share:.3f}"></progress> {share:.0%} {escape(words)}'}
        if self._output:
            self._output.update(bar, raw=True)
        else:
            self._output = sys.modules["IPython.display"].display(bar, raw=True, display_id=True)

    def close(self) -> None:
        if self._output:
            self._output.update({"text/html": ""}, raw=True)


class Bar:
    """Call it with the share that is done, and perhaps with new words. Close it at the end."""

    def __init__(self, label: str) -> None:
        console = Console(stderr=True)
        self._label = label
        self._drawn_at = time.monotonic()
        self._form: _Lines | _TerminalBar | _NotebookBar = _Lines(label)
        if console.is_jupyter:
            self._form = _NotebookBar()
        elif console.is_terminal:
            self._form = _TerminalBar(console)

    @property
    def is_drawn(self) -> bool:
        return not isinstance(self._form, _Lines)

    def __call__(self, share: float, words: str | None = None) -> None:
        if time.monotonic() - self._drawn_at > self._form.seconds_between:
            self._drawn_at = time.monotonic()
            self._form.draw(share, words or self._label)

    def close(self) -> None:
        self._form.close()


def unseen(*_: object) -> None:
    """This is the progress of work that is part of a larger one."""


@contextlib.contextmanager
def progress_reporter(label: str, workers: int = 0, own: OnProgress | None = None) -> Iterator[OnProgress]:
    """Yield a function of the share that is done: the caller's `own`, or else one that shows it.

    If one of `workers` has long to go while other cores stand idle, it says so.
    """
    if own:
        yield own
        return
    first: tuple[float, float] | None = None  # the pace is timed from here, as the start includes compiling
    could_share = workers == 1 and available_cores() > 1

    def report(share: float) -> None:
        nonlocal first, could_share
        bar(share)
        first = first or (time.monotonic(), share)
        spent = time.monotonic() - first[0]
        gained = share - first[1]
        if could_share and spent > _PACE_SECONDS and spent * (1 - share) > _LONG_SECONDS * gained:
            could_share = False
            tell(f"This would be quicker with {worded('--workers ', 'workers=')}{available_cores()}.")

    with contextlib.closing(Bar(label)) as bar:
        yield report
