"""Find where a run keeps its weights. Does not import torch."""

from pathlib import Path

from gin_env.io.errors import InputError

BEST = "best.safetensors"


def checkpoint_path(run: Path, steps: int) -> Path:
    return run / "checkpoints" / f"step-{steps:012d}.safetensors"


def checkpoints(run: Path) -> list[Path]:
    """Return the checkpoints, newest first."""
    return sorted(run.glob("checkpoints/step-*.safetensors"), reverse=True)


def history_path(run: Path, steps: int) -> Path:
    return run / "history" / f"step-{steps:012d}.safetensors"


def history(run: Path) -> list[tuple[int, Path]]:
    """Return (steps, path) of the weights that it kept, oldest first."""
    paths = sorted(run.glob(f"history/step-{'[0-9]' * 12}.safetensors"))
    return [(int(path.stem.removeprefix("step-")), path) for path in paths]


def playable(run: Path) -> list[Path]:
    """Return the best checkpoint, then the others in case it is damaged."""
    paths = [path for path in (run / BEST, *checkpoints(run)) if path.exists()]
    if not paths:
        raise InputError(f"{run} is not a run folder with a checkpoint in it")
    return paths
