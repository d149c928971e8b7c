"""The leading worker writes the log, the checkpoints, the history and a summary into the run's folder."""

import contextlib
import dataclasses

from gin_agents.models.checkpoints import Checkpoint, drop_tensors, write_checkpoint
from gin_agents.players import run_files
from gin_agents.training.runs.folder import RunFolder, library_versions
from gin_agents.training.runs.logs import open_logger
from gin_agents.training.runs.metrics import MetricsTable, Row
from gin_agents.training.session import Session, is_replay
from gin_env.io.versions import DamagedFileError

_CURVE_SECONDS = 30.0  # drawing is slow, so frequent checkpoints do not each redraw it


class Saver:
    def __init__(self, folder: RunFolder, session: Session) -> None:
        self.folder = folder
        self._session = session
        self._table = MetricsTable(folder, session.steps)
        self._drawn_at = session.seconds
        self._history = dict(run_files.history(folder.path))
        self._forget([steps for steps in self._history if steps > session.steps])
        self.logger = open_logger(folder, session.config, session.steps, self._add_row)

    def _add_row(self, numbers: Row) -> None:
        self._table.add(self._session.steps, self._session.seconds, numbers)

    def log(self, metrics: Row) -> None:
        """Write these, and whatever a callback has recorded."""
        for name, value in metrics.items():
            self.logger.record(name, value)
        self.logger.dump(self._session.steps)

    def log_last(self) -> None:
        """Write what a callback recorded as the run ended."""
        self.log({})
        self._table.write()

    def keep_history(self, rollout_steps: int) -> None:
        """Keep the first weights of each interval. It doubles as the run grows, so they stay evenly spaced."""
        steps = self._session.steps
        most = self._session.config.checkpoints.history
        interval = max(rollout_steps, 1)
        while steps // interval > most:
            interval *= 2
        if steps // interval <= max(self._history, default=0) // interval:
            return
        self._history[steps] = run_files.history_path(self.folder.path, steps)
        write_checkpoint(self._history[steps], self._session.weights())
        first_of = {each // interval: each for each in sorted(self._history, reverse=True)}
        self._forget([each for each in self._history if each < interval or first_of[each // interval] != each])

    def _forget(self, unwanted: list[int]) -> None:
        for steps in unwanted:
            with contextlib.suppress(PermissionError):  # on Windows, one that is being read waits for the next time
                self._history[steps].unlink(missing_ok=True)
                del self._history[steps]

    def save(self, checkpoint: Checkpoint, is_last: bool) -> None:
        session = self._session
        folder = self.folder
        rows = self._table.rows
        if rows:
            self._table.write()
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
                "latest": rows[-1] if rows else {},
                "libraries": library_versions(),
            }
        )
        folder.prune(session.steps, session.config.checkpoints.keep)
        for older in folder.checkpoints()[1:2] if any(map(is_replay, checkpoint.tensors)) else ():
            with contextlib.suppress(DamagedFileError, PermissionError):
                drop_tensors(older, is_replay)
        if rows and (is_last or session.seconds - self._drawn_at >= _CURVE_SECONDS):
            self._drawn_at = session.seconds
            self._table.draw_curve()

    def close(self) -> None:
        self.logger.close()
