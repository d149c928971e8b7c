"""End an outside program and all that it started, once this process's input closes: watcher.py MARK

The input gives the program's process number. It closes when the player is closed, and also when the process that held
it is killed outright. This runs as a script, without importing the package, so that it starts quickly.
"""

import contextlib
import os
import signal
import sys

import psutil

_GONE_OR_NOT_OURS = (psutil.Error, OSError)


def kill_family(process: psutil.Process) -> None:
    """Freeze it first, so that it starts no child after they are listed."""
    with contextlib.suppress(*_GONE_OR_NOT_OURS):
        process.suspend()
    with contextlib.suppress(*_GONE_OR_NOT_OURS):
        for child in process.children():
            kill_family(child)
    with contextlib.suppress(*_GONE_OR_NOT_OURS):
        process.kill()


def kill_marked(mark: str) -> bool:
    """A process whose parent has ended is still known by the variable that it inherited."""
    began = psutil.Process().create_time()
    found = False
    for process in psutil.process_iter():
        with contextlib.suppress(*_GONE_OR_NOT_OURS):
            if process.create_time() >= began and mark in process.environ():
                kill_family(process)
                found = True
    return found


def main(mark: str) -> None:
    number = sys.stdin.readline()
    with contextlib.suppress(ValueError, *_GONE_OR_NOT_OURS):  # it may never have started, or be over already
        program = psutil.Process(int(number))
        sys.stdin.read()
        kill_family(program)
    sys.stdin.read()
    for _ in range(20):  # one may start another as it dies
        if not kill_marked(mark):
            break
    if number and sys.platform != "win32":  # its process group also has the orphans that dropped their variables
        with contextlib.suppress(OSError):
            os.killpg(int(number), signal.SIGKILL)


if __name__ == "__main__":
    main(sys.argv[1])
