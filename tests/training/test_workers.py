"""One run on several processes."""

import os
import signal
import subprocess
import sys

import pytest
import tomli_w
from helpers import TINY, is_running, wait_until
from stopping import LEAGUE, newest, same_tensors, stop_at

import gin_agents
from gin_agents.training.runs.folder import RunFolder


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.slow
def test_a_run_on_two_workers_resumes_exactly_and_on_any_number(algo, tmp_path):
    settings = TINY | LEAGUE | {"algo": algo, "steps": 3072, "workers": 2}
    whole = gin_agents.train(settings, out=tmp_path / "whole")
    broken = gin_agents.train(settings, out=tmp_path / "broken", on_status=stop_at(1536))
    assert broken.steps == 1536 and gin_agents.resume(broken).steps == 3072
    tensors = newest(whole.folder).tensors
    assert same_tensors(newest(whole.folder), newest(broken.folder))
    assert not set(tensors["games/key"].tolist()) & set(tensors["worker-1/games/key"].tolist())
    assert gin_agents.resume(whole, steps=3584, workers=1).steps == 3584
    if algo == "dqn":  # a worker that joins has no replay yet
        assert gin_agents.resume(whole, steps=4096, workers=2).steps == 4096


@pytest.mark.parametrize("stop", ["worker", signal.SIGINT, signal.SIGTERM], ids=str)
@pytest.mark.slow
def test_a_dead_worker_or_a_signal_to_every_process_stops_the_run_cleanly(tmp_path, start_okgin, stop):
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(TINY | {"checkpoints": {"seconds": 0.5}}))
    folder = RunFolder(tmp_path / "run")
    process = start_okgin("train", "--config", tmp_path / "tiny.toml", "--out", folder.path, "--workers", 2)
    wait_until(lambda: folder.summary.exists() and folder.read_summary()["steps"])
    worker = int(subprocess.check_output(["pgrep", "-P", str(process.pid), "-f", "LokyProcess"]))
    os.kill(worker, signal.SIGKILL if stop == "worker" else stop)
    if stop != "worker":
        os.killpg(process.pid, stop)
    output, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors and not is_running(worker) and newest(folder.path).metadata["steps"] > 0
    if stop == "worker":
        assert process.returncode == 1 and "one of its workers died" in errors and "--resume" in errors
    else:
        assert process.returncode == 128 + stop and "Stopped and saved" in output


@pytest.mark.slow
def test_a_silent_peer_is_given_up_on_and_nothing_is_left_waiting():
    code = """
import time, datetime, torch
from gin_agents.parallel.launching import lead_group
with lead_group(lambda group: time.sleep(600), 2, 1, None) as group:
    group.step_timeout = datetime.timedelta(seconds=1)
    group.average(torch.zeros(3))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert "stopped answering" in done.stderr


def test_a_cluster_for_one_worker_is_refused(tmp_path):
    with pytest.raises(ValueError, match="give --workers 2"):
        gin_agents.train(TINY, ray="auto", out=tmp_path / "run")


def test_more_workers_than_cores_gets_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    with pytest.warns(UserWarning, match="more than the 1 cores"), pytest.raises(ValueError, match="gready"):
        gin_agents.train(TINY, workers=2, opponents={"gready": 1}, out=tmp_path / "run")
