import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def test_on_a_two_node_ray_cluster(tmp_path):
    """Ray may look for outside addresses as it starts, so the cluster gets a network with only loopback."""
    # With its own process numbers too, so that every process of the cluster ends with the scenario.
    isolate = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("making a network namespace needs `unshare` and `ip`")
    if (
        trial := subprocess.run([*isolate, "ip", "link", "set", "lo", "up"], capture_output=True, text=True)
    ).returncode:
        pytest.skip(f"no network namespace can be made here: {trial.stderr.strip()}")
    scenario = [sys.executable, str(Path(__file__).with_name("ray_scenario.py"))]
    command = [*isolate, "sh", "-c", 'ip link set lo up && "$@"', "sh", *scenario]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0 and done.stdout.endswith("passed\n"), done.stdout[-2000:] + done.stderr[-4000:]
