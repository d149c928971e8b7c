import re
import subprocess
import sys

import pytest
from helpers import ROOT, needs

from tools import install, tasks


@pytest.mark.parametrize(
    ("gpu", "stocked", "tries", "told"),
    [
        (False, 1, 1, "CPU build"),
        (False, 2, 2, "CPU build"),
        (False, None, 2, "several GB of CUDA"),
        (True, 1, 0, "usual build"),
    ],
)
def test_torchs_cpu_build_is_taken_where_it_can_be_had(monkeypatch, capsys, gpu, stocked, tries, told):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(install, "has_gpu", lambda: gpu)
    asked = []
    install.install_torch(lambda *arguments: asked.append(arguments) or len(asked) == stocked, "torch==2", "INDEX")
    assert [("INDEX" in each, each[-1]) for each in asked] == [(False, "torch==2+cpu"), (True, "torch==2+cpu")][:tries]
    assert told in capsys.readouterr().out.splitlines()[-1]


@needs("actionlint")
def test_the_workflow_passes_its_linter():
    done = subprocess.run(["actionlint", *ROOT.glob(".github/workflows/*.yml")], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_make_has_every_task():
    listed = re.search(r"TASKS := (.*?)\n\n", (ROOT / "Makefile").read_text(), re.DOTALL)[1]
    assert set(listed.split()) - {"\\"} == set(tasks.TASKS)
