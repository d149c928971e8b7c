"""Start and resume runs. The folder is claimed before torch is imported, so even an early kill can be resumed."""

import contextlib
import dataclasses
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gin_agents.reporting.progress import Bar
from gin_agents.training.config import TrainConfig, apply_overrides, make_config
from gin_agents.training.config_checks import check_config
from gin_agents.training.config_files import find_recipe, read_toml
from gin_agents.training.player_objects import PlayerObjects, resume_advice
from gin_agents.training.runs.compiling import compiling_on_two_cores
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.run import Run
from gin_env.io.errors import Failure, InputError, option, worded
from gin_env.io.files import PathLike, user_path
from gin_env.io.shell import for_pasting
from gin_env.io.versions import DamagedFileError

if TYPE_CHECKING:
    from gin_agents.training.loop import Status

_NO_MEMORY = "out of memory|not enough memory|allocate memory|bad_alloc"
OnStatus = Callable[["Status"], None]


class TrainingError(Failure):
    """A run could not go on. Its last good checkpoint is untouched."""

    def __init__(self, reason: object, folder: RunFolder | None = None, can_resume: bool = False) -> None:
        advice = ""
        if folder and can_resume:
            how = worded(f"--resume {for_pasting(folder.path)}", f"gin_agents.resume({str(folder.path)!r})")
            advice = f". The last good checkpoint is intact: go on with {how}"
        super().__init__(f"training stopped: {reason}{advice}" if folder else reason)
        self.can_resume = can_resume


def _as_overrides(settings: Mapping[str, Any], objects: PlayerObjects) -> list[tuple[str, Any]]:
    return [(key, objects.labelled(str(key), value)) for key, value in settings.items()]


def train(
    config: TrainConfig | Mapping[str, Any] | PathLike | None = None,
    /,
    *,
    on_status: OnStatus | None = None,
    callback: Any = None,
    ray: str | None = None,
    **overrides: Any,
) -> Run:
    """Train a new run from a `TrainConfig`, a mapping of settings, a TOML file or a shipped recipe's name.

    Keywords override settings. Opponents, the panel and a teacher may be player objects as well as names.
    `callback` is a stable-baselines3 callback, or a list of them. `ray` is a cluster for the workers after the first.
    """
    objects = PlayerObjects()
    if isinstance(config, TrainConfig):
        settings = config.to_dict()
    elif config is None or isinstance(config, Mapping):
        settings = dict(_as_overrides(config or {}, objects))
    else:
        settings = read_toml(find_recipe(config), "a config")
    resolved = make_config(apply_overrides(settings, _as_overrides(overrides, objects)))
    if _follows_torchrun():
        return _follow_torchrun()
    with compiling_on_two_cores(resolved) as finish_compiling:
        check_config(resolved)
        objects.check_all_given(resolved)
        with _new_folder(resolved, objects) as (folder, stored):
            finish_compiling()
            return _run_showing_progress(folder, stored, on_status, objects, callback=callback, ray=ray)


@contextlib.contextmanager
def _new_folder(config: TrainConfig, objects: PlayerObjects) -> Iterator[tuple[RunFolder, TrainConfig]]:
    """Claim a folder, and store the config in it. A run that fails before its first steps gives the folder up."""
    folder = RunFolder(user_path(config.out)) if config.out else RunFolder.unused(config.algo)
    # Without `out`, the stored config can start another run, and the folder can move.
    stored = dataclasses.replace(config, out=None)
    folder.check_unused()
    if objects:
        warnings.warn(f"a run cannot store player objects, so {resume_advice(list(objects))}", stacklevel=4)
    claimed = False
    try:
        with folder.locked():
            folder.check_unused()
            folder.write_config(stored)
            claimed = True
            yield folder, stored
    except Exception as error:
        # Only now that the lock is let go: Windows cannot delete a file that is open.
        if claimed and not (isinstance(error, TrainingError) and error.can_resume):
            folder.clear_if_untrained()
        raise


