"""A learner that comes in by `register_algorithm` gets all that the built-in ones do."""

import re

import numpy as np
import pytest
import torch
from helpers import POSITION, ROOT, TINY

import gin_agents
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.training.config import make_config

EXAMPLE = ROOT / "examples" / "mirror_descent.py"
MMD = TINY | {"algo": "mmd", "ppo": {}, "dqn": {}, "mmd": {"batch_size": 128}, "opponents": {"self": 1, "pool": 1}}
BROKEN = """
import numpy as np, torch, gin_agents

@gin_agents.register_algorithm("{name}")
class Broken(gin_agents.Learner):
    count = 0

    def play(self):
        self.seen = self.tensor(self.env.inputs.observations)
        self.step_env(self.env.inputs.masks.argmax(1))

    def learn(self):
        self.optimizer_step(self.forward(self.seen).value.square().mean())

    {flaw}
"""


@pytest.fixture(autouse=True, scope="module")
def example():
    gin_agents.load_plugin(EXAMPLE)


def newest(run):
    return read_checkpoint(max(run.folder.glob("checkpoints/*"))).tensors


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_it_resumes_exactly_and_exports(workers, tmp_path):
    def stop(status):
        if status.score and status.progress > 0.4:
            raise KeyboardInterrupt

    settings = MMD | {"steps": 2048, "workers": workers}
    whole = gin_agents.train(settings, out=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        gin_agents.train(settings, out=tmp_path / "broken", on_status=stop)
    ours, theirs = newest(gin_agents.resume(tmp_path / "broken")), newest(whole)
    assert any("magnet" in name for name in ours) and all(torch.equal(ours[name], theirs[name]) for name in theirs)
    assert "magnet_speed = 0.002" in (whole.folder / "config.toml").read_text() and whole.score
    assert "train/to_magnet" in whole.rows()[-1]
    bot = gin_agents.load_player(gin_agents.export(whole, tmp_path / "bot.onnx"))
    assert bot.move(POSITION) == gin_agents.load_player(whole).move(POSITION)


def test_its_settings_are_checked_like_any_others():
    assert make_config({"algo": " MMD ", "MMD.Magnet-Pull": 1}).algorithm.magnet_pull == 1.0
    with pytest.raises(ValueError, match=r"did you mean 'mmd.magnet_pull'"):
        make_config({"algo": "mmd", "mmd": {"magnet_pul": 1}})
    for key, value in (("batch_size", "many"), ("learning_rate", -1), ("optimizer", "sgd")):
        with pytest.raises(ValueError, match=f"mmd.{key}"):
            make_config({"algo": "mmd", f"mmd.{key}": value})


@pytest.mark.parametrize(
    ("flaw", "said"),
    [
        ("def play(self): self.seen = self.tensor(self.env.inputs.observations)", "played no step"),
        ("def play(self): self.step_env(self.env.inputs.masks.argmin(1))", r"broken.py, line 15\)"),
        ("def learn(self): 1 / 0", r"ZeroDivisionError.*broken.py, line 15\)"),
        ("def learn(self): next(self.network.parameters()).data.add_(1)", "without self.optimizer_step"),
        ("def state(self): return {'count': 3}", "dictionary of tensors"),
        (
            "def learn(self): self.count += 1; self.optimizer_step((self.forward(self.seen)[1] ** self.count)[0])",
            "after a resume",
        ),
        ("def learn(self): self.count += 1; self.optimizer_step(self.forward(self.seen)[1][0])", "loses self.count"),
        ("def learn(self): return self.steps > 160 and self.misspelt", "AttributeError"),
        ("play = gin_agents.Learner.play", "must define play"),
        ("class Settings: shape = object()", "Settings must be"),
    ],
)
def test_a_learner_that_breaks_the_interface_is_refused_by_file_and_line(flaw, said, tmp_path):
    name = f"broken-{abs(hash(flaw))}"
    (tmp_path / "broken.py").write_text(BROKEN.format(name=name, flaw=flaw))
    with pytest.raises(ValueError, match=r"broken.py, line \d+") as refused:
        gin_agents.load_plugin(tmp_path / "broken.py")
        gin_agents.train(TINY, algo=name, steps=640, out=tmp_path / "run")
    assert re.search(said, str(refused.value)) and not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["ppo", "rules", "a.b"])
def test_a_name_that_the_config_uses_is_refused(name):
    learner = type("Mine", (gin_agents.Learner,), {"play": print, "learn": print})
    with pytest.raises(ValueError, match="in use"):
        gin_agents.register_algorithm(name)(learner)


def test_an_extra_network_that_learns_is_trained_with_the_first(tmp_path):
    @gin_agents.register_algorithm("two-networks")
    class Two(gin_agents.Learner):
        def set_up(self):
            self.second = self.extra_network("second", learns=True)

        def play(self):
            self.seen = self.tensor(self.env.inputs.observations)
            self.step_env(self.env.inputs.masks.argmax(1))

        def learn(self):
            self.optimizer_step((self.second(self.seen)[1] - 1).square().mean())

    settings = {"two-networks.learning_rate": 0.01}
    tensors = newest(gin_agents.train(TINY, algo="two-networks", steps=64, out=tmp_path / "run", **settings))
    assert tensors["learner/second/network.table_head.bias"][0] > 0.02 > tensors["network/table_head.bias"][0]


@pytest.mark.slow
def test_it_is_an_arm_of_a_sweep_and_learns(tmp_path):
    base = {"steps": 150_000, "observation": "lookahead", "tables": 256, "opponents": {"greedy": 1}}
    plan = {"base": base, "arms": {"mmd": {"algo": "mmd", "mmd": {"magnet_pull": 0.05}}}, "evaluate": {"hands": 1000}}
    (setting,) = gin_agents.sweep(plan, out=tmp_path / "sweep").settings
    assert setting.points_per_hand.low > -10  # untrained: below -40


def test_a_model_with_a_temperature_draws_from_its_softmax(tmp_path):
    def model(observations, masks):
        return np.log(np.where(np.arange(107) == masks.argmax(1)[:, None], 100.0, 1.0))

    first = gin_agents.model_player(model).move(POSITION)
    for temperature, share in ((1.0, 100 / 110), (2.0, 10 / 20)):
        player = gin_agents.model_player(model, temperature=temperature, seed=0)
        assert player.moves([POSITION] * 1000).count(first) / 1000 == pytest.approx(share, abs=0.05)
    assert not any(gin_agents.evaluate([player, "greedy"], hands=20).pairings[0].faults)
    with pytest.raises(ValueError, match="without a temperature"):
        gin_agents.export(player, tmp_path / "bot.onnx")
    with pytest.raises(ValueError, match="temperature"):
        gin_agents.model_player(model, temperature=-1)
