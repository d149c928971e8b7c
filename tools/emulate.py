"""Run tests on another platform, from x86-64 Linux:  python -m tools.emulate windows|arm PYTEST-ARGUMENTS...

Windows is its own Python, Node and wheels, under Wine. Arm is Linux's aarch64 Python and wheels, under QEMU. Each is
built once, in the user's cache folder, from conda-forge's and PyPI's packages.
"""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "oklahoma-gin-emulation"
VERSION = "{}.{}".format(*sys.version_info)  # the same as ours, so that this Python can write the other's bytecode
MINGW_LINKER = "x86_64-w64-mingw32-ld"
# Wine's own C runtime lacks functions that the wheels call.
WINDOWS_RUNTIME = "ucrtbase,msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1,vcomp140"
# Wheels built in Rust ask this library for random numbers, and Wine 8 does not have it.
RANDOM_LIBRARY = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
ARM_ROOT = "python/aarch64-conda-linux-gnu/sysroot"  # QEMU looks for any file here first
# One core of a Neoverse N1. onnxruntime crashes if it reads of this machine's cores instead.
ARM_CORE = """processor\t: {number}
Features\t: fp asimd aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x3
CPU part\t: 0xd0c
CPU revision\t: 1

"""
# The slim install of docs/install.md. torch's wheel for Arm brings several GB of CUDA.
ARM_PACKAGES = "numpy numba gymnasium onnx onnxruntime rich scipy beautifulsoup4 filelock lazy-loader tenacity"


def require(**packages_by_program: str) -> None:
    for program, package in packages_by_program.items():
        if not shutil.which(program):
            sys.exit(f"This needs {program} on the PATH, from {package}.")


def build_once(home: Path, build: Callable[[Path], None]) -> None:
    recipe = b"".join(path.read_bytes() for path in (Path(__file__), ROOT / "pyproject.toml", ROOT / "constraints.txt"))
    digest = hashlib.sha256(recipe + f"{ROOT} {VERSION}".encode()).hexdigest()
    stamp = home / f"built-{digest[:16]}"
    if not stamp.exists():
        print(f"Building {home}, which takes a few minutes.", flush=True)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        build(home)
        stamp.touch()


def install_python(folder: Path, platform: str, *others: str) -> None:
    options = ["--yes", "--quiet", "--prefix", str(folder), "--platform", platform, "--channel", "conda-forge"]
    subprocess.run(["micromamba", "create", *options, f"python={VERSION}", *others], check=True)


def install_wheels(folder: Path, platform: str, *requirements: str) -> None:
    """pip would choose a package's dependencies by this platform, and uv does so by the other."""
    options = ["--quiet", "--compile-bytecode", "--target", str(folder), "--python-platform", platform]
    install = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, *options]
    subprocess.run([*install, "--constraint", "constraints.txt", *requirements], cwd=ROOT, check=True)


@contextlib.contextmanager
def wine(home: Path) -> Iterator[Callable[..., None]]:
    """Yield a function that runs a Windows program. Whatever is still running at the end is killed."""
    variables = os.environ | {
        "WINEPREFIX": str(home / "wine"),
        "WINEPATH": f"Z:{home}/venv/Scripts;Z:{home}/python".replace("/", "\\"),
        "WINEDEBUG": "-all",
        # Wine's desktop, explorer.exe, would inherit the pipes of the command that starts it, and hold them open.
        "WINEDLLOVERRIDES": f"{WINDOWS_RUNTIME}=n,b;mscoree=;mshtml=;explorer.exe=",
        "KMP_AFFINITY": "disabled",  # torch's OpenMP asks about the cores in a way that Wine cannot answer
    }
    (home / "wine").mkdir(exist_ok=True)

    def run(*command: object) -> None:
        # Windows' Python starts only if its standard streams are pipes or a terminal.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["wine", *map(str, command)], cwd=ROOT, env=variables, **pipes) as process:  # type: ignore[call-overload]
            process.stdin.close()
            while chunk := process.stdout.read1():
                os.write(sys.stdout.fileno(), chunk)
        if process.returncode:
            sys.exit(process.returncode)

    # Wine's services start here, where they cannot inherit the pipes of a command and hold them open.
    for command in (["wineserver", "--persistent"], ["wine", "wineboot"]):
        subprocess.run(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield run
    finally:
        subprocess.run(["wineserver", "--kill"], env=variables)
        subprocess.run(["wineserver", "--wait"], env=variables)


def build_windows(home: Path) -> None:
    python = home / "python"
    install_python(python, "win-64", "nodejs=20")
    shutil.rmtree(python / "lib", ignore_errors=True)  # pip, laid out for Linux, which Wine would confuse with `Lib`
    (python / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)  # from Python 3.12, it crashes under Wine
    (home / "random.def").write_text(RANDOM_LIBRARY, encoding="ascii")
    link = [MINGW_LINKER, "--shared", "--entry=0", "-o", "python/bcryptprimitives.dll", "random.def"]
    subprocess.run(link, cwd=home, check=True)
    with wine(home) as run:
        run("winecfg", "-v", "win10")  # told that it is on Windows 7, Python would wait on pipes for ever
        run(python / "python.exe", "-m", "venv", "--without-pip", home / "venv")
        everything = ["--requirements", "pyproject.toml", "--extra", "dev", "pip", "editables"]
        install_wheels(home / "venv/Lib/site-packages", "x86_64-pc-windows-msvc", *everything)
        offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
        run(home / "venv/Scripts/python.exe", "-m", "pip", "install", *offline, "--editable", ".")


def on_windows(arguments: list[str]) -> None:
    require(micromamba="conda-forge", wine="Debian's wine and wine64", **{MINGW_LINKER: "binutils-mingw-w64-x86-64"})
    home = CACHE / "windows"
    build_once(home, build_windows)
    with wine(home) as run:
        run(home / "venv/Scripts/python.exe", "-m", "pytest", *arguments)


def build_arm(home: Path) -> None:
    install_python(home / "python", "linux-aarch64", "sysroot_linux-aarch64=2.28", "libstdcxx")
    site = home / f"python/lib/python{VERSION}/site-packages"
    install_wheels(site, "aarch64-manylinux_2_28", *ARM_PACKAGES.split(), "mslex", "psutil", "pytest")
    (home / ARM_ROOT / "proc").mkdir(exist_ok=True)
    cores = "".join(ARM_CORE.format(number=number) for number in range(os.cpu_count() or 1))
    (home / ARM_ROOT / "proc/cpuinfo").write_text(cores, encoding="ascii")


def on_arm(arguments: list[str]) -> None:
    require(micromamba="conda-forge", **{"qemu-aarch64-static": "Debian's qemu-user-static"})
    home = CACHE / "arm"
    build_once(home, build_arm)
    qemu = ["qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", str(home / ARM_ROOT)]
    qemu += ["-E", f"LD_LIBRARY_PATH={home / 'python/lib'}"]
    # A variable that tunes OpenBLAS for this machine would name the wrong processor.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    variables |= {"PYTHONPATH": f"{ROOT}:{ROOT / 'agents'}", "NUMBA_CACHE_DIR": str(home / "kernels")}
    pytest = [str(home / f"python/bin/python{VERSION}"), "-m", "pytest", *arguments]
    sys.exit(subprocess.call([*qemu, *pytest], cwd=ROOT, env=variables))


if __name__ == "__main__":
    {"windows": on_windows, "arm": on_arm}[sys.argv[1]](sys.argv[2:])
