"""Finding, stopping and watching processes, on any system."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil

ON_WINDOWS = os.name == "nt"
# As a terminal starts a command: apart from the tests, and with Ctrl-C going to all of its processes.
IN_A_TERMINAL = {"creationflags": subprocess.CREATE_NO_WINDOW} if ON_WINDOWS else {"start_new_session": True}
_CTRL_C_IN_ITS_CONSOLE = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""


def press_ctrl_c(process):
    if ON_WINDOWS:
        subprocess.run([sys.executable, "-c", _CTRL_C_IN_ITS_CONSOLE, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)


def family_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_a_worker(process):
    with contextlib.suppress(psutil.Error):
        return "popen_loky" in " ".join(process.cmdline())
    return False


def is_running(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def kill_with_family(process):
    with contextlib.suppress(psutil.Error):
        for each in [psutil.Process(process.pid), *family_of(process)]:
            with contextlib.suppress(psutil.Error):
                each.kill()
