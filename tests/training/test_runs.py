"""Run folders: what they hold, and that nothing is lost when a run is stopped, killed or starved of disk."""

import contextlib
import errno
import json
import multiprocessing
import os
import random
import re
import shutil
import signal
import time

import numpy as np
import pytest
import tomli_w
import torch
from helpers import BOTS, DATA, POSITION, SUPPORT, TINY, posix_only, python, wait_until, with_variables
from processes import press_ctrl_c
from stopping import LEAGUE, newest, same_tensors, stop_at
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gin_agents
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.models.weights import read_weights
from gin_agents.training.learner import Learner
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.launch import TrainingError
from gin_agents.training.runs.metrics import read_metrics
from gin_env.io.files import write_atomically


@pytest.fixture
def run(runs, tmp_path):
    return shutil.copytree(runs["ppo"], tmp_path / "run")


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_run_folder_is_complete(runs, algo):
    folder = RunFolder(runs[algo])
    summary = json.loads(folder.summary.read_text())
    assert (summary["steps"], summary["finished"], summary["seed"]) == (1024, True, 0) and summary["seconds"] > 0
    assert torch.__version__.startswith(summary["libraries"]["torch"])
    assert (
        folder.read_config().algo == algo
        and len(folder.checkpoints()) == 3
        and folder.curve.read_bytes()[1:4] == b"PNG"
    )
    tags = set(EventAccumulator(str(folder.tensorboard)).Reload().Tags()["scalars"])
    assert tags >= {"train/loss", "time/steps_per_second", "points_per_hand/greedy", "play/gin_rate", "play/draw_rate"}
    assert tags == {name for row in read_metrics(folder) for name in row} - {"steps", "seconds"}
    assert read_weights(folder.path).metadata["steps"] == summary["best"]["steps"]


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_stopped_and_resumed_run_ends_exactly_like_an_unbroken_one(algo, tmp_path):
    settings = TINY | LEAGUE | {"algo": algo, "steps": 6144, "single_snapshots": 0.2}
    settings |= {"ppo.optimizer": "soap", "ppo.luck_adjusted": True} if algo == "ppo" else {}
    gin_agents.train(settings, out=tmp_path / "whole")
    np.random.seed(1), torch.manual_seed(1)
    stopped = gin_agents.train(settings, out=tmp_path / "broken", on_status=stop_at(3328))
    assert (stopped.steps, stopped.stopped_by) == (3328, signal.SIGINT)
    assert gin_agents.resume(stopped).steps == 6144
    assert same_tensors(newest(tmp_path / "whole"), newest(tmp_path / "broken"))
    logged = [
        event.step
        for event in EventAccumulator(str(tmp_path / "broken" / "tensorboard")).Reload().Scalars("train/loss")
    ]
    assert logged == sorted(set(logged)) and {3328, 6144} < set(logged)
    gin_agents.train(settings, out=tmp_path / "other", seed=1)
    assert not same_tensors(newest(tmp_path / "whole"), newest(tmp_path / "other"))


def test_a_run_that_only_draws_is_warned_of_once(tmp_path, monkeypatch):
    monkeypatch.setattr("gin_agents.training.loop._STALLED_AFTER", 1000)
    with pytest.warns(UserWarning, match="of hands are drawn.*crowd") as caught:
        gin_agents.train(TINY, steps=6000, opponents={"self": 1}, out=tmp_path / "run", **{"ppo.learning_rate": 1e-9})
    assert sum("are drawn" in str(each.message) for each in caught) == 1


def test_the_budget_on_resume_is_the_total(run):
    with pytest.warns(UserWarning, match="the budget is the run's total"):
        assert gin_agents.resume(run).steps == gin_agents.resume(run, steps=512).steps == 1024
    assert RunFolder(run).read_config().steps == 1024
    assert gin_agents.resume(run, steps=2048).steps == 2048
    with pytest.raises(ValueError, match="tables cannot change"):
        gin_agents.resume(run, tables=8)
    assert RunFolder(run).read_config().tables == 16


