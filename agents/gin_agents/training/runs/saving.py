"""What the leading worker writes into the run's folder."""

import dataclasses

from gin_agents.models.checkpoints import Checkpoint, write_checkpoint
from gin_agents.training.runs.folder import RunFolder, library_versions
from gin_agents.training.runs.logs import RunLog
from gin_agents.training.runs.session import Session

_CURVE_SECONDS = 30.0  # drawing is slow, so frequent checkpoints do not each redraw it


class Saver:
    def __init__(self, folder: RunFolder, session: Session) -> None:
        self.folder, self._session = folder, session
        self.log = RunLog(folder, session.steps)
        self._drawn_at = session.seconds

    def save(self, checkpoint: Checkpoint, metrics: dict[str, float] | None, last: bool) -> None:
        session, folder = self._session, self.folder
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
        if metrics and (last or session.seconds - self._drawn_at >= _CURVE_SECONDS):
            self._drawn_at = session.seconds
            self.log.draw_curve()
