"""No player, and no review of a match that can go on, is shown the other seat's cards."""

import dataclasses
import json
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from bots import Plain
from helpers import TINY

import gin_agents
from gin_env import Game, read_records, write_records

SPY = """import json, os, sys
class Spy:
    def move(self, position):
        if len(position["moves"]) < 4:
            with open("seen.jsonl", "a") as file:
                print(json.dumps([f"{os.getpid()} {id(self)}", list(position["hand"])]), file=file)
        moves, hand = position["moves"], position["hand"]
        return "pass" if list(moves) in ([], ["pass"]) else f"discard {hand[-1]}" if len(hand) == 11 else "stock"
class Listener(Spy):
    def observe(self, event): pass
if __name__ == "__main__":
    spy = Spy()
    for line in map(json.loads, sys.stdin):
        if "event" not in line:
            print(json.dumps({"move": spy.move(line)}), flush=True)
"""


@pytest.fixture
def spies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spy.py").write_text(SPY)
    exec(SPY, namespace := {"__name__": "spies"})
    return namespace


def who_saw(hand):
    seen = map(json.loads, Path("seen.jsonl").read_text().splitlines())
    return {who for who, cards in seen if set(hand) <= set(cards)}


@pytest.mark.parametrize(
    ("kind", "workers"),
    [
        ("Spy", 1),
        ("Listener", 1),
        ("py:spy.py:Spy", 1),
        ("py:spy.py:Spy", 2),
        ("exec:", 1),
        ("stateful:", 1),
        ("twice", 1),
    ],
)
@pytest.mark.slow
def test_no_instance_of_a_users_player_sees_both_hands_of_a_deal(spies, kind, workers):
    if kind == "twice":
        players = [spies["Spy"]()] * 2
    elif kind in spies:
        players = [spies[kind](), "greedy"]
    else:
        players = [f"{kind}{sys.executable} spy.py" if kind.endswith(":") else kind, "greedy"]
    gin_agents.evaluate(players, hands=20, record="hands.jsonl", workers=workers)
    deals = {record.hands for record in read_records("hands.jsonl")}
    assert len(deals) == 10 and all(who_saw(hand) for deal in deals for hand in deal)
    assert not any(who_saw(first) & who_saw(second) for first, second in deals)


def test_validation_gives_each_side_its_own_instance_too(spies):
    with pytest.warns(UserWarning):
        gin_agents.train(TINY, steps=256, validation={"panel": [spies["Spy"]()]}, out="run")
    seen = [json.loads(line) for line in Path("seen.jsonl").read_text().splitlines()]
    assert len({who for who, _ in seen}) > 1


def test_a_model_plays_the_second_table_as_a_copy():
    class Model:
        def __call__(self, observations, masks):
            instances.add(id(self))
            return np.zeros(masks.shape)

    instances = set()
    gin_agents.evaluate([gin_agents.model_player(Model()), "greedy"], hands=4)
    assert len(instances) == 2


def test_a_player_that_cannot_be_copied_never_meets_a_deal_twice(tmp_path):
    player = Plain()
    player.lock = threading.Lock()
    with pytest.warns(UserWarning, match="cannot be copied"):
        results = gin_agents.evaluate([player, "greedy"], hands=20, record=tmp_path / "hands.jsonl")
    assert len({record.hands for record in read_records(tmp_path / "hands.jsonl")}) == 20
    results.save(tmp_path / "results.json")
    assert not gin_agents.Results.load(tmp_path / "results.json").pairings[0].duplicate


@pytest.mark.parametrize("options", [["--luck-adjusted"], ["--seat", 1], ["--worlds", 2]], ids=str)
def test_a_review_of_a_stopped_match_is_the_same_whatever_the_opponent_holds(cli, tmp_path, options):
    game, player = Game(seed=1), gin_agents.load_player("gin-hunter", seed=0)
    while not game.results or len(game.position().moves) < 9 or game.to_move == 1:
        game.play(player.move(game.position()))
    reviews = []
    for seed in (1, 2):
        game.table.redeal(seed)
        write_records(
            tmp_path / "a.jsonl", [dataclasses.replace(each, players=("you", "bot")) for each in game.records()]
        )
        printed = cli("review", tmp_path / "a.jsonl", "--json", "--top", 99, "--report", tmp_path / "a.html", *options)[
            1
        ]
        reviews.append((json.loads(printed), (tmp_path / "a.html").read_text(), game.records()[-1].hands[1]))
    assert reviews[0][:2] == reviews[1][:2] and reviews[0][2] != reviews[1][2]
