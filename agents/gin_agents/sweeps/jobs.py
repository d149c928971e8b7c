"""A worker's job in a sweep is to train a run, or a part of one, and evaluate it once it is finished."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gin_agents.arena.tournament import evaluate
from gin_agents.loading.packing import PackedPlayer
from gin_agents.players.run_files import history
from gin_agents.reporting.progress import unseen
from gin_agents.training.config import TrainConfig
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.launch import run_in
from gin_env.io.errors import Failure
from gin_env.io.files import write_atomically

Files = dict[str, bytes]
Figures = dict[str, Any]  # a pairing, as in `evaluate --json`, without its players


@dataclass(frozen=True)
class Outcome:
    pairings: dict[str, Figures] | None  # by opponent; None while the run is unfinished
    files: Files


def train_and_evaluate(
    path: Path,
    config: TrainConfig,
    opponents: list[str],
    terms: dict[str, Any],
    packed_players: dict[str, PackedPlayer],
    pause_after: float = math.inf,
) -> Outcome:
    folder = RunFolder(path)
    local = {name: packed.unpack() for name, packed in packed_players.items()}
    with folder.locked():
        stored = folder.read_config() if folder.config.exists() else config
        run = run_in(folder, stored, local_names=local, pause_after=pause_after)
    if run.stopped_by or not folder.read_summary()["finished"]:
        return Outcome(None, {})
    player = PackedPlayer(path)
    return Outcome({name: play(player, packed_players[name], terms) for name in opponents}, {})


def play(first: PackedPlayer, second: PackedPlayer, terms: dict[str, Any]) -> Figures:
    with first.open() as player, second.open() as opponent:  # which finds an edit made during the training
        (pairing,) = evaluate([player, opponent], on_progress=unseen, **terms).pairings
    if any(pairing.faults):
        reason = next((fault.reason for fault in pairing.first_faults if fault), "an illegal move")
        raise Failure(f"{sum(pairing.faults):,} hands of its evaluation were forfeited, the first because of: {reason}")
    return {key: value for key, value in pairing.to_dict().items() if key != "players"}


def train_remotely(files: Files, *arguments: Any) -> Outcome:
    """With no shared disk, the run comes with the job and goes back with its result."""
    with tempfile.TemporaryDirectory(prefix="okgin-") as scratch:
        folder = RunFolder(Path(scratch))
        unpack_run(files, folder)
        outcome = train_and_evaluate(folder.path, *arguments)
        events = {f"tensorboard/{path.name}": path.read_bytes() for path in folder.tensorboard.iterdir()}
        return Outcome(outcome.pairings, events | pack_run(folder))


def pack_run(folder: RunFolder) -> Files:
    """Return what a run needs to go on. Its newest checkpoint comes last, as that is what moves the run forward."""
    paths = [path for _, path in history(folder.path)]
    paths += [folder.config, folder.metrics, folder.curve, folder.best, folder.summary, *folder.checkpoints()[1::-1]]
    return {path.relative_to(folder.path).as_posix(): path.read_bytes() for path in paths if path.exists()}


def unpack_run(files: Files, folder: RunFolder) -> None:
    for name, content in files.items():
        write_atomically(folder.path / name, content)
    for _, path in history(folder.path):
        if path.relative_to(folder.path).as_posix() not in files:  # the run has thinned it out
            path.unlink()
