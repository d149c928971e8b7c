"""Run by test_cluster.py inside a private network: starts two Ray nodes and checks tournaments and a sweep on them."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import tomli_w
import torch
from helpers import BOTS, DATA, TINY, wait_until

import gin_agents
from gin_agents.distributed.sweeps import runner
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.training.runs.folder import RunFolder

ADDRESS = "127.0.0.1:6379"


def start_cluster(scratch):
    """The nodes cannot see `private`, where the driver keeps its bots and runs: an empty folder is mounted over it."""
    hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none private && "$@"', "sh"]
    start = [*hidden, Path(sys.executable).with_name("ray"), "start", "--num-cpus=1", "--object-store-memory=100000000"]
    start += ["--node-ip-address=127.0.0.1", "--disable-usage-stats"]
    subprocess.run([*start, "--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}"], check=True)
    subprocess.run([*start, f"--address={ADDRESS}"], check=True)


def check_tournament():
    shutil.copy(BOTS, "private/bots.py")
    shutil.copytree(DATA / "v1" / "ppo", "private/run")
    shutil.copy(DATA / "v1" / "bot.onnx", "private")
    players = [
        "py:private/bots.py:KillsItsWorker",
        "private/bot.onnx",
        "private/run",
        f"exec:{sys.executable} private/bots.py plain",
    ]
    on_ray = gin_agents.evaluate(players, hands=64, ray=ADDRESS).to_dict()
    assert Path(os.environ["KILL_MARK"]).exists()
    assert on_ray == gin_agents.evaluate(players, hands=64).to_dict()
    assert on_ray == gin_agents.evaluate(players, hands=64, workers=2).to_dict()
    assert not any("faults" in pairing for pairing in on_ray["pairings"])


def check_sweep():
    base = TINY | {"steps": 4096, "opponents": {"private/bot.onnx": 1}}
    Path("private/sweep.toml").write_text(tomli_w.dumps({"seeds": [1, 2], "base": base, "evaluate": {"hands": 20}}))
    runner.LEG_SECONDS = 0.0  # every checkpoint travels home
    killed = []

    def kill_a_worker():
        wait_until(lambda: any(Path("private/ray").glob("*/summary.json")))
        killed.append(
            wait_until(lambda: subprocess.run(["pkill", "-9", "-n", "-f", "^ray::_run_on_ray"]).returncode == 0)
        )

    threading.Thread(target=kill_a_worker, daemon=True).start()
    on_ray = gin_agents.sweep("private/sweep.toml", out="private/ray", ray=ADDRESS)
    assert killed and not on_ray.failures and on_ray.settings[0].seeds == [1, 2]
    here = gin_agents.train(base, seed=1, out="private/here")
    theirs, ours = (
        read_checkpoint(RunFolder(path).checkpoints()[0], "network/")
        for path in (next(on_ray.folder.glob("*seed1")), here.folder)
    )
    assert all(torch.equal(theirs.tensors[name], value) for name, value in ours.tensors.items())


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "KILL_MARK": os.path.abspath("killed")}
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    os.environ |= {"RAY_worker_niceness": "0"}  # at Ray's usual low priority, other tests would starve the workers
    Path("private").mkdir()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        start_cluster(scratch)
        import ray

        ray.init(address=ADDRESS)
        assert [node["Alive"] for node in ray.nodes()] == [True, True]
        ray.shutdown()
        check_tournament()
        check_sweep()
    print("passed")
