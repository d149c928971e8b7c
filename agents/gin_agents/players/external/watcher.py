"""End an outside program and all that it started, once this process's input closes: watcher.py GROUP MARK

The input closes when the player is closed, and also when the process that held it is killed outright. This runs as a
script without site packages, so that it starts quickly.
"""

import contextlib
import glob
import os
import signal
import sys


def kill_marked(mark: bytes) -> bool:
    """On Linux, a child that left the program's process group is still known by the variable that it inherited."""
    found = False
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError), open(path, "rb") as variables:
            if mark in variables.read():
                os.kill(int(path.split("/")[2]), signal.SIGKILL)
                found = True
    return found


if __name__ == "__main__":
    sys.stdin.buffer.read()
    with contextlib.suppress(OSError):
        os.killpg(int(sys.argv[1]), signal.SIGKILL)
    for _ in range(20):  # one may start another as it dies
        if not kill_marked(sys.argv[2].encode()):
            break
