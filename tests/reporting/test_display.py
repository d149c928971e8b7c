"""Results show themselves in a terminal and in a notebook, and go into pandas."""

import json
import re

import gymnasium
import nbclient
import nbformat
import pandas as pd
import pytest
from helpers import POSITION, ROOT, TINY

import gin_agents
import gin_env
from gin_agents.reporting import progress

NAME = "<img src=x onerror=alert(1)>$\x1b[2J"


@pytest.fixture(scope="module")
def shown(runs):
    results = gin_agents.evaluate({NAME: "random", "b": "greedy"}, matches=4)
    hands = results.pairings[0].sample_hands
    return {
        "results": (results, "0.0% (0.0% to"),
        "grade": (gin_agents.grade("greedy", 20), "error rate"),
        "advice": (gin_agents.advise("champion", POSITION, worlds=4), "Recommended: discard"),
        "review": (gin_agents.review("champion", hands[:1]), "champion disagrees with"),
        "run": (gin_agents.Run.load(runs["ppo"]), "1,024 steps"),
        "record": (hands[0], "scored"),
        "position": (gin_env.Position.from_dict(POSITION), "limit 7"),
    }


@pytest.mark.parametrize("kind", ["results", "grade", "advice", "review", "run", "record", "position"])
def test_each_prints_and_displays_and_names_stay_text(kind, shown):
    thing, words = shown[kind]
    html = thing._repr_html_()
    assert words in str(thing) and "\x1b" not in str(thing)
    assert "<img src=x" not in html and "<script" not in html
    assert ("<iframe" in html) == (kind in ("results", "review", "record")) and (words in html or kind == "record")


def test_tables_go_into_pandas(shown):
    frames = {kind: pd.DataFrame(thing.rows()) for kind, (thing, _) in shown.items() if hasattr(thing, "rows")}
    assert frames.keys() == {"results", "grade", "advice", "review", "run"}
    assert frames["results"].match_win_rate_high[0] == shown["results"][0].pairings[0].match_win_rate.high
    costs = frames["grade"]
    assert (costs.cost * costs.weight).sum() / costs.weight.sum() == pytest.approx(shown["grade"][0].error_rate.mean)
    decisions, found = shown["review"][0]
    assert decisions > len(found) == len(frames["review"]) > 0
    assert frames["advice"].preference.sum() == pytest.approx(1) and frames["run"].steps.max() == 1024
    assert all(json.dumps(thing.rows()) for kind, (thing, _) in shown.items() if kind in frames)


def test_long_calls_show_their_progress_unless_the_caller_follows_it(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(progress._Lines, "seconds_between", -1)
    hands = gin_agents.evaluate(["greedy", "random"], hands=4).pairings[0].sample_hands
    gin_agents.grade("greedy", 4)
    gin_agents.review("greedy", hands)
    gin_agents.train(TINY, steps=256, out=tmp_path / "run")
    output, errors = capsys.readouterr()
    assert not output and all(f"{word}: 100%" in errors for word in ("playing", "grading", "reviewing", "vs greedy"))
    gin_agents.evaluate(["greedy", "random"], hands=4, on_progress=lambda share: None)
    assert capsys.readouterr() == ("", "")


def test_an_environment_takes_any_players_name():
    rewards = []
    for opponent in ("expert", gin_agents.load_player("expert")):
        env = gin_agents.make_vec_env(8, opponent=opponent, seed=0)
        env.reset()
        rewards.append([env.step(env.action_masks().argmax(1))[1].tolist() for _ in range(40)])
    assert rewards[0] == rewards[1] and any(map(any, rewards[0]))
    with pytest.raises(ValueError, match="did you mean 'champion'"):
        gymnasium.make("OklahomaGin-v0", opponent="champoin")


def test_errors_speak_of_arguments_in_python_and_of_flags_in_a_command(runs, cli):
    assert "--resume, or choose another --out" in cli("train", "--out", runs["ppo"])[2]
    for mistake in (
        lambda: gin_agents.train(out=runs["ppo"]),
        lambda: gin_agents.train(algo="distill"),
        lambda: gin_agents.train(objective="mine"),
        lambda: gin_agents.resume(runs["ppo"], init="champion"),
        lambda: gin_agents.resume(runs["ppo"], seed=9),
    ):
        with pytest.raises(ValueError) as refused:
            mistake()
        assert not re.search(r" --\w", str(refused.value))


@pytest.mark.slow
def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", 4)
    for cell in notebook.cells:
        cell.source = re.sub(r"matches=\d+", "matches=20", re.sub(r"minutes=[\d.]+", "minutes=0.05", cell.source))
    nbclient.execute(notebook, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert all(each in pages for each in ("matches won", "error rate", "data:image/png", "<iframe", "dataframe"))
    assert not any("Warning" in output.get("text", "") for output in outputs) and (tmp_path / "bot.onnx").exists()
