"""The leading worker writes checkpoints, a summary, and its measurements in three forms into the run's folder."""

import contextlib
import csv
import dataclasses
import io
import time
import warnings
from collections.abc import Iterable

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from gin_agents.models.checkpoints import Checkpoint, write_checkpoint
from gin_agents.reporting.plots import new_figure, plain_label, save_figure
from gin_agents.reporting.spreadsheets import to_csv
from gin_agents.training.runs.folder import RunFolder, library_versions
from gin_agents.training.session import Session
from gin_env.io.files import write_atomically
from gin_env.io.text import read_text

_MAX_CSV_BYTES = 1 << 28
_CURVE_SECONDS = 30.0  # drawing is slow, so frequent checkpoints do not each redraw it


def read_metrics(folder: RunFolder) -> list[dict[str, float]]:
    rows = csv.DictReader(io.StringIO(read_text(folder.fullest_metrics, "a run's metrics", _MAX_CSV_BYTES)))
    return [{name: float(value) for name, value in row.items() if value} for row in rows]


class RunLog:
    """The log goes on from `steps`, dropping whatever an interrupted run logged after its last checkpoint."""

    def __init__(self, folder: RunFolder, steps: int) -> None:
        self._folder = folder
        self.rows: list[dict[str, float]] = []
        path = folder.fullest_metrics
        if path.exists():
            try:
                self.rows = [row for row in read_metrics(folder) if row["steps"] <= steps]
            except (ValueError, KeyError, TypeError, csv.Error) as error:
                kept = path.rename(path.with_name(f"metrics-{time.time_ns()}.csv"))
                warnings.warn(f"cannot continue {path} ({error}); it is now {kept.name}", stacklevel=2)
        folder.tensorboard.mkdir(exist_ok=True)
        self._events = folder.tensorboard / f"events.out.tfevents.{time.time_ns()}"
        self._write(Event(file_version="brain.Event:2"))
        self._write(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))

    def _write(self, event: Event) -> None:
        # Written here and now: TensorBoard's own writer has a thread, in which a full disk would go unreported.
        event.wall_time = time.time()
        try:
            with open(self._events, "ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise OSError(error.errno, f"cannot write {self._events}: {error.strerror}") from None

    def add(self, steps: int, seconds: float, metrics: dict[str, float]) -> None:
        earlier = self.rows.pop() if self.rows and self.rows[-1]["steps"] == steps else {}
        self.rows.append(earlier | {"steps": steps, "seconds": round(seconds, 2), **metrics})
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in metrics.items()]
        self._write(Event(step=steps, summary=Summary(value=values)))
        self._write_table()

    def _write_table(self) -> None:
        folder = self._folder
        table = to_csv([row | {"steps": int(row["steps"])} for row in self.rows])
        try:
            write_atomically(folder.metrics, table)
        except PermissionError:
            self._write_spare_table(table)
        else:
            with contextlib.suppress(PermissionError):
                folder.spare_metrics.unlink(missing_ok=True)

    def _write_spare_table(self, table: str) -> None:
        folder = self._folder
        if not folder.spare_metrics.exists():
            where = f"its rows go to {folder.spare_metrics.name} until it is closed"
            warnings.warn(f"{folder.metrics} is open in another program, so {where}", stacklevel=2)
        with contextlib.suppress(PermissionError):  # the rows are also in memory, and in TensorBoard's files
            write_atomically(folder.spare_metrics, table)

    def add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self._write(event)

    def draw_curve(self) -> None:
        figure = new_figure()
        axes = figure.subplots()
        for tag in dict.fromkeys(tag for row in self.rows for tag in row if tag.startswith("points_per_hand/")):
            points = [(row["seconds"] / 60, row[tag]) for row in self.rows if tag in row]
            axes.plot(*zip(*points, strict=True), marker=".", label=plain_label(f"against {tag.partition('/')[2]}"))
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set(xlabel="minutes of training", ylabel="points a hand, on validation deals")
        axes.grid(alpha=0.3)
        if axes.get_legend_handles_labels()[0]:
            axes.legend()
        try:
            save_figure(figure, self._folder.curve)
        except PermissionError as error:
            warnings.warn(f"the curve was not drawn again: {error.strerror}", stacklevel=2)


class Saver:
    def __init__(self, folder: RunFolder, session: Session) -> None:
        self.folder = folder
        self._session = session
        self.log = RunLog(folder, session.steps)
        self._drawn_at = session.seconds

    def save(self, checkpoint: Checkpoint, metrics: dict[str, float], is_last: bool) -> None:
        session = self._session
        folder = self.folder
        if metrics:
            self.log.add(session.steps, session.seconds, metrics)
        write_checkpoint(folder.checkpoint_path(session.steps), checkpoint)
        if session.best.steps in (None, session.steps):
            write_checkpoint(folder.best, session.weights())
        folder.write_summary(
            {
                "steps": session.steps,
                "seconds": session.seconds,
                "finished": session.progress >= 1,
                "algo": session.config.algo,
                "seed": session.config.seed,
                "precision": "bfloat16" if session.learner.compute.bfloat16 else "float32",
                "best": dataclasses.asdict(session.best),
                "latest": self.log.rows[-1] if self.log.rows else {},
                "libraries": library_versions(),
            }
        )
        folder.prune(session.steps, session.config.checkpoints.keep)
        if metrics and (is_last or session.seconds - self._drawn_at >= _CURVE_SECONDS):
            self._drawn_at = session.seconds
            self.log.draw_curve()
