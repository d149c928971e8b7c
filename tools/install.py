"""Make a virtual environment with the project in it:  python tools/install.py [--extras dev] [FOLDER]

It uses the standard library alone.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "constraints.txt"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
Pip = Callable[..., bool]  # installs with these arguments, and says whether that worked


def has_gpu() -> bool:
    return (
        bool(shutil.which("nvidia-smi")) and subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0
    )


def install_torch(try_pip: Pip, pinned: str, cpu_index: str) -> None:
    """On Linux, PyPI's torch brings several GB of CUDA libraries, which are no use without a GPU."""
    if sys.platform != "linux" or has_gpu():
        print("Fetching torch's usual build for this machine.", flush=True)
        return
    print("No GPU was found, so fetching torch's CPU build, about 200 MB.", flush=True)
    sources = [[], ["--index-url", cpu_index, "--retries", "1"]] if cpu_index else [[]]  # pip's own come first
    if not any(try_pip("--no-deps", *source, f"{pinned}+cpu") for source in sources):
        print("That cannot be had here. Fetching PyPI's build instead, with several GB of CUDA.", flush=True)


def libraries(extras: list[str]) -> list[str]:
    import tomllib  # late, so that an older Python gets as far as being told so

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [*project["dependencies"], *(each for extra in extras for each in project["optional-dependencies"][extra])]


def pip_arguments(versions: str, extras: list[str]) -> list[str]:
    if versions == "oldest":
        return [each.split(",")[0].replace(">=", "==") for each in libraries(extras)]
    if versions == "newest":
        return ["--upgrade", *libraries(extras)]
    return ["--constraint", str(CONSTRAINTS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / ".venv")
    parser.add_argument("--extras", action="append", default=[])
    parser.add_argument("--versions", choices=["pinned", "oldest", "newest"], default="pinned", help="of the libraries")
    options = parser.parse_args()
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit(f"This needs Python 3.11 to 3.14, not {sys.version.split()[0]}.")
    if sys.maxsize < 1 << 32 or sysconfig.get_platform() == "win-arm64":
        sys.exit("This needs a 64-bit Python, and on Windows the one for x86-64: PyPI has no torch for this one.")
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        sys.exit("On a Mac this needs Apple silicon, and a Python built for it: torch has no build for Intel.")
    python = options.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(options.folder, with_pip=True, symlinks=os.name != "nt")
    pip = [python, "-m", "pip", "install", "--quiet"]

    def try_pip(*arguments: str) -> bool:
        return subprocess.run([*pip, *arguments], capture_output=True).returncode == 0

    lacks_torch = subprocess.run([python, "-m", "pip", "show", "torch"], capture_output=True).returncode
    if lacks_torch and options.versions == "pinned":
        (pinned,) = (line for line in CONSTRAINTS.read_text().splitlines() if line.startswith("torch=="))
        install_torch(try_pip, pinned, os.environ.get("TORCH_CPU_INDEX", CPU_INDEX))
    project = f"{ROOT}[{','.join(options.extras)}]" if options.extras else str(ROOT)
    sys.exit(subprocess.call([*pip, *pip_arguments(options.versions, options.extras), "--editable", project]))


if __name__ == "__main__":
    main()
