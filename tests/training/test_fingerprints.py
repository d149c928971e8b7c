"""Stored work is reused for the same player or plug-in, and never for another of the same name."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch
from helpers import DATA, TINY, needs

import gin_agents
from gin_agents.analysis.priced_set import read_answers
from gin_agents.loading.identity import identity_of
from gin_env.io.fingerprints import fingerprint_of

pytestmark = pytest.mark.filterwarnings("ignore:.*no effect", "ignore:.*this replaces")
PICKS = "class Bot:\n    def move(self, position):\n        return position.legal_moves()[{}]\n"
WRAPS = """import gin_agents
class Bot:
    def __init__(self): self.moves = gin_agents.load_player({!r}, seed=0).moves
"""
REWARD = """import gin_agents
BONUS = {}
def bonus(hands): return BONUS * (hands.ending == "gin")
@gin_agents.register_reward("edited")
def reward(hands): return hands.points + bonus(hands)
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # which can miss a quick edit


def defined(code, name):
    exec(code, namespace := {"__name__": "notebook"})
    return namespace[name]


def test_a_fingerprint_follows_what_code_refers_to_and_not_where_it_stands():
    code = "SIZES = {'a': [1]}\ndef helper(): return SIZES\nclass Net:\n    def run(self): return helper()\n"
    own = fingerprint_of(defined(code, "Net"))
    assert fingerprint_of(defined("# Moved.\ndef other(): return 2\n" + code, "Net")) == own
    for old, new in (("[1]", "[2]"), ("return SIZES", "return -1"), ("return helper()", "return not helper()")):
        assert fingerprint_of(defined(code.replace(old, new), "Net")) != own
    make = defined("def make(bonus): return lambda hands: hands + bonus", "make")
    assert fingerprint_of(make(1)) == fingerprint_of(make(1)) != fingerprint_of(make(2))


@pytest.mark.parametrize(
    ("bot", "file", "text"),
    [
        (None, "bot.py", PICKS),
        (
            "class Bot:\n    def move(self, at):\n        import helper\n        return helper.Bot().move(at)",
            "helper.py",
            PICKS,
        ),
        ("PICK = int(open('weights.txt').read())\n" + PICKS.format("PICK"), "weights.txt", "{}"),
    ],
    ids=["its file", "a late import", "its data"],
)
def test_an_edited_player_is_asked_again_and_its_old_answers_are_kept(bot, file, text):
    Path("bot.py").write_text(bot or "")
    rates = []
    for pick in (0, -1, 0):
        Path(file).write_text(text.format(pick))
        rates.append(gin_agents.grade("py:bot.py:Bot", 20, answers="answers.json").error_rate)
    assert rates[0] == rates[2] != rates[1] and len(read_answers("answers.json")) == 2


def test_a_programs_fingerprint_covers_the_scripts_that_it_requires():
    Path("bot.js").write_text("require('./helper');")
    fingerprints = []
    for text in ("1", "2", "1"):
        Path("helper.js").write_text(text)
        fingerprints.append(gin_agents.load_player(f"exec:{sys.executable} bot.js").loaded.fingerprint)
    assert fingerprints[0] == fingerprints[2] != fingerprints[1]


def test_a_player_of_unknown_contents_reuses_answers_only_under_a_chosen_name():
    def model(pick, **options):
        def ask(prompt):
            return prompt.split("Legal moves: ")[1].splitlines()[0].split(", ")[pick]

        return gin_agents.text_player(ask, **options)

    first = gin_agents.grade(model(0), 20, answers="answers.json")
    with pytest.raises(ValueError, match="give it the name 'ask'"):
        gin_agents.grade(model(-1), 20, answers="answers.json")
    assert gin_agents.grade(model(-1, name="other"), 20, answers="answers.json").answers != first.answers
    assert gin_agents.grade(model(0, name="ask"), 20, answers="answers.json").replies is None


