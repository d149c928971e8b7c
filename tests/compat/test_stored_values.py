"""Deals, observations and the champions' moves are those that were released, on any processor. None needs torch."""

import json

import numpy as np
import pytest
from helpers import DATA, positions

import gin_agents
import gin_env
from gin_agents.analysis.priced_set import priced_positions
from gin_env import Game, get_encoding, read_records
from gin_env.positions.position import to_views

V1 = DATA / "v1"
POSITIONS = [json.loads(line) for line in (V1 / "positions.jsonl").read_text().splitlines()]


def test_a_seed_keeps_its_deals():
    game, hands = Game(seed=1), list(read_records(V1 / "seed-1.jsonl"))
    for move in (move for hand in hands for move in hand.moves):
        game.play(move)
    assert game.records()[:2] == hands


@pytest.mark.parametrize("name", ["planes", "lookahead"])
def test_version_1_observations_keep_their_values(name):
    stored = np.load(V1 / "observations.npz")[name]
    assert np.abs(get_encoding(name, 1).encode(to_views(POSITIONS)) - stored).max() < 1e-5


@pytest.mark.parametrize(("name", "folder"), [("insight", V1), ("foresight", DATA / "v2"), ("glimpse", DATA / "v4")])
def test_version_1_observations_with_beliefs_keep_their_values(name, folder):
    stored = np.load(folder / f"{name}.npz")[name]
    # A belief network's sums round differently from one processor to another.
    assert np.abs(get_encoding(name, 1).encode(to_views(POSITIONS)) - stored).max() < 2e-3


def test_the_history_keeps_its_values():
    assert (
        np.abs(get_encoding("history", 1).encode(POSITIONS) - np.load(DATA / "v3" / "history.npz")["history"]).max()
        < 1e-6
    )


def test_the_first_champion_keeps_the_moves_that_it_was_released_with():
    sample = [each for rules in ("oklahoma", "club", "standard") for each in positions(400, rules, seed=3)]
    released = [gin_env.MOVES[action] for action in json.loads((V1 / "champion-moves.json").read_text())]
    assert np.mean(np.array(gin_agents.load_player("champion-1").moves(sample)) == released) > 0.998  # ties aside


@pytest.mark.windows_sample
def test_the_second_champion_keeps_its_moves_in_the_2000_priced_positions():
    released = [gin_env.MOVES[action] for action in json.loads((DATA / "v3" / "champion-moves.json").read_text())]
    moves = gin_agents.load_player("champion-2").moves([each.position for each in priced_positions()])
    same = int(np.sum(np.array(moves) == released))
    print(f"{same} of {len(released)} moves are the same")
    assert same >= 1998  # near-ties aside
