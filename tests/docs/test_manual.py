"""The manual: its commands work from an installed wheel, its links lead somewhere, and its reference is current."""

import inspect
import os
import re
import subprocess
import sys

import pytest
from browsing import NODE_MODULES
from helpers import ROOT, needs, python, with_variables
from markdown.extensions.toc import slugify

import gin_agents
import gin_env
from tools import write_reference

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
QUICKER = {
    r"--minutes \d+": "--steps 2048 --set tables=64 --set validation.hands=8",
    r"(--matches |matches=)\d+": r"\g<1>4",
    r"(okgin grade .*)": r"\1 --positions 20",
    r"(?m)^(pip install|npm install --save-dev) .*": "",
    r"npm install": "npm install --offline",
    r"npx vite": f"{NODE_MODULES / '.bin' / 'vite'} build",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables under which `okgin` and `python` use the wheel, and not the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--target", folder / "site"]
    subprocess.run([*pip, *folder.glob("*.whl")], check=True)
    path = os.pathsep.join([str(folder / "site" / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]])
    variables = with_variables(PYTHONPATH=folder / "site", PATH=path, BROWSER="true")
    assert str(folder) in python("import gin_agents; print(gin_agents.__file__)", cwd=folder, env=variables).stdout
    return variables


@needs("npm")
@pytest.mark.parametrize("page", [PAGES[0], *sorted(DOCS.glob("tutorials/*.md"))], ids=lambda page: page.stem)
@pytest.mark.slow
def test_a_pages_commands_and_snippets_work_from_the_wheel(page, installed, tmp_path):
    ran = 0
    for language, code in BLOCK.findall(page.read_text()):
        for slow, quick in QUICKER.items():
            code = re.sub(slow, quick, code)
        if named := re.match(r"(?:#|//|<!--) (\w+\.\w+)\b", code):
            (tmp_path / named[1]).write_text(code)
        elif language != "text":
            command = {"sh": ["bash", "-ec"], "python": ["python", "-c"]}[language]
            done = subprocess.run([*command, code], cwd=tmp_path, env=installed, capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
            ran += 1
    assert ran >= 3


def test_the_slim_install_plays_and_grades_without_the_other_libraries(installed, tmp_path):
    code = """
import sys
absent = "torch stable_baselines3 sb3_contrib loky matplotlib PIL wasmtime filelock pettingzoo"
sys.modules.update(dict.fromkeys([*absent.split(), "safetensors", "tensorboard", "tomli_w", "onnxscript"]))
from gin_agents.cli import app
for command in ("evaluate champion level:2 --hands 4 --record a", "review a", "grade champion --positions 9"):
    app(command.split(), standalone_mode=False)
"""
    assert "Points lost a decision" in python(code, cwd=tmp_path, env=installed).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_named_file_exists(page):
    prose = BLOCK.sub("", page.read_text())
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            assert anchor in [slugify(title, "-") for title in re.findall(r"(?m)^#+ (.*)", path.read_text())], anchor
    for name in re.findall(r"`((?:examples|tools|tests|configs|gin_env|agents|docs)/[\w/.*-]*)`", prose):
        assert any(ROOT.glob(name.rstrip("/"))), name


def test_every_public_name_has_a_docstring():
    missing = []
    for name, thing in ((name, getattr(each, name)) for each in (gin_env, gin_agents) for name in each.__all__):
        if name not in write_reference.CONSTANTS and (not thing.__doc__ or thing.__doc__.startswith(f"{name}(")):
            missing.append(name)
        if inspect.isclass(thing):
            missing += [f"{name}.{part}" for part, member in write_reference.members(thing) if not member.__doc__]
    assert not missing


def test_the_reference_is_current_and_the_site_builds(tmp_path):
    stale = [name for name, text in write_reference.pages().items() if (DOCS / "reference" / name).read_text() != text]
    assert not stale, "run make reference"
    subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "-d", tmp_path], cwd=ROOT, check=True
    )
    assert "knock_exploration" in (tmp_path / "search" / "search_index.json").read_text()
