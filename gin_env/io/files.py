"""Read files within a limit, and write them so that a crash never leaves half of one."""

import contextlib
import errno
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, TypeAlias

from gin_env.io.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"
_BUSY_SECONDS = 1.0


def read_bytes(path: PathLike, what: str, max_bytes: int) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(max_bytes + 1) if os.fstat(file.fileno()).st_size <= max_bytes else None
    except OSError as error:
        raise InputError(f"cannot read {what} {path}: {error.strerror}") from None
    if data is None or len(data) > max_bytes:
        raise InputError(f"{path} is too large: the limit for {what} is {max_bytes:,} bytes")
    return data


def _is_stream(path: PathLike) -> bool:
    """Tell whether it is a pipe or a device, which must be written into and not replaced."""
    if re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", os.path.abspath(path)):  # even if the shell sent it to a file
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _replace(new: Path, old: Path) -> None:
    """Windows cannot replace a file that is open, as it is for a moment when a reader or a virus scanner has it."""
    import tenacity

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        wait=tenacity.wait_exponential(0.02),
        stop=tenacity.stop_after_delay(_BUSY_SECONDS),
    )
    try:
        retrying(new.replace, old)
    except tenacity.RetryError:
        raise PermissionError(errno.EACCES, "it is open in another program, or is protected") from None


@contextlib.contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that appears under `path`, or where that link leads, only once it is complete and on disk."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:200]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        if _is_stream(path):
            with open(path, "ab") as file:
                yield file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with atomic_file(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Fail now, not after the work, if `path` cannot be written or is one of the work's own `inputs`."""
    if _is_stream(path):
        return
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: {folder} is not a writable folder")
    if target.exists() and any(os.path.exists(each) and target.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input of this command, and would be overwritten: choose another name")


def user_path(path: PathLike) -> Path:
    """Expand `~`, and leave `~name` as it is where there is no such user."""
    return Path(os.path.expanduser(path))