def test_the_best_checkpoint_is_chosen_afresh_against_a_new_panel(tmp_path):
    run = gin_agents.train(TINY, steps=256, out=tmp_path / "run", validation={"panel": ["random"], "hands": 200})
    gin_agents.resume(run, steps=512, validation={"panel": ["expert"], "hands": 200})
    _, first, last = read_metrics(RunFolder(run.folder))
    assert (
        last["validation/score"] < first["validation/score"] - 20 and read_weights(run.folder).metadata["steps"] == 512
    )


def test_a_run_without_its_checkpoints_is_not_restarted_over_its_bot(run):
    shutil.rmtree(run / "checkpoints")
    with pytest.raises(ValueError, match="init="):
        gin_agents.resume(run, steps=2048)
    assert read_weights(run).metadata["steps"] > 0


@pytest.mark.slow
@posix_only
def test_kill_9_at_twenty_random_moments_loses_nothing(tmp_path, monkeypatch):
    """Checkpoints follow each other without a break, and every second kill waits for one to be half written."""
    settings = TINY | LEAGUE | {"algo": "dqn", "steps": 6400, "checkpoints": {"seconds": 0.001}}
    context = multiprocessing.get_context("forkserver")
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT))  # the server is not given `sys.path`
    context.set_forkserver_preload(["warm_trainer"])
    folder, chance, reached, torn = RunFolder(tmp_path / "run"), random.Random(0), 128, 0
    gin_agents.train(settings, out=folder.path, on_status=stop_at(128))
    for kill in range(20):
        process = context.Process(target=gin_agents.resume, args=(folder.path,))
        process.start()
        wait_until(lambda: folder.read_summary()["steps"] > reached)  # noqa: B023
        time.sleep(chance.uniform(0, 0.06))
        while kill % 2 and process.is_alive() and not any(folder.path.glob("checkpoints/.*.partial")):
            pass
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        torn += any(folder.path.rglob(".*.partial"))
        assert newest(folder.path).metadata["steps"] >= max(reached, read_metrics(folder)[-1]["steps"] - 128)
        reached = newest(folder.path).metadata["steps"]
    assert torn and reached > 1000
    gin_agents.resume(folder.path, checkpoints={"seconds": 30})
    gin_agents.train(settings, out=tmp_path / "whole", checkpoints={"seconds": 30})
    assert same_tensors(newest(folder.path), newest(tmp_path / "whole"))


@pytest.mark.slow
def test_ctrl_c_saves_and_a_second_process_is_refused(tmp_path, start_okgin):
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(TINY | {"checkpoints": {"seconds": 0.5}}))
    folder = RunFolder(tmp_path / "run")
    process = start_okgin("train", "--config", tmp_path / "tiny.toml", "--out", folder.path)
    wait_until(folder.metrics.exists)
    with pytest.raises(ValueError, match="another process is training"):
        gin_agents.resume(folder.path)
    press_ctrl_c(process)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in errors
    assert f"Stopped and saved: {newest(folder.path).metadata['steps']:,} steps" in output


