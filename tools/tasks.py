"""Do one of the project's tasks, and first install what it needs:  python tools/tasks.py TASK

`make TASK` is the same. This uses the standard library alone.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TASKS: dict[str, Callable[[], None]] = {}
ON_TWO_CORES = ["--numprocesses", "2", "--dist", "worksteal"]
# What a processor could change, and what an operating system could.
PROCESSOR_TESTS = ["tests/engine/test_rules.py", "tests/compat/test_stored_values.py"]
SYSTEM_TESTS = [
    *PROCESSOR_TESTS,
    "tests/arena/test_arena.py",
    "tests/cli",
    "tests/compat/test_release_traces.py",
    "tests/compiler",
    "tests/docs/test_walkthroughs.py",
    "tests/io",
    "tests/players/test_programs.py",
    "tests/sweeps",
    "tests/training/test_runs.py",
    "tests/training/test_workers.py",
]


def task(function: Callable[[], None]) -> Callable[[], None]:
    TASKS[function.__name__.replace("_", "-")] = function
    return function


def run(*command: object) -> None:
    print(*command, flush=True)
    if status := subprocess.call(list(map(str, command))):
        sys.exit(status)


def program(name: str, environment: str = ".venv") -> Path:
    return Path(environment, "Scripts" if os.name == "nt" else "bin", name)


def is_stale(made: Path, *sources: str) -> bool:
    return not made.exists() or any(os.path.getmtime(each) > made.stat().st_mtime for each in sources)


def set_up(*extras: str) -> None:
    stamp = Path(".venv", "-".join(["installed", *extras]))
    if is_stale(stamp, "pyproject.toml", "constraints.txt"):
        run(sys.executable, "tools/install.py", *(f"--extras={each}" for each in extras))
        stamp.touch()
        stamp.with_name("installed").touch()


@task
def install() -> None:
    set_up("dev")


@task
def demo() -> None:
    set_up()
    folder = time.strftime("runs/demo-%Y%m%d-%H%M%S")
    run(program("okgin"), "train", "--minutes", 1, "--out", folder)
    run(program("okgin"), "evaluate", folder, "expert", "--matches", 4000)


@task
def lint() -> None:
    install()
    run(program("ruff"), "check", ".")
    run(program("ruff"), "format", "--check", ".")
    run(program("lint-imports"))
    run(program("mypy"))
    npm = shutil.which("npm")
    if not npm and not os.environ.get("CI"):
        print("Skipped the JavaScript checks: they need npm on the PATH.")
        return
    install_javascript_tools()
    run(npm or "npm", "run", "--silent", "check")


def install_javascript_tools() -> None:
    npm = shutil.which("npm")
    if npm and is_stale(Path("node_modules"), "package.json", "package-lock.json"):
        run(npm, "ci", "--silent")
        os.utime("node_modules")


@task
def test() -> None:
    install()
    # While the checks take one core, compile the kernels on the other, or each test process would do it for itself.
    compiling = [str(program("okgin")), "evaluate", "search:2:champion", "champion-1", "expert", "--hands=4"]
    with subprocess.Popen(compiling, stdout=subprocess.DEVNULL):
        lint()
    run(program("pytest"), *ON_TWO_CORES, "-m", "not slow")


@task
def test_slow() -> None:
    install()
    install_javascript_tools()
    run(program("pytest"), *ON_TWO_CORES, "-m", "slow")


@task
def test_all() -> None:
    test()
    test_slow()


@task
def test_system() -> None:
    install()
    install_javascript_tools()
    run(program("pytest"), *ON_TWO_CORES, *SYSTEM_TESTS)


@task
def test_windows() -> None:
    install()
    run(program("python"), "-m", "tools.emulate", "windows", *ON_TWO_CORES, *SYSTEM_TESTS)


@task
def test_windows_short() -> None:
    install()
    run(program("python"), "-m", "tools.emulate", "windows", *ON_TWO_CORES, "-m", "windows_sample", *SYSTEM_TESTS)


@task
def test_arm() -> None:
    install()
    # That one compiles every kind of player, which is very slow under emulation.
    run(program("python"), "-m", "tools.emulate", "arm", *PROCESSOR_TESTS, "-k", "not every_player")


@task
def test_versions() -> None:
    """Try the oldest Python with the oldest libraries allowed, and the newest with the newest."""
    for end, usual_python in (("oldest", "python3.11"), ("newest", "python3.14")):
        python = os.environ.get(f"{end.upper()}_PYTHON", usual_python)
        run(python, "tools/install.py", f".venv-{end}", f"--versions={end}")
        run(program("python", f".venv-{end}"), "-m", "tools.smoke")


@task
def bench() -> None:
    install()
    run(program("python"), "-m", "benchmarks.speed")


@task
def wasm() -> None:
    set_up()
    run(program("python"), "-m", "tools.build_wasm")


@task
def reference() -> None:
    set_up()
    run(program("python"), "-m", "tools.write_reference")


@task
def docs() -> None:
    install()
    reference()
    run(program("mkdocs"), "build", "--strict")


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in TASKS:
        sys.exit(f"Name one of these tasks: {', '.join(TASKS)}")
    os.chdir(ROOT)
    TASKS[sys.argv[1]]()
