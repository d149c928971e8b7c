"""Make a virtual environment with the project in it:  python tools/install.py [--lowest] [--extras dev] [FOLDER]

It uses the standard library alone, and works where `make` does not.
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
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


def lowest_versions(extras: list[str]) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = [*project["dependencies"], *(each for extra in extras for each in project["optional-dependencies"][extra])]
    return [each.split(",")[0].replace(">=", "==") for each in needs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / ".venv")
    parser.add_argument("--extras", action="append", default=[])
    parser.add_argument("--lowest", action="store_true", help="the oldest versions allowed, not the pinned ones")
    options = parser.parse_args()
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit(f"This needs Python 3.11 to 3.14, not {sys.version.split()[0]}.")
    python = options.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(options.folder, with_pip=True, symlinks=os.name != "nt")
    pip = [python, "-m", "pip", "install", "--quiet"]
    constraints = ROOT / "constraints.txt"

    def try_pip(*arguments: str) -> bool:
        return subprocess.run([*pip, *arguments], capture_output=True).returncode == 0

    if subprocess.run([python, "-m", "pip", "show", "torch"], capture_output=True).returncode:
        (pinned,) = (line for line in constraints.read_text().splitlines() if line.startswith("torch=="))
        install_torch(try_pip, pinned, os.environ.get("TORCH_CPU_INDEX", CPU_INDEX))
    versions = lowest_versions(options.extras) if options.lowest else ["--constraint", str(constraints)]
    project = f"{ROOT}[{','.join(options.extras)}]" if options.extras else str(ROOT)
    sys.exit(subprocess.run([*pip, *versions, "--editable", project]).returncode)


if __name__ == "__main__":
    main()
