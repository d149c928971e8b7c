"""Training on a GPU, tried on a stand-in for one."""

import pytest
import torch
from helpers import TINY
from pretend_gpu import DEVICE, PretendGpu
from stopping import LEAGUE, newest, stop_at

import gin_agents
from gin_agents.models.compute import Compute, device_named
from gin_agents.training import defaults
from gin_agents.training.config import make_config
from gin_agents.training.session import Session

pytestmark = pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")  # which here does copy
ALGORITHMS = {"ppo": {}, "dqn": {}, "distill": {"teacher": "greedy", "distill.batch_size": 32}}
SETTINGS = TINY | {"threads": 1}


@pytest.fixture
def gpu():
    with PretendGpu() as pretending:
        yield pretending


def test_the_stand_in_counts_waits_and_refuses_what_a_gpu_would(gpu):
    numbers = torch.arange(4.0, device=DEVICE) * 2
    assert gpu.stops == 0
    assert (numbers.tolist(), float(numbers.sum()), len(numbers[numbers > 3])) == ([0, 2, 4, 6], 12, 2)
    assert gpu.stops == 3
    for mistake in (lambda: numbers + torch.ones(4), numbers.double, lambda: numbers[numbers > 9]):
        with pytest.raises(AssertionError, match=r"mixes devices|float64|empty"):
            mistake()


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_an_update_waits_for_the_gpu_about_once(gpu, algo):
    config = make_config(SETTINGS | ALGORITHMS[algo] | {"algo": algo, "device": DEVICE, "ppo.batch_size": 16})
    players = {"greedy": gin_agents.load_player("greedy")}
    session = Session(config, Compute.choose(config.device, config.precision), players)
    session.start()
    stops = 0
    while session.learner.updates < 40:
        session.learner.play()
        before = gpu.stops
        session.learner.learn()
        stops += gpu.stops - before
    assert 1 <= stops / session.learner.updates <= 1.2  # SOAP turns four times in these first updates


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_a_run_moves_between_a_gpu_and_the_cpu_and_learns_the_same(algo, tmp_path):
    settings = SETTINGS | ALGORITHMS[algo] | LEAGUE | {"algo": algo, "steps": 768, f"{algo}.optimizer": "soap"}
    on_the_cpu = gin_agents.train(settings, out=tmp_path / "cpu")
    with PretendGpu():
        moved = gin_agents.train(settings, device=DEVICE, out=tmp_path / "gpu", on_status=stop_at(256))
        gin_agents.resume(moved, on_status=stop_at(512))
    gin_agents.resume(moved, device="cpu")
    expected = newest(on_the_cpu.folder).tensors
    weights = {name: each for name, each in newest(moved.folder).tensors.items() if name.startswith("network/")}
    assert weights
    torch.testing.assert_close(weights, {name: expected[name] for name in weights})


@pytest.mark.parametrize(("cuda", "mps", "found"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_finds_a_gpu_and_the_defaults_keep_it_fed(monkeypatch, cuda, mps, found):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(defaults, "available_cores", lambda: 12)
    config = make_config({"device": " Auto", "workers": 2})
    assert device_named(config.device) == found
    assert (config.threads, config.tables, config.ppo.batch_size) == (
        (1, 512, 512) if found == "cpu" else (6, 2048, 2048)
    )


def test_given_sizes_and_older_configs_are_kept_on_a_gpu():
    given = make_config({"device": "cuda", "tables": 64, "threads": 1, "ppo.batch_size": 32})
    assert (given.threads, given.tables, given.ppo.batch_size) == (1, 64, 32)
    older = make_config({"device": "cuda", "version": 3})
    assert (older.threads, older.tables, older.ppo.batch_size) == (1, 1024, 1024)


def test_a_precision_that_the_device_lacks_is_refused(gpu, tmp_path):
    with pytest.raises(ValueError, match="cannot compute in bfloat16"):
        gin_agents.train(SETTINGS, device=DEVICE, precision="bfloat16", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
