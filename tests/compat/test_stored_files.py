"""Files from released versions must keep working. Never regenerate them: see docs/formats.md."""

import json
import shutil
import tomllib

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import DATA, ROOT
from safetensors.numpy import load_file

import gin_agents
from gin_agents.models.checkpoints import section
from gin_agents.parallel.group import ALONE
from gin_agents.training.optimizers import Optimizer
from gin_agents.training.runs.folder import RunFolder
from gin_env import read_records

V1 = DATA / "v1"
POSITIONS = [json.loads(line) for line in (V1 / "positions.jsonl").read_text().splitlines()]
MOVES = json.loads((V1 / "moves.json").read_text())


@pytest.mark.parametrize(
    ("name", "run"), [("{}/ppo", "ppo"), ("{}/dqn", "dqn"), ("{}/bot.onnx", "ppo"), ("sb3:{}/bot.zip", "ppo")]
)
def test_stored_players_keep_their_moves(name, run):
    assert gin_agents.load_player(name.format(V1)).moves(POSITIONS) == MOVES[run]


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_stored_runs_resume(algo, tmp_path):
    folder = shutil.copytree(V1 / algo, tmp_path / algo)
    assert gin_agents.resume(folder, steps=256).steps == 256
    assert [line.split(",")[0] for line in (folder / "metrics.csv").read_text().splitlines()] == [
        "steps",
        "64",
        "128",
        "192",
        "256",
    ]


def test_a_stored_config_and_bot_start_a_run(tmp_path):
    assert gin_agents.train(V1 / "ppo" / "config.toml", init=V1 / "bot.onnx", out=tmp_path / "run").steps == 128


def test_stored_records_and_results_open_whole(tmp_path):
    results = gin_agents.Results.load(V1 / "results.json")
    assert results.pairings[0].sample_hands == list(read_records(V1 / "record.jsonl"))
    results.save(tmp_path / "again.json")
    again, stored = (
        json.loads(path.read_text(), parse_float=lambda text: float(f"{float(text):.7g}"))["pairings"]
        for path in (tmp_path / "again.json", V1 / "results.json")
    )
    assert again == stored


def test_a_stored_sweep_is_seen_as_finished(tmp_path):
    folder = shutil.copytree(V1 / "sweep", tmp_path / "sweep")
    (folder / "results.json").unlink()
    assert len(gin_agents.sweep(V1 / "sweep.toml", out=folder).settings) == 1
    assert (folder / "results.json").read_text() == (V1 / "sweep" / "results.json").read_text()
    assert not any(folder.rglob("*.safetensors"))


def test_version_2_files_open_whole(tmp_path):
    v2, folder = DATA / "v2", shutil.copytree(DATA / "v2" / "ppo", tmp_path / "ppo")
    for name in ("ppo", "bot.onnx"):
        assert gin_agents.load_player(v2 / name).moves(POSITIONS) == json.loads((v2 / "moves.json").read_text())
    assert gin_agents.resume(folder, steps=384).steps == 384
    (pairing,), (stored,) = (
        gin_agents.Results.load(v2 / "results.json").pairings,
        json.loads((v2 / "results.json").read_text())["pairings"],
    )
    assert len(pairing.extras) == 2 and all(
        vars(each) == pytest.approx(stored[name]) for name, each in pairing.extras.items()
    )


def test_version_3_files_open_whole(tmp_path):
    v3, moves = DATA / "v3", json.loads((DATA / "v3" / "moves.json").read_text())
    assert gin_agents.load_player(v3 / "distill").moves(POSITIONS) == moves
    assert gin_agents.resume(shutil.copytree(v3 / "distill", tmp_path / "run"), steps=384).steps == 384
    assert [hand.rules.opening for hand in read_records(v3 / "house-rules.jsonl")] == ["draw", "eleven", "eleven"]


def test_a_plug_in_run_from_before_the_heads_resumes_without_them(tmp_path):
    gin_agents.load_plugin(ROOT / "examples" / "plugins.py")
    folder = shutil.copytree(DATA / "v2" / "plug-in", tmp_path / "run")
    with pytest.warns(UserWarning, match="plugin_heads false"):
        assert gin_agents.resume(folder, steps=512).steps == 512
    assert not any("heads" in name for name in load_file(max(folder.glob("checkpoints/*"))))


def test_a_run_that_used_muon_resumes_with_adam(tmp_path):
    folder = shutil.copytree(V1 / "ppo", tmp_path / "run")
    before = load_file(max(folder.glob("checkpoints/*")))
    with pytest.warns(UserWarning, match="Adam takes the place of Muon"):
        gin_agents.resume(folder, steps=256)
    after = load_file(max(folder.glob("checkpoints/*")))
    matrices = [name.removesuffix("momentum_buffer") for name in before if name.endswith("/momentum_buffer")]
    assert matrices and all(
        f"{name}first_moment" in after and f"{name}momentum_buffer" not in after for name in matrices
    )
    assert 0 < np.abs(after["network/embed.weight"] - before["network/embed.weight"]).max() < 0.05


def test_a_zip_of_release_3_keeps_its_moves():
    stored = json.loads((DATA / "v3" / "moves.json").read_text())
    assert gin_agents.load_player(f"sb3:{DATA}/v3/bot.zip").moves(POSITIONS) == stored


def test_a_sweeps_ingredients_open(tmp_path):
    folder = shutil.copytree(DATA / "v4" / "sweep", tmp_path / "sweep")
    plan = json.loads((folder / "plan.json").read_text())
    stored = (folder / "results.json").read_text()
    (folder / "results.json").unlink()
    gin_agents.sweep(plan, out=folder)
    assert (folder / "results.json").read_text() == stored and not any(folder.rglob("*.safetensors"))


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_an_optimizer_from_a_version_2_checkpoint_takes_the_step_that_it_would_have(optimizer):
    """The file has the state, a gradient, and the weights before and after that release's step."""
    stored = safetensors.torch.load_file(DATA / "v3" / f"{optimizer}-step.safetensors")
    parameters = {name: torch.nn.Parameter(each) for name, each in section("before", stored).items()}
    ours = Optimizer(parameters, optimizer, ALONE)
    ours.restore(section("state", stored))
    ours.step(torch.cat([stored[f"gradient/{name}"].flatten() for name in parameters]), 0.01)
    for name, parameter in parameters.items():
        assert torch.allclose(parameter, stored[f"after/{name}"], atol=1e-6)


@pytest.mark.parametrize("folder", ["v3/strong", "v4/strong"])
def test_stored_runs_of_the_strong_recipe_resume_as_they_began(folder, tmp_path):
    run = RunFolder(shutil.copytree(DATA / folder, tmp_path / "run"))
    began = tomllib.loads(run.config.read_text())
    assert gin_agents.resume(run.path, steps=512).steps == 512
    config = run.read_config()
    assert (config.observation, config.opponents) == (began["observation"], began["opponents"])
    assert config.ppo.learned_share == began["ppo"].get("learned_share", 1)
