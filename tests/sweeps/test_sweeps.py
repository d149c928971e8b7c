import csv
import json
import shutil
import socket
import sys

import pytest
import tomli_w
from helpers import BOTS, DATA, TINY, posix_only, wait_until
from processes import family_of, is_a_worker, press_ctrl_c

import gin_agents
from gin_agents.estimates import mean_of
from gin_agents.loading.packing import PackedPlayer
from gin_agents.sweeps.jobs import train_and_evaluate
from gin_agents.sweeps.plan import read_plan
from gin_agents.training.runs.folder import RunFolder
from gin_env.io.errors import Failure

SWEEP = {
    "seeds": [1, 2],
    "base": TINY | {"steps": 512},
    "grid": {"ppo": {"entropy": [0.0, 0.5]}},
    "evaluate": {"hands": 40},
}


def write(folder, **changes):
    (folder / "sweep.toml").write_text(tomli_w.dumps(SWEEP | {"out": str(folder / "out")} | changes))
    return folder / "sweep.toml"


@pytest.mark.slow
def test_a_sweep_compares_settings_goes_on_past_a_failure_and_skips_what_is_finished(tmp_path, cli):
    path = write(tmp_path, grid={"ppo.learning_rate": [0.001, 1e30]})
    status, output, _ = cli("sweep", path)
    assert status == 1 and output.count("FAILED ppo.learning_rate") == 2 and "became NaN" in output

    finished = sorted((tmp_path / "out").glob("*0.001*"))
    means = [gin_agents.evaluate([run, "greedy"], hands=40).pairings[0].points_per_hand.mean for run in finished]
    (row,) = csv.DictReader((tmp_path / "out" / "results.csv").read_text().splitlines())
    assert [float(row[f"points_per_hand_{part}"]) for part in ("mean", "low", "high")] == pytest.approx(
        [*vars(mean_of(means)).values()]
    )
    assert (tmp_path / "out" / "results.png").exists()

    times = [RunFolder(run).summary.stat().st_mtime_ns for run in finished]
    assert not gin_agents.sweep(write(tmp_path, grid={"ppo.learning_rate": [0.001]})).failures
    assert [RunFolder(run).summary.stat().st_mtime_ns for run in finished] == times
    with pytest.raises(ValueError, match="trained with another 'steps'"):
        gin_agents.sweep(write(tmp_path, grid={"ppo.learning_rate": [0.001]}, base=TINY | {"steps": 999}))


def test_a_run_is_not_scored_on_forfeits(tmp_path):
    plan = read_plan(write(tmp_path, evaluate={"opponent": f"py:{BOTS}:Cheats", "hands": 4}))
    packed_players = {name: PackedPlayer(name) for name in ("greedy", *plan.opponents)}
    with pytest.raises(Failure, match=r"forfeited.*illegal move"):
        train_and_evaluate(tmp_path / "run", plan.runs[0].config, plan.opponents, plan.terms, packed_players)


