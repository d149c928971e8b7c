"""The manual: its links lead somewhere, and its reference is current."""

import inspect
import re
import subprocess
import sys

import pytest
from helpers import ROOT
from markdown.extensions.toc import slugify

import gin_agents
import gin_env
from tools import write_reference

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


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
