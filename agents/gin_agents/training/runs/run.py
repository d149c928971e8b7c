"""A `Run` is what training gives. It reads the rest from its folder, and does not import torch."""

from dataclasses import dataclass
from pathlib import Path

from gin_agents.estimates import Estimate, show
from gin_agents.players import run_files
from gin_agents.reporting.blocks import Block, Prose
from gin_agents.reporting.display import Displayed
from gin_agents.reporting.pages import picture
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.metrics import read_metrics
from gin_env.io.files import PathLike, user_path


@dataclass(frozen=True, repr=False)
class Run(Displayed):
    """It names a run's folder, and says how far the run got. `load_player(run)` plays its best checkpoint."""

    folder: Path
    steps: int
    seconds: float
    stopped_by: int | None  # the signal that ended it before its budget, if any

    @classmethod
    def load(cls, folder: PathLike) -> "Run":
        """Open a stored run."""
        summary = RunFolder(user_path(folder)).read_summary()
        return cls(user_path(folder), summary["steps"], summary["seconds"], None)

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def score(self) -> Estimate | None:
        """Return the best checkpoint's validation: the share of matches won if the objective is `match`, and otherwise
        points a hand. It is None before the first.
        """
        best = RunFolder(self.folder).read_summary()["best"]
        if best["score"] is None:
            return None
        margin = best.get("margin")
        if margin is None:  # an older run has it only among its metrics
            margin = next(row["validation/margin"] for row in self.rows() if row["steps"] == best["steps"])
        score = Estimate.around(best["score"], margin)
        return Estimate(score.mean, max(score.low, 0.0), min(score.high, 1.0)) if self._is_by_matches else score

    @property
    def _is_by_matches(self) -> bool:
        return RunFolder(self.folder).read_stored_settings().get("objective") == "match"

    @property
    def history(self) -> list[tuple[int, Path]]:
        """Return (steps, path) of the weights that it kept, oldest first. Each path loads as a player."""
        return run_files.history(self.folder)

    def rows(self) -> list[dict[str, float]]:
        """Return the rows of `metrics.csv`, as for `pandas.DataFrame`."""
        return read_metrics(RunFolder(self.folder))

    def text_blocks(self) -> list[Block]:
        folder = RunFolder(self.folder)
        if not folder.summary.exists():
            return [f"A run of {self.steps:,} steps, which is not in {self.folder}"]
        outcome = "Trained" if folder.read_summary()["finished"] else "Stopped and saved"
        blocks: list[Block] = [f"{outcome}: {self.steps:,} steps in {self.seconds:.0f} s, in {self.folder}"]
        if score := self.score:
            figure = (
                f"{show(score, '.0%')} of matches" if self._is_by_matches else f"{show(score, '+.1f')} points a hand"
            )
            blocks.append(Prose(f"Its best checkpoint won {figure} against the panel, on the deals that picked it."))
        return blocks

    def page_blocks(self) -> list[Block]:
        return [*self.text_blocks(), picture(RunFolder(self.folder).curve, "Points a hand, as the run went on")]
