"""Users' networks, encodings and rewards in the trainer."""

import json
import re

import numpy as np
import pytest
import tomli_w
import torch
from helpers import POSITION, ROOT, TINY, okgin

import gin_agents
import gin_env
from gin_agents.models.weights import read_weights

PLUGINS = ROOT / "examples" / "plugins.py"
ATTENTION = {"network": {"kind": "attention", "options": {"width": 8}}}


@pytest.fixture(autouse=True)
def loaded():
    gin_agents.load_plugin(PLUGINS)


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.slow
def test_a_users_network_trains_resumes_and_exports_and_then_plays_without_its_file(algo, tmp_path):
    settings = TINY | ATTENTION | {"algo": algo, "opponents": {"self": 1, "pool": 1}, "objective": "gin-lover"}
    run = gin_agents.train(settings, steps=256, out=tmp_path / "run")
    first = read_weights(run.folder).tensors["network/card.weight"]
    gin_agents.resume(run, steps=768)
    assert first.shape == (8, 56) and not torch.equal(read_weights(run.folder).tensors["network/card.weight"], first)
    bot = gin_agents.export(run, tmp_path / "bot.onnx")
    served = okgin("serve", bot, input=json.dumps(POSITION))
    assert json.loads(served.stdout) == {"move": gin_agents.load_player(run).move(POSITION)}
    with pytest.raises(ValueError, match="network 'attention' is a plug-in"):
        gin_agents.export(run, tmp_path / "bot.wasm")


def test_a_checkpoint_whose_plug_in_is_not_loaded_is_refused_by_name(tmp_path):
    run = gin_agents.train(TINY | ATTENTION, steps=256, out=tmp_path / "run")
    refused = okgin("evaluate", run.folder, "greedy", "--hands=4")
    assert refused.returncode == 2 and "unknown network 'attention'" in refused.stderr and "--plugin" in refused.stderr
    assert (
        b"plugins.py" not in (run.folder / "best.safetensors").read_bytes() + (run.folder / "config.toml").read_bytes()
    )


@pytest.mark.parametrize(("name", "algo"), [("simple", "dqn"), ("suits", "ppo")])
def test_a_users_encoding_trains_and_plays(name, algo, tmp_path):
    settings = TINY | {"observation": name, "algo": algo, "network": {"kind": "mlp", "width": 8}}
    run = gin_agents.train(settings, steps=512, out=tmp_path / "run")
    assert gin_agents.evaluate([run, "greedy"], hands=8).pairings[0].faults == (0, 0)
    (encoded,) = gin_env.get_encoding(name).encode([POSITION])
    assert encoded[-2:] == pytest.approx({"simple": [0.41, 0.7], "suits": np.array([3, 3]) / 11}[name])


@pytest.mark.slow
def test_plug_ins_travel_to_the_workers_of_a_sweep_and_of_its_runs(tmp_path):
    base = TINY | ATTENTION | {"steps": 512, "objective": "gin-lover", "workers": 2}
    (tmp_path / "sweep.toml").write_text(tomli_w.dumps({"seeds": [1], "base": base, "evaluate": {"hands": 8}}))
    results = gin_agents.sweep(tmp_path / "sweep.toml", out=tmp_path / "out")
    assert not results.failures and results.settings[0].seeds == [1]


NETWORK = """import torch, gin_agents
@gin_agents.register_network("{}")
class Mine(torch.nn.Linear):
    def __init__(self, encoding): super().__init__(encoding.size, 107)
    def forward(self, seen):
        return {}
"""


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("typo", "import os\nimport nothing_of_this_name", r"ModuleNotFoundError.*typo.py, line 2"),
        ("syntax", "x = 1\ndef (", r"SyntaxError.*syntax.py, line 2"),
        ("taken", NETWORK.format("mlp", "0"), r"taken.py, line 5: the network name 'mlp' is already in use"),
        (
            "narrow",
            NETWORK.format("narrow", "seen[:, :52], seen[:, 0]"),
            r"narrow.py, line 5.*scores of shape \(35, 52\)",
        ),
        ("misspelt", NETWORK.format("misspelt", "0").replace("forward", "foward"), r"misspelt.py, line 4"),
        ("wild", NETWORK.format("wild", "seen[:, :107] * torch.nan, seen[:, 0]"), r"wild.py, line 5.*NaN"),
        ("raises", NETWORK.format("raises", "1 / 0"), r"ZeroDivisionError.*raises.py, line 6"),
        (
            "reward",
            "import gin_agents\ngin_agents.register_reward('reward')(lambda hands: 3)",
            r"reward.py, line 2.*shape \(\)",
        ),
        (
            "flat",
            "import gin_env\ngin_env.register_encoding('flat')(lambda position: [float('nan')])",
            r"flat.py, line 2.*NaN",
        ),
    ],
)
def test_a_broken_plug_in_is_named_with_its_line_before_a_folder_is_made(cli, tmp_path, name, code, message):
    (tmp_path / f"{name}.py").write_text(code)
    setting = f"objective={name}" if name == "reward" else f"network.kind={name}"
    status, _, errors = cli("train", "--plugin", tmp_path / f"{name}.py", "--set", setting, "--out", tmp_path / "run")
    assert status == 2 and re.search(message, errors) and not (tmp_path / "run").exists()


