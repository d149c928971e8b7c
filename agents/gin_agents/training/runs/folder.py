"""A run's folder holds these files. Does not import torch."""

import contextlib
import json
import platform
import shutil
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from gin_agents.players import run_files
from gin_agents.training.config import TrainConfig, make_config
from gin_agents.training.config_files import read_toml
from gin_env.io.errors import InputError, option, worded
from gin_env.io.files import PARTIAL_SUFFIX, write_atomically
from gin_env.io.versions import read_document

SUMMARY_VERSION = 1
_LIBRARIES = ("oklahoma-gin", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")
_LOCK = ".lock"


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.toml"
        self.summary = path / "summary.json"
        self.best = path / run_files.BEST
        self.metrics = path / "metrics.csv"
        self.spare_metrics = path / "metrics-newer.csv"  # only while a spreadsheet holds the usual file
        self.curve = path / "curve.png"
        self.tensorboard = path / "tensorboard"

    @classmethod
    def unused(cls, algo: str) -> "RunFolder":
        """Choose a new folder under `runs`, named for the time."""
        stem = Path("runs") / f"{algo}-{time.strftime('%Y%m%d-%H%M%S')}"
        paths = (stem if number == 1 else Path(f"{stem}-{number}") for number in range(1, 1000))
        return cls(next(path for path in paths if not path.exists()))

    @property
    def fullest_metrics(self) -> Path:
        written = filter(Path.exists, [self.metrics, self.spare_metrics])
        return max(written, key=lambda path: path.stat().st_size, default=self.metrics)

    def checkpoint_path(self, steps: int) -> Path:
        return run_files.checkpoint_path(self.path, steps)

    def checkpoints(self) -> list[Path]:
        """Return the checkpoints, newest first."""
        return run_files.checkpoints(self.path)

    def clear_if_untrained(self) -> None:
        """A run that failed before its first steps should not use up the folder."""
        if self.checkpoints() in ([], [self.checkpoint_path(0)]):
            for path in (*self.checkpoints(), self.config, self.summary, self.best, self.metrics, self.path / _LOCK):
                path.unlink(missing_ok=True)
            for folder in (self.tensorboard, run_files.history_path(self.path, 0).parent):
                shutil.rmtree(folder, ignore_errors=True)
            for folder in (self.checkpoint_path(0).parent, self.path):
                with contextlib.suppress(OSError):
                    folder.rmdir()

    def check_unused(self) -> None:
        if self.config.exists():
            how = worded("--resume", "gin_agents.resume")
            raise InputError(
                f"{self.path} already holds a run: continue it with {how}, or choose another {option('out')}"
            )
        if self.path.exists() and not (self.path.is_dir() and all(map(_is_leftover, self.path.iterdir()))):
            raise InputError(f"{self.path} already exists and is not an empty folder: choose another {option('out')}")

    @contextlib.contextmanager
    def locked(self, tidy: bool = True) -> Iterator[None]:
        """Be the run's only writer. The system drops the lock when the process dies, however it dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.path}") from None
        with lock:
            for partial in self.path.rglob(f".*{PARTIAL_SUFFIX}") if tidy else ():
                partial.unlink()
            yield

    def read_config(self) -> TrainConfig:
        return make_config(self.read_stored_settings())

    def read_stored_settings(self) -> dict[str, Any]:
        if not self.config.exists():
            raise InputError(f"{self.path} is not a run folder: it has no config.toml")
        return {"version": 1} | read_toml(self.config, "a run's config", stored=True)

    def write_config(self, config: TrainConfig) -> None:
        write_atomically(self.config, config.to_toml())

    def read_summary(self) -> dict[str, Any]:
        return read_document(
            self.summary, "a run's summary", SUMMARY_VERSION, {"steps": int, "seconds": int | float, "finished": bool}
        )

    def write_summary(self, summary: dict[str, Any]) -> None:
        write_atomically(self.summary, json.dumps({"version": SUMMARY_VERSION, **summary}, indent=2) + "\n")

    def prune(self, newest_steps: int, keep: int) -> None:
        """Keep the newest checkpoints. Any that claim to be newer still are damaged ones that a resume passed over."""
        newest = self.checkpoint_path(newest_steps)
        for path in [path for path in self.checkpoints() if path <= newest][keep:]:
            with contextlib.suppress(PermissionError):  # on Windows, one that is being read waits for the next time
                path.unlink()
        for path in [path for path in self.checkpoints() if path > newest]:
            path.rename(path.with_suffix(".damaged"))


def _is_leftover(path: Path) -> bool:
    return path.name == _LOCK or path.name.endswith(PARTIAL_SUFFIX)
