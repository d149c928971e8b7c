"""One run on several processes."""

import os
import signal
import subprocess
import sys
import time

import pytest
import tomli_w
import torch
from helpers import TINY, posix_only, wait_until
from processes import family_of, is_a_worker, is_running, press_ctrl_c
from stopping import LEAGUE, newest, same_tensors, stop_at

import gin_agents
from gin_agents.parallel import executors
from gin_agents.parallel.launching import lead_group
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


@pytest.fixture
def training(tmp_path, start_okgin):
    """A command that is training on two workers, its folder, and every process that it has started."""
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(TINY | {"checkpoints": {"seconds": 0.5}}))
    folder = RunFolder(tmp_path / "run")
    process = start_okgin("train", "--config", tmp_path / "tiny.toml", "--out", folder.path, "--workers", 2)
    wait_until(lambda: folder.summary.exists() and folder.read_summary()["steps"], seconds=600)
    return process, folder, family_of(process)


def ended_cleanly(process, folder, family):
    output, errors = process.communicate(timeout=120)
    assert "Traceback" not in errors and newest(folder.path).metadata["steps"] > 0
    wait_until(lambda: not any(is_running(each.pid) for each in family), seconds=30)
    return output + errors


@pytest.mark.slow
@pytest.mark.windows_sample
def test_ctrl_c_saves_a_run_on_two_workers_and_it_resumes(training):
    process, folder, _ = training
    press_ctrl_c(process)
    assert "Stopped and saved" in ended_cleanly(*training) and process.returncode == 130
    steps = newest(folder.path).metadata["steps"]
    assert gin_agents.resume(folder.path, steps=steps + 512).steps == steps + 512


@posix_only
@pytest.mark.slow
def test_a_schedulers_sigterm_to_every_process_saves(training):
    process, _, family = training
    for each in (*filter(is_a_worker, family), process):
        each.terminate()
    assert "Stopped and saved" in ended_cleanly(*training) and process.returncode == 143


@pytest.mark.slow
def test_a_dead_worker_stops_the_run_cleanly(training):
    process, _, family = training
    next(filter(is_a_worker, family)).kill()
    said = ended_cleanly(*training)
    assert process.returncode == 1 and "one of its workers died" in said and "--resume" in said


@pytest.mark.slow
def test_a_killed_command_leaves_nothing_running(training):
    process, _, family = training
    assert any(map(is_a_worker, family))
    process.kill()
    ended_cleanly(*training)


def test_a_worker_that_cannot_hear_the_request_to_stop_is_killed(tmp_path, monkeypatch):
    def ignore_it():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        (tmp_path / "pid").write_text(str(os.getpid()))
        time.sleep(600)

    monkeypatch.setattr(executors, "_SECONDS_TO_STOP", 0.5)
    with executors.open_executor(isolated=True) as executor:
        executor.submit(ignore_it)
        pid = wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    assert not is_running(pid)


@pytest.mark.slow
def test_a_silent_peer_is_given_up_on_and_nothing_is_left_waiting():
    code = """
import time, torch
from gin_agents.parallel.launching import lead_group
with lead_group(lambda group: time.sleep(600), 2, 1, None) as group:
    group.step_seconds = 1
    group.average(torch.zeros(3))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert "stopped answering" in done.stderr


def test_three_workers_average_gather_and_share():
    def exchange(group):
        gradient, number = torch.full([100_000], float(group.rank)), torch.tensor(3.0 * group.rank)
        group.average(gradient), group.average(number)
        seen = (gradient.unique().tolist(), number.item(), group.highest([group.rank, -group.rank]))
        return group.gather((*seen, group.share(f"from {group.rank}")))

    with lead_group(exchange, 3, 1, None) as group:
        assert exchange(group) == [([1.0], 3.0, [2, 0], "from 0")] * 3


def test_a_cluster_for_one_worker_is_refused(tmp_path):
    with pytest.raises(ValueError, match="workers= must be 2"):
        gin_agents.train(TINY, ray="auto", out=tmp_path / "run")


def test_more_workers_than_cores_gets_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    with pytest.warns(UserWarning, match="more than the 1 cores"), pytest.raises(ValueError, match="gready"):
        gin_agents.train(TINY, workers=2, opponents={"gready": 1}, out=tmp_path / "run")