def layered(name, make_layer, finish=lambda out: (out[:, :107], out[:, 107])):
    @gin_agents.register_network(name)
    class Layered(torch.nn.Module):
        def __init__(self, encoding):
            super().__init__()
            self.body, self.head = make_layer(encoding.size), torch.nn.Linear(8, 108)

        def forward(self, observations):
            return finish(self.head(self.body(observations)))

    return TINY | {"network": {"kind": name}, "steps": 1024}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("name", "make_layer"),
    [
        ("weight-norm", lambda size: torch.nn.utils.weight_norm(torch.nn.Linear(size, 8))),
        ("spectral-norm", lambda size: torch.nn.utils.parametrizations.spectral_norm(torch.nn.Linear(size, 8))),
        ("lazy", lambda size: torch.nn.Sequential(torch.nn.LazyLinear(8), torch.nn.BatchNorm1d(8), torch.nn.Dropout())),
    ],
)
def test_ordinary_torch_layers_train_in_a_league_resume_and_export(name, make_layer, tmp_path):
    settings = layered(name, make_layer) | {"opponents": {"self": 1, "pool": 1}}
    run = gin_agents.resume(gin_agents.train(settings, out=tmp_path / "run"), steps=1536)
    assert gin_agents.load_player(gin_agents.export(run, tmp_path / "bot.onnx")).move(POSITION)
    assert gin_agents.train(settings, algo="dqn", steps=512, out=tmp_path / "dqn").steps == 512


def test_a_network_that_fixes_the_batchs_size_is_told_why_it_cannot_be_exported(tmp_path):
    class Counting(torch.nn.Module):
        def forward(self, observations, masks):
            return observations[:, :107] + torch.zeros(len(observations), 1)

    with pytest.raises(ValueError, match=r"fixes the batch's size: use `x.shape\[0\]`"):
        gin_agents.export(gin_agents.model_player(Counting(), "planes"), tmp_path / "bot.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "finish", "message"),
    [
        ("squeezed", lambda out: (out[:, :107], out[:, 107:].squeeze()), r"values of shape \(\), not \(1,\)"),
        ("detached", lambda out: (out[:, :107].detach(), out[:, 107]), "scores that are detached"),
        ("guesses", lambda out: (out[:, :107], out[:, 107], out, out[:, :5]), r"predictions of shape \(35, 5\)"),
    ],
)
def test_a_network_that_would_fail_later_is_refused_by_file_and_line(name, finish, message, tmp_path):
    with pytest.raises(ValueError, match=rf"test_plugins.py, line \d+.*{message}"):
        gin_agents.train(layered(name, lambda size: torch.nn.Linear(size, 8), finish), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_hidden_critic_and_the_auxiliary_targets_reach_a_plain_plug_in(tmp_path):
    settings = layered("plain", lambda size: torch.nn.Linear(size, 8))
    changes = [{}, {"ppo.hidden_critic": False}, {"prediction_weight": 0}]
    runs = [gin_agents.train(settings, out=tmp_path / str(at), **change) for at, change in enumerate(changes)]
    weights = [read_weights(max(run.folder.glob("checkpoints/*"))).tensors["network/body.weight"] for run in runs]
    assert not torch.equal(weights[0], weights[1]) and not torch.equal(weights[0], weights[2])
    with pytest.warns(UserWarning, match="network.width and network.depth have no effect on 'plain'"):
        gin_agents.train(settings, out=tmp_path / "wide", **{"network.width": 16, "steps": 256})


def test_an_edited_plug_in_replaces_the_old_one_with_a_warning(tmp_path):
    source = "import gin_env\n@gin_env.register_encoding('edited')\ndef edited(position):\n    return [{}]\n"
    (tmp_path / "edited.py").write_text(source.format(0.25))
    gin_agents.load_plugin(tmp_path / "edited.py")
    (tmp_path / "edited.py").write_text(source.format(0.75))
    with pytest.warns(UserWarning, match="'edited'"):
        gin_agents.load_plugin(tmp_path / "edited.py")
    assert gin_env.get_encoding("edited").encode([POSITION]) == 0.75


@pytest.mark.parametrize(("kind", "observation"), [("my-candidate", "lookahead"), ("recurrent", "lookahead+history")])
def test_the_example_networks_train_and_play(kind, observation, tmp_path):
    gin_agents.load_plugin(ROOT / "examples" / "networks.py")
    settings = TINY | {"network": {"kind": kind, "width": 8}, "observation": observation}
    run = gin_agents.train(settings, steps=512, out=tmp_path / "run")
    assert gin_agents.evaluate([run, "greedy"], hands=8).pairings[0].faults == (0, 0)