@pytest.mark.parametrize("name", [None, "mine"])
def test_a_model_that_was_trained_further_after_ctrl_c_is_asked_again(name):
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.scores = torch.nn.Parameter(torch.arange(107.0))

        def forward(self, observations, masks):
            return self.scores.expand(len(masks), -1)

    def interrupt(share):
        raise KeyboardInterrupt

    player = gin_agents.model_player(model := Model(), name=name)
    with pytest.raises(KeyboardInterrupt):
        gin_agents.grade(player, 300, on_progress=interrupt)
    model.scores.data *= -1
    assert gin_agents.grade(player, 300).answers == gin_agents.grade(gin_agents.model_player(model), 300).answers


def test_a_loaded_player_is_not_swapped_for_what_its_file_holds_later():
    player = gin_agents.load_player(shutil.copy(DATA / "v1" / "bot.onnx", "bot.onnx"))
    shutil.copy(DATA / "v2" / "bot.onnx", "bot.onnx")
    with pytest.raises(ValueError, match="have changed since it was loaded"):
        gin_agents.export(player, "again.onnx")
    with pytest.raises(ValueError, match="have changed since it was loaded"):
        gin_agents.evaluate([player, "greedy"], hands=4, workers=2)


def test_a_players_seed_travels_to_workers():
    players = [gin_agents.load_player("level:1", seed=5), "greedy"]
    alone, shared = (gin_agents.evaluate(players, hands=40, workers=count).to_dict() for count in (1, 2))
    assert alone == shared != gin_agents.evaluate(["level:1", "greedy"], hands=40).to_dict()


@pytest.mark.slow
def test_a_sweep_refuses_an_edited_reward_or_opponent_but_not_an_addition_to_their_file():
    def sweep(bonus=0, more="", pick=0):
        Path("edited_reward.py").write_text(more + REWARD.format(bonus))
        Path("bot.py").write_text(PICKS.format(pick))
        gin_agents.load_plugin("edited_reward.py")
        base = TINY | {"steps": 256, "objective": "edited"}
        plan = {"seeds": [1], "base": base, "evaluate": {"opponent": "py:bot.py:Bot", "hands": 4}}
        gin_agents.sweep(plan, out="out", on_event=(events := []).append)
        return events

    assert "0 are finished" in sweep()[0] and "1 are finished" in sweep(more="UNUSED = 1\n")[0]
    with pytest.raises(ValueError, match="the reward 'edited' has changed since"):
        sweep(bonus=10)
    with pytest.raises(ValueError, match=r"py:bot\.py:Bot has changed since"):
        sweep(pick=-1)


@pytest.mark.slow
def test_a_run_resumed_after_its_opponent_changed_measures_its_best_again():
    def best(run):
        return json.loads((run.folder / "summary.json").read_text())["best"]

    Path("bot.py").write_text(WRAPS.format("random"))
    settings = TINY | {"steps": 256, "validation": {"panel": ["py:bot.py:Bot"], "hands": 40}}
    run = gin_agents.train(settings, out="run")
    against_random = best(run)
    Path("bot.py").write_text(WRAPS.format("expert"))
    against_expert = best(gin_agents.resume(run, steps=512))
    assert against_expert["steps"] == 512 and against_expert["score"] + 30 < against_random["floor"]


def test_a_bot_refuses_a_plug_in_that_no_longer_does_what_it_did():
    def register(scale):
        code = f"import gin_env\ngin_env.register_encoding('scaled', base='planes')(lambda planes: {scale} * planes)"
        Path("scaled_encoding.py").write_text(code)
        gin_agents.load_plugin("scaled_encoding.py")

    register("1")
    run = gin_agents.train(TINY, steps=256, observation="scaled", network={"kind": "mlp"}, out="run")
    exported = gin_agents.export(run, "bot.onnx")
    register("-3")
    for bot in (run, exported):
        with pytest.raises(ValueError, match="no longer scores positions as it did"):
            gin_agents.load_player(bot)
    register("2 / 2")
    assert gin_agents.evaluate([run, exported], hands=4).pairings[0].points_per_hand.mean == 0


