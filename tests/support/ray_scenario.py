"""Run by test_cluster.py inside a private network: checks tournaments, a sweep and training on two hosts."""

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
from helpers import BOTS, DATA, ROOT, TINY, wait_until, with_variables

import gin_agents
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.sweeps import runner
from gin_agents.training.runs.folder import RunFolder

HERE, THERE = "10.77.0.1", "10.77.0.2"  # the two ends of a cable that leads nowhere else
ADDRESS = f"{HERE}:6379"
TOOLS = Path(sys.executable).parent


def start_second_host():
    """Returns the words that run a command on it."""
    host = subprocess.Popen(["unshare", "--net", "sleep", "3600"])
    wait_until(lambda: os.readlink(f"/proc/{host.pid}/ns/net") != os.readlink("/proc/self/ns/net"))
    there = ["nsenter", f"--net=/proc/{host.pid}/ns/net"]
    subprocess.run(
        ["ip", "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", str(host.pid)], check=True
    )
    for on, own in (([], HERE), (there, THERE)):
        for command in ("link set lo up", f"addr add {own}/24 dev cable", "link set cable up"):
            subprocess.run([*on, "ip", *command.split()], check=True)
    return there


def start_cluster(scratch, there):
    """The nodes cannot see `private`, where the driver keeps its bots and runs: an empty folder is mounted over it.

    Only the second host offers cores, so all the work crosses the cable.
    """
    hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none private && "$@"', "sh"]
    start = [*hidden, TOOLS / "ray", "start", "--object-store-memory=100000000", "--disable-usage-stats"]
    head = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}"]
    subprocess.run([*start, *head, "--num-cpus=0", f"--node-ip-address={HERE}"], check=True)
    subprocess.run([*there, *start, f"--address={ADDRESS}", "--num-cpus=2", f"--node-ip-address={THERE}"], check=True)


def check_training(there):
    settings = TINY | {"steps": 1024, "opponents": {"private/bot.onnx": 1}}
    on_ray = gin_agents.train(settings, workers=2, ray=ADDRESS, out="private/on-ray")
    Path("private/run.toml").write_text(tomli_w.dumps(settings))
    launch = [TOOLS / "torchrun", "--nnodes=2", f"--master-addr={HERE}", "--master-port=29500"]
    train = [ROOT / "train.py", "--config=private/run.toml", "--out=private/torchrun"]
    variables = with_variables(GLOO_SOCKET_IFNAME="cable")
    hosts = [
        subprocess.Popen([*on, *launch, f"--node-rank={rank}", *train], env=variables)
        for rank, on in enumerate(([], there))
    ]
    assert [host.wait(200) for host in hosts] == [0, 0]
    theirs, ours = (
        read_checkpoint(RunFolder(Path(path)).checkpoints()[0]).tensors for path in (on_ray, "private/torchrun")
    )
    assert "worker-1/games/key" in ours and all(torch.equal(theirs[name], value) for name, value in ours.items())


def check_tournament():
    shutil.copy(BOTS, "private/bots.py")
    shutil.copytree(DATA / "v1" / "ppo", "private/run")
    shutil.copy(DATA / "v1" / "bot.onnx", "private")
    players = [
        "py:private/bots.py:KillsItsWorker",
        "private/bot.onnx",
        "private/run",
        f"stateful:{sys.executable} private/bots.py follows",
    ]
    on_ray = gin_agents.evaluate(players, hands=64, ray=ADDRESS).to_dict()
    assert Path(os.environ["KILL_MARK"]).exists()
    here = gin_agents.evaluate(players, hands=64).to_dict()
    assert on_ray == here, [
        pair for pair in zip(on_ray["pairings"], here["pairings"], strict=True) if pair[0] != pair[1]
    ]
    assert not any("faults" in pairing for pairing in on_ray["pairings"])


def check_sweep():
    base = TINY | {"steps": 4096, "opponents": {"private/bot.onnx": 1}}
    Path("private/sweep.toml").write_text(tomli_w.dumps({"seeds": [1], "base": base, "evaluate": {"hands": 20}}))
    runner.REPORT_HOME_SECONDS = 0.0  # every checkpoint travels home
    killed = []

    def kill_a_worker():
        wait_until(lambda: any(Path("private/ray").glob("*/summary.json")))
        killed.append(
            wait_until(lambda: subprocess.run(["pkill", "-9", "-n", "-f", "^ray::_run_on_ray"]).returncode == 0)
        )

    threading.Thread(target=kill_a_worker, daemon=True).start()
    on_ray = gin_agents.sweep("private/sweep.toml", out="private/ray", ray=ADDRESS)
    assert killed and not on_ray.failures and on_ray.settings[0].seeds == [1]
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
        start_cluster(scratch, there := start_second_host())
        import ray

        ray.init(address=ADDRESS)
        assert [node["Alive"] for node in ray.nodes()] == [True, True]
        ray.shutdown()
        check_tournament()
        check_sweep()
        check_training(there)
    print("passed")
