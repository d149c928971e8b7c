import io
import json
import re
import shutil
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from helpers import BOTS, POSITION, ROOT, TINY, okgin, python

import gin_agents
from gin_agents.exporting import onnx_bot
from gin_agents.exporting.verification import real_views
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.models.weights import read_weights
from gin_agents.players.external.server import serve
from gin_agents.players.names import SHIPPED
from gin_agents.players.scoring import best_actions
from gin_agents.training.runs.folder import RunFolder


@pytest.fixture(scope="module")
def bots(runs, tmp_path_factory):
    return {algo: gin_agents.export(run, tmp_path_factory.mktemp(algo) / "bot.onnx") for algo, run in runs.items()}


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
@pytest.mark.slow
def test_an_exported_bot_matches_its_checkpoint(runs, bots, algo):
    views, bot = real_views(10_000), gin_agents.load_player(bots[algo])
    true_scores, true_values = gin_agents.load_player(runs[algo]).assess(views)
    observations, masks = bot.encoding.encode(views), true_scores > -1e8
    second, first = np.sort(true_scores)[:, -2:].T
    for size in (1, 1000):
        parts = [bot.run(observations[at : at + size], masks[at : at + size]) for at in range(0, len(views), size)]
        scores, values = map(np.concatenate, zip(*parts, strict=True))
        assert np.abs(scores - true_scores).max() < 1e-4 and np.abs(values - true_values).max() < 1e-3
        assert (best_actions(scores) == true_scores.argmax(1))[first - second > 1e-4].all()
    assert list(bots[algo].parent.iterdir()) == [bots[algo]]
    operators = {node.op_type for node in onnx.load(bots[algo]).graph.node}
    assert "Gemm" in operators and not [
        name for name in operators if re.search("Sequence|Optional|^If|Loop|Scan", name)
    ]


def test_a_bot_describes_itself_and_names_no_local_path(runs, tmp_path):
    settings = TINY | {"opponents": {f"py:{BOTS}:Plain": 1, "greedy": 1}, "rules": "club", "steps": 256}
    plain = {"observation": "planes", "network": {"kind": "mlp", "width": 8}}
    path = gin_agents.export(gin_agents.train(settings | plain, out=tmp_path / "run"), tmp_path / "bot.onnx")
    metadata = gin_agents.load_player(path).metadata
    assert (metadata["version"], metadata["rules"], metadata["observation"]["version"], metadata["steps"]) == (
        2,
        ["club"],
        1,
        256,
    )
    assert metadata["observation"]["blocks"][0]["shape"] == [7, 52] and metadata["config"]["opponents"] == {
        "private player 1": 1,
        "greedy": 1,
    }
    for data in (each.read_bytes() for each in (path, *SHIPPED.values())):
        assert not any(str(place).encode() in data for place in (tmp_path, ROOT, sys.prefix, ".py"))


def test_export_checks_itself_before_writing(runs, tmp_path, monkeypatch, bots):
    monkeypatch.setattr(onnx_bot, "_as_onnx", lambda *_: bots["dqn"].read_bytes())
    with pytest.raises(ValueError, match="nothing was written"):
        gin_agents.export(runs["ppo"], tmp_path / "bot.onnx")
    assert not any(tmp_path.iterdir())


def test_a_bot_can_start_a_new_run(runs, bots, tmp_path):
    run = gin_agents.train(TINY, init=bots["ppo"], steps=256, out=tmp_path / "run")
    first, source = read_checkpoint(RunFolder(run.folder).checkpoint_path(0), "network/"), read_weights(runs["ppo"])
    assert all(torch.equal(first.tensors[name], value) for name, value in source.tensors.items())


def test_a_copied_bot_plays_a_match_without_torch(bots, tmp_path):
    shutil.copy(bots["ppo"], tmp_path / "copy.onnx")
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "stable_baselines3", "sb3_contrib", "matplotlib", "PIL"]))
from gin_agents.cli import main
main(["evaluate", "copy.onnx", "champion", "--matches", "4", "--json"])
"""
    assert json.loads(python(code, cwd=tmp_path).stdout)["pairings"][0]["hands"] >= 4


def test_a_served_bot_scores_exactly_what_the_bot_does():
    served, direct = (
        gin_agents.evaluate([player, "expert"], matches=12, rules="club").pairings[0].tally.to_dict()
        for player in (f"exec:okgin serve {SHIPPED['champion-1']}", SHIPPED["champion-1"])
    )
    assert served == direct


def with_metadata(model, **changes):
    model.metadata_props[0].value = json.dumps(json.loads(model.metadata_props[0].value) | changes)


def point_outside(model):
    onnx.external_data_helper.set_external_data(
        max(model.graph.initializer, key=lambda t: len(t.raw_data)), "../weights.data"
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda model: model.ClearField("metadata_props"), "not a bot from `okgin export`"),
        (lambda model: with_metadata(model, version=3), "format version 3, newer"),
        (lambda model: with_metadata(model, observation={"name": "lookahead", "version": 9}), "version 9 is newer"),
        (lambda model: with_metadata(model, observation={"name": "planes", "version": 1}), "cannot be used as a bot"),
        (point_outside, "external data files"),
    ],
)
def test_a_model_that_is_not_a_sound_bot_is_refused(bots, tmp_path, spoil, message):
    spoil(model := onnx.load(bots["ppo"]))
    (tmp_path / "bad.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match=message):
        gin_agents.load_player(tmp_path / "bad.onnx")


@pytest.mark.parametrize("length", [0, 5, 5000, -1])
def test_a_truncated_bot_is_refused(bots, tmp_path, length):
    (tmp_path / "cut.onnx").write_bytes(bots["ppo"].read_bytes()[:length])
    with pytest.raises(ValueError, match="truncated"):
        gin_agents.load_player(tmp_path / "cut.onnx")


def test_serve_survives_bad_lines():
    good = json.dumps(POSITION).encode()
    bad = [b"{", b"\xff\xfe\x00", b"[" * 60_000, b"3", b"9" * 5000, good.replace(b"AS", b"KD"), b"x" * 3_000_000]
    serve(
        gin_agents.load_player("expert"),
        io.BytesIO(b"\n".join([*bad, b"", b"\xef\xbb\xbf" + good + b"\r", good])),
        output := io.BytesIO(),
    )
    answers = [json.loads(line) for line in output.getvalue().splitlines()]
    assert [list(answer) for answer in answers] == [["error"]] * len(bad) + [["move"]] * 2
    assert "KD" in answers[5]["error"] and "longer than" in answers[6]["error"]
    assert json.loads(okgin("serve", "expert", input=good.decode()).stdout) == answers[-1]


def test_onnxruntime_has_nothing_to_warn_of(bots, capfd):
    session = onnxruntime.InferenceSession(bots["ppo"])
    assert [each.name for each in session.get_inputs()] == ["observation", "action_mask"] and not capfd.readouterr().err
