import os
import subprocess
import sys

import pytest
from helpers import SUPPORT, needs

pytestmark = [pytest.mark.slow, pytest.mark.only_on("linux")]


@needs("unshare", "ip")
def test_on_two_hosts_with_ray_and_torchrun(tmp_path):
    """Ray may look for outside addresses as it starts, so the hosts get a network with nothing else on it."""
    # With its own process numbers too, so that every process of the cluster ends with the scenario.
    isolate = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    trial = subprocess.run([*isolate, "ip", "link", "set", "lo", "up"], capture_output=True, text=True)
    if trial.returncode and not os.environ.get("CI"):
        pytest.skip(f"`unshare` cannot make a network namespace here: {trial.stderr.strip()}")
    scenario = [sys.executable, str(SUPPORT / "ray_scenario.py")]
    done = subprocess.run([*isolate, *scenario], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and done.stdout.endswith("passed\n"), done.stdout[-2000:] + done.stderr[-4000:]