@pytest.mark.slow
def test_a_sweep_survives_a_killed_worker_and_resumes_after_ctrl_c(tmp_path, start_okgin):
    base = TINY | {"steps": 12_800, "checkpoints": {"seconds": 0.5}}
    path = write(tmp_path, seeds=[1], grid={}, base=base)
    process = start_okgin("sweep", path)
    folder = RunFolder(wait_until(lambda: next((tmp_path / "out").glob("*/summary.json"), None)).parent)
    wait_until(lambda: folder.read_summary()["steps"])
    next(filter(is_a_worker, family_of(process))).kill()
    wait_until(lambda: len(list(folder.tensorboard.iterdir())) == 2)
    press_ctrl_c(process)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
    assert 0 < folder.read_summary()["steps"] < 12_800
    assert not gin_agents.sweep(path).failures and folder.read_summary()["steps"] == 12_800
    assert json.loads((folder.path / "evaluation.json").read_text())["pairing"]["hands"] == 40


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": [1]}, "did you mean 'seeds'"),
        ({"seeds": 3}, "seeds must be a list"),
        ({"seeds": [1, 1]}, "listed twice"),
        ({"grid": {"ppo.entropy": 0.1}}, "grid.ppo.entropy must be a list"),
        ({"grid": {"ppo.entropy": [0.1, -1]}}, "ppo.entropy should be greater than or equal to 0"),
        ({"grid": {"seed": [1]}}, "the sweep sets each run's seed"),
        ({"grid": {key: list(range(1, 100)) for key in ("tables", "steps", "threads")}}, "the number of runs"),
        ({"evaluate": {"opponent": "gready"}}, "did you mean 'greedy'"),
        ({"grid": {"opponents": [{"greedy": 1}, {"nobody": 1}]}}, "unknown player 'nobody'"),
        ({"grid": {"rules": ["club", "standard"]}}, "set evaluate.rules"),
        ({"grid": {"init": ["champion"], "network.width": [8, 16]}}, "init fixes the network"),
        ({"grid": {"init": ["champion"], "observation": ["lookahead", "insight"]}}, "cannot give it 'lookahead'"),
        ({"grid": {"device": ["cpu", "cuda:99"]}}, "'cuda:99' cannot be used"),
        ({"version": 2}, "format version 2, newer"),
    ],
)
def test_a_bad_sweep_file_is_refused_before_any_job(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        gin_agents.sweep(write(tmp_path, **changes))
    assert not (tmp_path / "out").exists()


@posix_only
def test_a_missing_extra_and_an_unreachable_cluster_are_explained(tmp_path, cli, monkeypatch):
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        status, _, errors = cli("sweep", write(tmp_path), "--ray", address)
        assert status == 2 and f"cannot reach a Ray cluster at {address}" in errors and not (tmp_path / "out").exists()
        monkeypatch.setitem(sys.modules, "ray", None)
        status, _, errors = cli("evaluate", "greedy", "random", "--ray", address)
        assert status == 2 and "optional extra" in errors


@pytest.mark.slow
def test_a_sweep_can_vary_the_observation_of_a_run_that_it_starts_from(tmp_path, runs):
    base = TINY | {"steps": 256, "init": str(runs["ppo"])}
    results = gin_agents.sweep(write(tmp_path, seeds=[1], base=base, grid={"observation": ["lookahead", "insight"]}))
    stored = {RunFolder(path).read_config().observation for path in results.folder.glob("*seed1")}
    assert not results.failures and stored == {"lookahead", "insight"}


def test_runs_added_to_an_old_sweep_take_the_defaults_that_it_began_with(tmp_path):
    old = shutil.copytree(DATA / "v1" / "sweep", tmp_path / "old")
    kept, fresh = (read_plan(DATA / "v1" / "sweep.toml", out).runs[0].config for out in (old, tmp_path / "new"))
    assert (kept.version, kept.sure_wins) == (1, False) and fresh.sure_wins


@pytest.mark.slow
@pytest.mark.windows_sample
def test_a_sweep_may_be_a_dictionary(tmp_path):
    plan = {"seeds": [1], "base": TINY | {"steps": 256}, "evaluate": {"hands": 4}}
    with pytest.raises(ValueError, match="give out"):
        gin_agents.sweep(plan)
    assert [each.seeds for each in gin_agents.sweep(plan, out=tmp_path).settings] == [[1]]


def test_a_sweep_meets_several_opponents_and_its_arms_meet_each_other(tmp_path):
    def sweep(**evaluation):
        arms = {"ppo": {}, "dqn": {"algo": "dqn"}}
        plan = {"seeds": [1, 2], "base": TINY | {"steps": 256}, "arms": arms, "evaluate": {"hands": 8, **evaluation}}
        events.clear()
        return gin_agents.sweep(plan, out=tmp_path, workers=1, on_event=events.append)

    events = []
    results = sweep(opponents=["greedy", "random"], head_to_head=True)
    assert [(each.setting, each.opponent) for each in results.settings] == [
        (arm, opponent) for opponent in ("greedy", "random") for arm in ("ppo", "dqn")
    ]
    assert [each.opponent for each in results.differences] == ["greedy", "random"]
    rows = results.rows()
    folders = [tmp_path / row["folder"] for row in rows[:4]]
    assert (
        rows[4]["points_per_hand"] == gin_agents.evaluate([folders[0], "random"], hands=8).rows()[0]["points_per_hand"]
    )
    met = [gin_agents.evaluate(folders[seed::2], hands=8).rows()[0]["points_per_hand"] for seed in (0, 1)]
    (meeting,) = results.head_to_head
    assert (meeting.setting, meeting.opponent) == ("ppo", "dqn")
    assert meeting.points_per_hand.mean == pytest.approx(sum(met) / 2)
    assert "Head to head" in str(results) and results._repr_html_().count("data:image/png") == 2
    assert sweep(opponents=["greedy", "random"], head_to_head=True) == results and len(events) == 1
