"""Keep a run's measurements as a table, and draw its curve. Does not import torch."""

import contextlib
import csv
import io
import time
import warnings
from typing import Any

from gin_agents.reporting.plots import new_figure, plain_label, save_figure
from gin_agents.reporting.spreadsheets import to_csv
from gin_agents.training.runs.folder import RunFolder
from gin_env.io.files import write_atomically
from gin_env.io.text import read_text

Row = dict[str, float]
_MAX_CSV_BYTES = 1 << 28
_MOST_TIME_WRITING = 0.003  # of the run's: the whole table is written each time, and a long run's is large
_CURVES: dict[str, tuple[str, dict[str, Any]]] = {
    "points_per_hand/": ("against {}, on validation deals", {"marker": "o"}),
    "play/points_per_hand/": ("against {}, while it explores", {"linewidth": 1, "alpha": 0.6}),
}


def read_metrics(folder: RunFolder) -> list[Row]:
    rows = csv.DictReader(io.StringIO(read_text(folder.fullest_metrics, "a run's metrics", _MAX_CSV_BYTES)))
    return [{name: float(value) for name, value in row.items() if value} for row in rows]


class MetricsTable:
    """The table goes on from `steps`, dropping whatever an interrupted run logged after its last checkpoint."""

    def __init__(self, folder: RunFolder, steps: int) -> None:
        self._folder = folder
        self._next_write = 0.0
        self.rows: list[Row] = []
        path = folder.fullest_metrics
        if path.exists():
            try:
                self.rows = [row for row in read_metrics(folder) if row["steps"] <= steps]
            except (ValueError, KeyError, TypeError, csv.Error) as error:
                kept = path.rename(path.with_name(f"metrics-{time.time_ns()}.csv"))
                warnings.warn(f"cannot continue {path} ({error}); it is now {kept.name}", stacklevel=2)

    def add(self, steps: int, seconds: float, metrics: Row) -> None:
        earlier = self.rows.pop() if self.rows and self.rows[-1]["steps"] == steps else {}
        self.rows.append(earlier | {"steps": steps, "seconds": round(seconds, 2), **metrics})
        if time.monotonic() >= self._next_write:
            self.write()

    def write(self) -> None:
        began = time.monotonic()
        folder = self._folder
        table = to_csv([row | {"steps": int(row["steps"])} for row in self.rows])
        try:
            write_atomically(folder.metrics, table)
        except PermissionError:
            self._write_spare(table)
        else:
            with contextlib.suppress(PermissionError):
                folder.spare_metrics.unlink(missing_ok=True)
        self._next_write = began + (time.monotonic() - began) / _MOST_TIME_WRITING

    def _write_spare(self, table: str) -> None:
        folder = self._folder
        if not folder.spare_metrics.exists():
            where = f"its rows go to {folder.spare_metrics.name} until it is closed"
            warnings.warn(f"{folder.metrics} is open in another program, so {where}", stacklevel=2)
        with contextlib.suppress(PermissionError):  # the rows are also in memory, and in TensorBoard's files
            write_atomically(folder.spare_metrics, table)

    def draw_curve(self) -> None:
        figure = new_figure()
        axes = figure.subplots()
        tags = dict.fromkeys(tag for row in self.rows for tag in row)
        for prefix, (label, style) in _CURVES.items():
            for tag in (tag for tag in tags if tag.startswith(prefix)):
                points = [(row["seconds"] / 60, row[tag]) for row in self.rows if tag in row]
                axes.plot(
                    *zip(*points, strict=True), label=label.format(plain_label(tag.removeprefix(prefix))), **style
                )
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set(xlabel="minutes of training", ylabel="points a hand")
        axes.grid(alpha=0.3)
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
        try:
            save_figure(figure, self._folder.curve)
        except PermissionError as error:
            warnings.warn(f"the curve was not drawn again: {error.strerror}", stacklevel=2)