@needs("npm")
def test_each_bot_has_its_own_version_and_replaces_the_last():
    Path("package.json").write_text("{}")
    versions = []
    for bot in ("v1", "v2"):
        with tarfile.open(gin_agents.export(DATA / bot / "bot.onnx", "bot.tgz")) as package:
            versions.append(json.load(package.extractfile("package/package.json"))["version"])
            code = package.extractfile("package/okgin.mjs").read()
        for command in (["install", "./bot.tgz"], ["ci"]):
            subprocess.run(["npm", *command, "--offline", "--no-audit", "--cache=cache"], check=True)
            assert Path("node_modules/okgin-bot/okgin.mjs").read_bytes() == code
    assert versions[0] != versions[1]


@pytest.mark.parametrize(
    "code",
    [
        "import types\nK = types.SimpleNamespace(k=EDIT)",
        "import gin_env\nK = gin_env.Rules(gin_bonus=EDIT)",
        "import dataclasses\nK = dataclasses.make_dataclass('K', ['k'], slots=True)(EDIT)",
        "class K:\n    _SCALE = EDIT",
        "import functools\nclass K:\n    @functools.cached_property\n    def _k(self): return EDIT",
        "class K:\n    @classmethod\n    def _k(cls): return EDIT",
        "import numpy\nK = numpy.vectorize(lambda x: x + EDIT), numpy.random.default_rng()",
        "import numba\nK = numba.njit(lambda x: x + EDIT)",
        "import enum\nK = {enum.Enum('E', {'A': EDIT}).A}",
        "import torch\nK = torch.full((2,), EDIT).to_sparse(), torch.nn.UninitializedParameter()",
        "import threading\nclass C:\n    def __getattr__(self, key): return {}[key]\nK = C(), threading.Lock(), EDIT",
    ],
)
def test_a_fingerprint_sees_into_the_objects_that_code_holds(code):
    first, same, edited = (
        fingerprint_of(defined(code.replace("EDIT", value) + "\ndef reward(): return K", "reward")) for value in "112"
    )
    assert first == same != edited


@pytest.mark.filterwarnings("ignore")
def test_models_whose_weights_cannot_be_pickled_are_told_apart():
    class Model(torch.nn.Linear):
        def forward(self, observations, masks):
            return super().forward(observations)

    example = torch.zeros(1, 667), torch.ones(1, 107, dtype=torch.bool)
    players = [gin_agents.model_player(torch.jit.trace(Model(667, 107), example)) for _ in range(2)]
    assert identity_of(players[0]) == identity_of(players[0]) != identity_of(players[1])


@pytest.mark.parametrize(
    ("name", "file"),
    [("exec:{} -m module", "module.py"), ("exec:{} --weights=w.npy", "w.npy"), ("exec:{} bot.py", "late.safetensors")],
)
def test_a_programs_fingerprint_covers_the_files_that_it_is_told_of(name, file):
    Path("bot.py").write_text("def move(): load('late.safetensors')")
    fingerprints = set()
    for text in "121":
        Path(file).write_text(text)
        fingerprints.add(gin_agents.load_player(name.format(sys.executable)).loaded.fingerprint)
    assert len(fingerprints) == 2


def test_two_instances_of_a_class_that_has_a_name_are_two_players():
    class Picks:
        name = "picks"

        def __init__(self, pick):
            self.pick = pick

        def move(self, position):
            return position.legal_moves()[self.pick]

    first, last = (gin_agents.grade(Picks(pick), 20, answers="answers.json") for pick in (0, -1))
    assert first.answers != last.answers


def test_a_tournament_never_plays_two_versions_of_a_program():
    Path("bot.py").write_text(PICKS.format(0))
    with gin_agents.load_player("py:bot.py:Bot") as player, pytest.raises(ValueError, match="have changed"):
        Path("bot.py").write_text(PICKS.format(-1))
        gin_agents.evaluate([player, "greedy"], hands=4)
