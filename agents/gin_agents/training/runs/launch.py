"""Starting and resuming runs. The folder is claimed before torch is imported, so even an early kill can be resumed."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gin_agents.training.runs.config import TrainConfig, apply_overrides, make_config, read_toml
from gin_agents.training.runs.folder import RunFolder
from gin_env.io.files import PathLike

if TYPE_CHECKING:
    from gin_agents.training.runs.trainer import Status

OnStatus = Callable[["Status"], None]


@dataclass(frozen=True)
class Run:
    """A run's folder and how far it got. `load_player(run)` plays its best checkpoint."""

    folder: Path
    steps: int
    seconds: float
    stopped_by: int | None  # the signal that ended it before its budget, if any

    def __fspath__(self) -> str:
        return str(self.folder)


def _as_overrides(settings: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(key, os.fspath(value) if isinstance(value, os.PathLike) else value) for key, value in settings.items()]


def train(
    config: TrainConfig | Mapping[str, Any] | PathLike | None = None,
    /,
    *,
    on_status: OnStatus | None = None,
    **overrides: Any,
) -> Run:
    """Train a new run from a `TrainConfig`, a mapping of settings or a TOML file, with any settings overridden."""
    if isinstance(config, TrainConfig):
        settings = config.to_dict()
    elif config is None or isinstance(config, Mapping):
        settings = dict(_as_overrides(config or {}))
    else:
        settings = read_toml(config, "a config")
    resolved = make_config(apply_overrides(settings, _as_overrides(overrides)))
    folder = RunFolder(Path(resolved.out).expanduser()) if resolved.out else RunFolder.unused(resolved.algo)
    # Without `out`, the stored config can start another run, and the folder can move.
    resolved = dataclasses.replace(resolved, out=None)
    folder.check_unused()
    with folder.locked():
        folder.check_unused()
        folder.write_config(resolved)
        try:
            return run_in(folder, resolved, on_status)
        except ValueError:
            if not folder.checkpoints():
                folder.config.unlink()  # a mistyped name should not use up the folder
                with contextlib.suppress(OSError):
                    (folder.path / ".lock").unlink()
                    folder.path.rmdir()
            raise


def resume(folder: PathLike, /, *, on_status: OnStatus | None = None, **overrides: Any) -> Run:
    """Go on from a run's newest sound checkpoint. `minutes` or `steps` sets a new total budget."""
    run = RunFolder(Path(folder).expanduser())
    if "out" in overrides:
        raise ValueError("a resumed run stays in its folder, so it takes no --out")
    stored = run.read_config()
    config = make_config(apply_overrides(stored.to_dict(), _as_overrides(overrides)))
    with run.locked():
        if (config.steps, config.minutes) != (stored.steps, stored.minutes) and run.summary.exists():
            spent = _as_run(run, None)
            if config.progress(spent.steps, spent.seconds) >= 1:
                used = f"{spent.steps:,} steps and {spent.seconds / 60:.1f} minutes"
                warnings.warn(f"nothing to do: the budget is the run's total, and it has used {used}", stacklevel=2)
                return spent
        return run_in(run, config, on_status)


def run_in(
    folder: RunFolder,
    config: TrainConfig,
    on_status: OnStatus | None = None,
    local_names: Mapping[str, str] | None = None,
    leg_seconds: float | None = None,
) -> Run:
    """Train in a locked folder. `local_names` says where the config's players are on this machine, if elsewhere."""
    from gin_agents.training.runs.trainer import open_trainer

    with open_trainer(folder, config, local_names or {}) as trainer:
        stopped_by = trainer.run(on_status or (lambda status: None), leg_seconds)
    return _as_run(folder, stopped_by)


def _as_run(folder: RunFolder, stopped_by: int | None) -> Run:
    summary = folder.read_summary()
    return Run(folder.path, summary["steps"], summary["seconds"], stopped_by)