def test_a_run_is_never_overwritten_and_a_typo_does_not_use_up_a_folder(run, tmp_path):
    before = RunFolder(run).best.read_bytes()
    with pytest.raises(ValueError, match="already holds a run"):
        gin_agents.train(TINY, out=run)
    with pytest.raises(ValueError, match="not an empty folder"):
        gin_agents.train(TINY, out=tmp_path)
    for mistake, message in (({"opponents": {"gready": 1}}, "gready"), ({"device": "cuda:99"}, "cuda:99")):
        with pytest.raises(ValueError, match=message):
            gin_agents.train(TINY | mistake, out=tmp_path / "new")
    assert RunFolder(run).best.read_bytes() == before and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "spoil", [lambda data: data[: len(data) // 2], lambda data: data[:-2000] + b"\x55" * 2000], ids=["cut", "rot"]
)
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(run, runs, spoil):
    path = RunFolder(run).checkpoints()[0]
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        read_checkpoint(path)
    with pytest.warns(UserWarning, match=path.name):
        gin_agents.resume(run)
    assert same_tensors(newest(run), newest(runs["ppo"]))


def test_a_full_disk_stops_the_run_and_spares_its_checkpoints(run, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(TrainingError, match=r"No space left on device.*gin_agents.resume"):
        gin_agents.resume(run, steps=4096, on_status=lambda status: monkeypatch.setattr(os, "fsync", full))
    monkeypatch.undo()
    assert not any(run.rglob("*.partial")) and gin_agents.resume(run).steps == 4096


@contextlib.contextmanager
def held_open(*paths):
    """Windows refuses to replace or delete a file that is open. Elsewhere, this does so in its place."""

    def refusing(change):
        def call(*names, **options):
            if names[-1] in paths:
                raise PermissionError(errno.EACCES, "Access is denied")
            return change(*names, **options)

        return call

    with contextlib.ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        for path in paths:
            stack.enter_context(open(path, "rb"))
        for name in ("replace", "unlink") if os.name != "nt" else ():
            patch.setattr(os, name, refusing(getattr(os, name)))
        yield


@pytest.mark.windows_sample
def test_files_that_are_open_elsewhere_stop_no_run_and_lose_no_row(run, monkeypatch):
    monkeypatch.setattr("gin_env.io.files._BUSY_SECONDS", 0.1)
    folder = RunFolder(run)
    with held_open(folder.metrics, folder.curve, folder.checkpoints()[-1]), pytest.warns(UserWarning) as caught:
        assert gin_agents.resume(run, steps=1536).steps == newest(run).metadata["steps"] == 1536
    assert sum("metrics-newer.csv" in str(each.message) for each in caught) == 1
    gin_agents.resume(run, steps=1792)
    assert [row["steps"] for row in read_metrics(folder)] == list(range(0, 1793, 256))
    assert not folder.spare_metrics.exists() and len(folder.checkpoints()) == 3


def test_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    (path := tmp_path / "results.csv").write_text("old")
    with contextlib.ExitStack() as reader:
        reader.enter_context(held_open(path))
        with pytest.raises(PermissionError, match=r"results\.csv: it is open in another program"):
            write_atomically(path, "new")
        monkeypatch.setattr(time, "sleep", lambda seconds: reader.close())
        write_atomically(path, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]


def test_a_library_that_is_too_old_is_refused_before_the_run(tmp_path):
    code = """
from importlib import metadata
import gin_agents
metadata.version = lambda name, real=metadata.version: "2.3.1+cu121" if name == "torch" else real(name)
try:
    gin_agents.train(steps=1, observation="planes", network={"kind": "mlp"}, out="run")
except ValueError as error:
    print(error)
"""
    assert re.fullmatch(r"training needs torch\S+, but 2.3.1\+cu121 is installed\n", python(code, cwd=tmp_path).stdout)
    assert not any(tmp_path.iterdir())


def test_a_nan_loss_stops_the_run_and_spares_its_checkpoints(run, monkeypatch):
    monkeypatch.setattr(Learner, "auxiliary_loss", lambda *_: torch.tensor(float("nan")))
    with pytest.raises(TrainingError, match="NaN"):
        gin_agents.resume(run, steps=4096)
    assert newest(run).metadata["steps"] == 1024 and all(
        value.isfinite().all() for value in newest(run).tensors.values()
    )
    assert gin_agents.load_player(run).move(POSITION).startswith("discard")


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_network_ruined_by_its_last_update_is_not_saved(algo, tmp_path):
    one_update = {"ppo.batch_size": 256, "dqn.rollout_steps": 16, "dqn.batch_size": 256, f"{algo}.learning_rate": 1e30}
    with pytest.raises(TrainingError, match="outputs became NaN"):
        gin_agents.train(TINY, algo=algo, steps=256, out=tmp_path / "run", **one_update)
    assert newest(tmp_path / "run").metadata["steps"] == 0
    assert gin_agents.resume(tmp_path / "run", **{f"{algo}.learning_rate": 1e-3}).steps == 256


def test_a_diverged_network_says_so_or_forfeits(runs):
    player = gin_agents.load_player(runs["ppo"])
    player.bot.network.embed.weight.data[:] = float("nan")
    for ask in (player.move, lambda position: gin_agents.advise(player, position)):
        with pytest.raises(gin_agents.PlayerError, match="its training diverged"):
            ask(POSITION)
    assert gin_agents.evaluate([player, "gin-hunter"], hands=8).pairings[0].faults[0] == 8


def test_a_run_can_start_from_another_and_train_against_any_player(runs, tmp_path):
    settings = TINY | {"network": {}, "opponents": {str(runs["dqn"]): 1, f"py:{BOTS}:Plain": 1}}
    run = gin_agents.train(settings, init=runs["ppo"], steps=256, out=tmp_path / "run")
    first, source = read_checkpoint(RunFolder(run.folder).checkpoint_path(0), "network/"), read_weights(runs["ppo"])
    assert same_tensors(first, source) and RunFolder(run.folder).read_config().network.width == 8
    assert f"points_per_hand/py:{BOTS}:Plain" in read_metrics(RunFolder(run.folder))[-1]


def test_an_opponent_that_only_forfeits_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="forfeits hands .illegal move"):
        gin_agents.train(TINY, opponents={f"py:{BOTS}:Cheats": 1}, steps=256, out=tmp_path / "run")


@pytest.mark.parametrize("source", ["new", "v1"])
def test_a_changed_digit_in_a_header_costs_only_that_checkpoint(run, source, tmp_path):
    if source == "v1":
        run = shutil.copytree(DATA / "v1" / "ppo", tmp_path / "old")
        shutil.copy(RunFolder(run).checkpoints()[0], RunFolder(run).checkpoint_path(192))
    path, *sound = RunFolder(run).checkpoints()
    path.write_bytes(path.read_bytes().replace(b'steps\\": 1024, \\"seconds', b'steps\\": 1004, \\"seconds'))
    with pytest.warns(UserWarning, match=f"{path.name} has a damaged header"):
        gin_agents.resume(run)
    assert all(each.exists() for each in sound)


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 1}', '{"version": 1, "steps": "many"'])
def test_a_damaged_summary_is_named_and_written_again(run, damage):
    RunFolder(run).summary.write_text(damage)
    with pytest.warns(UserWarning, match="summary.json is damaged"):
        assert gin_agents.resume(run, steps=1280).steps == 1280


def test_running_out_of_memory_is_explained_and_does_not_use_up_the_folder(tmp_path, monkeypatch, cli):
    monkeypatch.setattr(Learner, "optimizer_step", lambda *_, **__: torch.empty(1 << 50))
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(TINY))
    status, _, errors = cli("train", "--config", tmp_path / "tiny.toml", "--out", tmp_path / "run")
    assert status == 1 and "ran out of memory" in errors and not (tmp_path / "run").exists()


def test_loading_a_checkpoint_reseeds_no_generator(runs, monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("the GPU's generator was reseeded"))
    state = torch.get_rng_state()
    gin_agents.load_player(runs["ppo"])
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.slow
def test_from_an_empty_cache_a_second_core_compiles_the_encoding(tmp_path):
    code = """
import os, gin_agents, gin_env
from gin_agents.training.runs import compiling
compiling.available_cores = lambda: 2
write = gin_env.get_encoding("lookahead").write
before = write.awaits_compiling
with compiling.compiling_on_two_cores(gin_agents.TrainConfig(observation="lookahead")) as finish:
    finish()
print(before, write.awaits_compiling, bool(write.write_one._translations))
"""
    assert python(code, env=with_variables(NUMBA_CACHE_DIR=tmp_path)).stdout == "True False False\n"
