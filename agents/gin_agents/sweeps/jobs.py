"""A worker's job in a sweep is to train a run, or a part of one, and evaluate it once it is finished."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gin_agents.arena.tournament import evaluate
from gin_agents.loading.packing import PackedPlayer
from gin_agents.training.config import TrainConfig
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.launch import run_in
from gin_env.io.errors import Failure
from gin_env.io.files import write_atomically

Files = dict[str, bytes]


@dataclass(frozen=True)
class Outcome:
    pairing: dict[str, Any] | None  # as in `evaluate --json`; None while the run is unfinished
    files: Files


def train_and_evaluate(
    path: Path,
    config: TrainConfig,
    evaluation: dict[str, Any],
    packed_players: dict[str, PackedPlayer],
    pause_after: float = math.inf,
) -> Outcome:
    folder = RunFolder(path)
    local = {name: packed.unpack() for name, packed in packed_players.items()}
    with folder.locked():
        run = run_in(
            folder,
            folder.read_config() if folder.config.exists() else config,
            local_names=local,
            pause_after=pause_after,
        )
    if run.stopped_by or not folder.read_summary()["finished"]:
        return Outcome(None, {})
    arguments = {key: value for key, value in evaluation.items() if key != "opponent"}
    with packed_players[evaluation["opponent"]].open() as opponent:  # which finds an edit made during the training
        (pairing,) = evaluate([path, opponent], **arguments).pairings
    if any(pairing.faults):
        reason = next((fault.reason for fault in pairing.first_faults if fault), "an illegal move")
        raise Failure(f"{sum(pairing.faults):,} hands of its evaluation were forfeited, the first because of: {reason}")
    return Outcome({key: value for key, value in pairing.to_dict().items() if key != "players"}, {})


def train_remotely(files: Files, *arguments: Any) -> Outcome:
    """With no shared disk, the run comes with the job and goes back with its result."""
    with tempfile.TemporaryDirectory(prefix="okgin-") as scratch:
        folder = RunFolder(Path(scratch))
        unpack_run(files, folder)
        outcome = train_and_evaluate(folder.path, *arguments)
        events = {f"tensorboard/{path.name}": path.read_bytes() for path in folder.tensorboard.iterdir()}
        return Outcome(outcome.pairing, events | pack_run(folder))


def pack_run(folder: RunFolder) -> Files:
    """Return what a run needs to go on. Its newest checkpoint comes last, as that is what moves the run forward."""
    paths = [folder.config, folder.metrics, folder.curve, folder.best, folder.summary, *folder.checkpoints()[1::-1]]
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths if path.exists()}


def unpack_run(files: Files, folder: RunFolder) -> None:
    for name, content in files.items():
        write_atomically(folder.path / name, content)
