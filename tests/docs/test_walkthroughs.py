"""The README and the tutorials work as written, from an installed wheel and in this system's own shell."""

import os
import re
import subprocess
import sys

import pytest
from helpers import ROOT, needs, python, with_variables

from gin_env.io.shell import for_pasting

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/tutorials/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
QUICKER = {
    r"--minutes [\d.]+": "--steps 2048 --set tables=64 --set validation.hands=8",
    r"(--matches |matches=)\d+": r"\g<1>4",
    r"(okgin grade .*)": r"\1 --positions 20",
    r"(okgin review .*)": r"\1 --worlds 2",
    r"(?m)^(pip install|npm install --save-dev) .*": "",
    r"npm install": "npm install --offline",
}
VITE = ROOT / "node_modules" / "vite" / "bin" / "vite.js"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables under which `okgin` and `python` use the wheel, and not the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--target", folder / "site"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True)
    path = os.pathsep.join([str(folder / "site" / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]])
    variables = with_variables(PYTHONPATH=folder / "site", PATH=path, BROWSER="python -c pass %s")
    assert str(folder) in python("import gin_agents; print(gin_agents.__file__)", cwd=folder, env=variables).stdout
    return variables


def commands_in(language, code):
    if language == "python":
        return [[sys.executable, "-c", code]]
    # The checks' own vite is built for the system that installed it, which under Wine is not this one.
    has_vite = any(ROOT.glob(f"node_modules/@esbuild/{sys.platform}-*")) or os.name != "nt"
    lines = code.replace("npx vite", for_pasting("node", VITE, "build") if has_vite else "").splitlines()
    return [line for line in lines if line]


@needs("npm")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.slow
def test_a_pages_commands_and_snippets_work_from_the_wheel(page, installed, tmp_path):
    ran = 0
    options = {"cwd": tmp_path, "env": installed, "capture_output": True, "text": True}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        for slow, quick in QUICKER.items():
            code = re.sub(slow, quick, code)
        if named := re.match(r"(?:#|//|<!--) (\w+\.\w+)\b", code):
            (tmp_path / named[1]).write_text(code, "utf-8")
        elif language != "text":
            for command in commands_in(language, code):
                done = subprocess.run(command, shell=language == "sh", **options)
                assert done.returncode == 0, f"{command}\n{done.stderr}"
                ran += 1
    assert ran >= 3


def test_the_slim_install_plays_and_grades_without_the_other_libraries(installed, tmp_path):
    code = """
import sys
absent = "torch stable_baselines3 sb3_contrib loky matplotlib PIL wasmtime filelock pettingzoo psutil"
sys.modules.update(dict.fromkeys([*absent.split(), "safetensors", "tensorboard", "tomli_w", "onnxscript"]))
from gin_agents.cli import app
for command in ("evaluate champion level:2 --hands 4 --record a", "review a", "grade champion --positions 9"):
    app(command.split(), standalone_mode=False)
"""
    assert "Points lost a decision" in python(code, cwd=tmp_path, env=installed).stdout
