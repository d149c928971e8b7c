"""The files of a run. Does not import torch."""

import contextlib
import json
import platform
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from gin_agents.training.runs.config import TrainConfig, make_config, read_toml
from gin_env.errors import check_version
from gin_env.io.files import PARTIAL_SUFFIX, parse_json, read_text, write_atomically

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
        self.best = path / "best.safetensors"
        self.metrics = path / "metrics.csv"
        self.curve = path / "curve.png"
        self.tensorboard = path / "tensorboard"

    @classmethod
    def unused(cls, algo: str) -> "RunFolder":
        """A new folder under `runs`, named for the time."""
        stem = Path("runs") / f"{algo}-{time.strftime('%Y%m%d-%H%M%S')}"
        paths = (stem if number == 1 else Path(f"{stem}-{number}") for number in range(1, 1000))
        return cls(next(path for path in paths if not path.exists()))

    def checkpoint_path(self, steps: int) -> Path:
        return self.path / "checkpoints" / f"step-{steps:012d}.safetensors"

    def checkpoints(self) -> list[Path]:
        """Newest first."""
        return sorted(self.path.glob("checkpoints/step-*.safetensors"), reverse=True)

    def playable(self) -> list[Path]:
        """The best checkpoint, then the others in case it is damaged."""
        paths = [self.best] * self.best.exists() + self.checkpoints()
        if not paths:
            raise ValueError(f"{self.path} is not a run folder with a checkpoint in it")
        return paths

    def check_unused(self) -> None:
        if self.config.exists():
            raise ValueError(f"{self.path} already holds a run: continue it with --resume, or choose another --out")
        if self.path.exists() and not (self.path.is_dir() and all(map(_is_leftover, self.path.iterdir()))):
            raise ValueError(f"{self.path} already exists and is not an empty folder: choose another --out")

    @contextlib.contextmanager
    def locked(self, tidy: bool = True) -> Iterator[None]:
        """Be the run's only writer. The system drops the lock when the process dies, however it dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(f"another process is training in {self.path}") from None
        with lock:
            for partial in self.path.rglob(f".*{PARTIAL_SUFFIX}") if tidy else ():
                partial.unlink()
            yield

    def read_config(self) -> TrainConfig:
        if not self.config.exists():
            raise ValueError(f"{self.path} is not a run folder: it has no config.toml")
        return make_config(read_toml(self.config, "a run's config"))

    def write_config(self, config: TrainConfig) -> None:
        write_atomically(self.config, config.to_toml())

    def read_summary(self) -> dict[str, Any]:
        summary = parse_json(read_text(self.summary, "a run's summary", 1 << 20))
        check_version(str(self.summary), summary.get("version"), SUMMARY_VERSION)
        return dict(summary)

    def write_summary(self, summary: dict[str, Any]) -> None:
        write_atomically(self.summary, json.dumps({"version": SUMMARY_VERSION, **summary}, indent=2) + "\n")

    def prune(self, newest_steps: int, keep: int) -> None:
        """Keep the newest checkpoints. Any that claim to be newer still are damaged ones that a resume passed over."""
        newest = self.checkpoint_path(newest_steps)
        for path in [path for path in self.checkpoints() if path <= newest][keep:]:
            path.unlink()
        for path in [path for path in self.checkpoints() if path > newest]:
            path.rename(path.with_suffix(".damaged"))


def _is_leftover(path: Path) -> bool:
    return path.name == _LOCK or path.name.endswith(PARTIAL_SUFFIX)
