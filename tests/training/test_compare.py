"""The learner that compares its close moves on the real cards."""

import numpy as np
import pytest
import torch
from bots import Plain
from helpers import TINY, python

import gin_agents
from gin_agents.models.compute import CPU
from gin_agents.training.config import make_config
from gin_agents.training.session import Session
from gin_env import MOVES

COMPARE = {key: TINY[key] for key in ("objective", "observation", "network", "validation", "precision")}
COMPARE |= {"algo": "compare", "teacher": "greedy", "tables": 32, "opponents": {"self": 1}}


class TimeToStopError(Exception):
    pass


def test_each_close_move_is_played_out_on_a_copy_and_a_knock_is_worth_exactly_what_it_scores():
    config = make_config(COMPARE | {"rules": {"knock_limit": 10}, "opponents": {"greedy": 1}})
    run = Session(config, CPU, {name: gin_agents.load_player(name) for name in config.players})
    run.start()
    greedy, simulator, knocks = gin_agents.load_player("greedy"), run.env.simulator, 0
    for _ in range(20):
        before, masks, usual = simulator.clone(), run.env.inputs.masks, greedy.act(simulator)
        scores = np.where(masks, np.arange(len(MOVES)) == usual[:, None], -1e9).astype(np.float32)
        compared = run.learner._compare(scores, usual)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        close = compared.chances == 1
        assert simulator.records() == before.records() and compared.actions[close, 0].tolist() == usual[rows].tolist()
        assert (compared.actions[close] >= 0).sum(axis=1).min(initial=2) >= 2
        is_knock = (usual[rows] >= MOVES.index("knock AS")) & (usual[rows] < MOVES.index("stock"))
        assert compared.results[close, 0][is_knock].tolist() == before.step(usual)[rows[is_knock], 0].tolist()
        knocks += is_knock.sum()
        run.env.step(usual)
    assert knocks > 10


def test_it_learns_to_play_and_resumes_to_the_same_weights(tmp_path):
    settings = {"tables": 128, "compare": {"batch_size": 128, "learning_rate": 0.005, "horizon": 1}}
    run = gin_agents.train(COMPARE, **settings, network={"width": 16}, steps=30_000, out=tmp_path / "long")
    newest = max(run.folder.glob("checkpoints/*"))
    assert gin_agents.evaluate([newest, "greedy"], hands=600).pairings[0].points_per_hand.mean > -5

    def stop_halfway(status):
        if status.score and status.steps >= 512:
            raise TimeToStopError

    whole = gin_agents.train(COMPARE, steps=1024, out=tmp_path / "whole")
    with pytest.raises(TimeToStopError):
        gin_agents.train(COMPARE, steps=1024, out=tmp_path / "broken", on_status=stop_halfway)
    runs = (whole, gin_agents.resume(tmp_path / "broken"))
    first, second = (gin_agents.load_player(max(each.folder.glob("checkpoints/*"))).bot.parameters() for each in runs)
    assert all(map(torch.equal, first, second))


def test_a_plug_ins_reward_is_refused():
    code = """
import gin_agents, pytest
gin_agents.register_reward("hands-won")(lambda hands: hands.points > 0)
with pytest.raises(ValueError) as raised:
    gin_agents.TrainConfig(algo="compare", teacher="greedy", objective="hands-won")
print(raised.value)"""
    assert "takes points or match" in python(code).stdout


def test_a_teacher_that_remembers_is_refused_before_anything_is_written(tmp_path):
    class Follower(Plain):
        def observe(self, event):
            pass

    with pytest.raises(ValueError, match="remembers"):
        gin_agents.train(COMPARE, teacher=Follower(), steps=256, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