def resume(
    folder: PathLike,
    /,
    *,
    on_status: OnStatus | None = None,
    callback: Any = None,
    ray: str | None = None,
    players: Sequence[Any] = (),
    **overrides: Any,
) -> Run:
    """Go on from a run's newest sound checkpoint. `minutes` or `steps` sets a new total budget.

    A run that was given player objects needs them again, as `players`.
    """
    run = RunFolder(user_path(folder))
    given = {key.strip().lower() for key in overrides}
    if "out" in given:
        raise InputError(f"a resumed run stays in its folder, so it takes no {option('out')}")
    if "init" in given:
        raise InputError(f"a resumed run goes on from its own weights, so it takes no {option('init')}")
    if _follows_torchrun():
        return _follow_torchrun()
    stored = run.read_config()
    objects = PlayerObjects()
    for player in players:
        objects.label(player)
    config = make_config(apply_overrides(stored.to_dict(), _as_overrides(overrides, objects)))
    check_config(config)
    objects.check_all_given(config)
    with run.locked():
        spent = _spent(run)
        if (
            spent
            and (config.steps, config.minutes) != (stored.steps, stored.minutes)
            and config.progress(spent.steps, spent.seconds) >= 1
        ):
            used = f"{spent.steps:,} steps and {spent.seconds / 60:.1f} minutes"
            warnings.warn(f"nothing to do: the budget is the run's total, and it has used {used}", stacklevel=2)
            _dismiss_torchrun()
            return spent
        with compiling_on_two_cores(config) as finish_compiling:
            finish_compiling()
        return _run_showing_progress(run, config, on_status, objects, callback=callback, ray=ray)


def _run_showing_progress(
    folder: RunFolder, config: TrainConfig, on_status: OnStatus | None, objects: PlayerObjects, **options: Any
) -> Run:
    with contextlib.closing(Bar("training")) as bar:
        shown = on_status or (lambda status: bar(status.progress, str(status)))
        return run_in(folder, config, shown, objects, **options)


def run_in(
    folder: RunFolder,
    config: TrainConfig,
    on_status: OnStatus | None = None,
    local_names: Mapping[str, Any] | None = None,
    pause_after: float = math.inf,
    callback: Any = None,
    ray: str | None = None,
) -> Run:
    """Train in a locked folder. `local_names` says where the config's players are on this machine, if elsewhere."""
    from gin_agents.parallel.group import WorkerLostError
    from gin_agents.training.learner import DivergenceError
    from gin_agents.training.runs.startup import open_trainer

    try:
        options = {"callback": callback, "on_status": on_status, "pause_after": pause_after}
        with open_trainer(folder, config, local_names or {}, ray, **options) as trainer:
            stopped_by = trainer.run()
    except (OSError, DivergenceError, WorkerLostError) as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise TrainingError(reason, folder, can_resume=bool(folder.checkpoints())) from error
    except (MemoryError, RuntimeError) as error:
        # torch's allocators raise a RuntimeError.
        if not isinstance(error, MemoryError) and not re.search(_NO_MEMORY, str(error)):
            raise
        reason = "it ran out of memory; lower tables, the batch or replay size, or the network's width"
        raise TrainingError(
            reason, folder, can_resume=folder.checkpoints()[:1] > [folder.checkpoint_path(0)]
        ) from error
    return dataclasses.replace(Run.load(folder.path), stopped_by=stopped_by)


def _follows_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and os.environ.get("RANK", "0") != "0"


def _follow_torchrun() -> Run:
    """Only rank 0 has a folder, so the other ranks' `Run` names none."""
    from gin_agents.parallel.cluster import torchrun_group
    from gin_agents.training.runs.startup import follow

    with torchrun_group() as group:
        follow(group)
    return Run(Path(os.devnull), 0, 0.0, None)


def _dismiss_torchrun() -> None:
    """Its other ranks are waiting to be told what to do."""
    if "TORCHELASTIC_RUN_ID" in os.environ:
        from gin_agents.parallel.cluster import torchrun_group

        with torchrun_group() as group:
            group.share(None)


def _spent(folder: RunFolder) -> Run | None:
    try:
        return Run.load(folder.path) if folder.summary.exists() else None
    except DamagedFileError as error:
        warnings.warn(f"{error}. It will be written again from the run's checkpoint.", stacklevel=3)
        return None
