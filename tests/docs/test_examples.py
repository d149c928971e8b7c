"""The Python examples, run briefly."""

import ast
import re
import subprocess
import sys

import pytest
from helpers import ROOT

import gin_agents
import gin_env

EXAMPLES = ROOT / "examples"


def run(name, size, folder):
    done = subprocess.run([sys.executable, EXAMPLES / name, str(size)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "size", "least"),
    [("self_play_ppo.py", 40, -10), ("monte_carlo.py", 40, -8), ("clone_champion.py", 800, -10)],
)
@pytest.mark.slow
def test_an_example_comes_near_greedy(name, size, least, tmp_path):
    assert float(re.search(r"mean=(\S+),", run(name, size, tmp_path))[1]) > least  # random loses about 50 a hand


@pytest.mark.slow
def test_other_engines_bots_play_without_a_fault(tmp_path):
    assert run("other_engines.py", 4, tmp_path).count("with 0 faults") == 4


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_examples_use_public_names_alone(path):
    public = {"gin_env": gin_env.__all__, "gin_agents": gin_agents.__all__}
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gin_"):
            assert {each.name for each in node.names} <= set(public.get(node.module, ()))
        elif isinstance(node, ast.Attribute):
            assert node.attr in public.get(getattr(node.value, "id", None), [node.attr])
            assert not node.attr.startswith("_") or node.attr.endswith("__")
