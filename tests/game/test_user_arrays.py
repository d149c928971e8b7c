"""No array from a user reaches a kernel unchecked."""

import contextlib

import numpy as np
import pytest
from helpers import POSITION

import gin_agents
import gin_env
from gin_env import CARDS, Simulator


def played(tables=8):
    simulator, player = Simulator(tables, seed=0), gin_agents.load_player("gin-hunter")
    for _ in range(5):
        simulator.step(player.act(simulator))
    return simulator


def damaged(array, random):
    """With another value, shape or type."""
    array, kind = np.array(array), random.integers(6)
    if kind < 3 and array.size:
        raw = array.reshape(-1).view(np.uint8)
        raw[random.integers(len(raw), size=1 + 3 * kind)] = random.choice([1, 7, 52, 107, 127, 128, 255])
        return array
    if kind == 3:
        return random.choice(np.array([array[:1], array[None], array[:0], None], object))
    return (
        array.tolist() if kind == 4 or array.dtype.names else array.astype(random.choice(["f8", "u8", "?", "O", "U2"]))
    )


@pytest.mark.parametrize(
    "change", [{"dealer": np.full(8, 7)}, {"scores": np.full((8, 2), -5)}, {"key": [0] * 8}, "one table"], ids=str
)
def test_saved_games_that_cannot_be_are_refused_and_change_nothing(change):
    simulator = played()
    before, games = (
        simulator.records(),
        played(1).save_games() if change == "one table" else simulator.save_games() | change,
    )
    with pytest.raises(ValueError, match="the saved"):
        simulator.restore_games(games)
    assert simulator.records() == before


def test_flags_of_0_and_1_are_an_opponents_hand():
    hand = np.isin(CARDS, ["KD", "2H", "3H", "4H", "6H", "8H", "9H", "TH", "JH", "KH"])
    assert np.array_equal(Simulator.from_positions([POSITION], 0, hand[None].astype(int)).hands[0, 1], hand)


def test_any_array_is_used_soundly_or_refused_with_nothing_changed(champion):
    random, start, refusals = np.random.default_rng(0), played(), 0
    views = start.views()[0]
    games, actions, rows = start.save_games(), champion.act(start), np.arange(8)
    hands = start.hands[rows, 1 - start.to_move]
    calls = [
        lambda tables, bad: tables.step(bad(actions)),
        lambda tables, bad: tables.step(actions, bad(rows)),
        lambda tables, bad: tables.reset(bad(rows)),
        lambda tables, bad: tables.reset(rows, bad(rows)),
        lambda tables, bad: tables.observe("lookahead", rows=bad(rows)),
        lambda tables, bad: tables.observe(out=bad(start.observe())),
        lambda tables, bad: tables.clone(bad(rows)).draw_surprises(),
        lambda tables, bad: tables.autoplay("greedy", 0, bad(rows)),
        lambda tables, bad: tables.restore_games(games | {(name := random.choice(list(games))): bad(games[name])}),
        lambda tables, bad: Simulator(8, numbers=bad(rows)),
        lambda tables, bad: Simulator.from_positions(bad(views)).observe("foresight"),
        lambda tables, bad: Simulator.from_positions(views, bad(rows), bad(hands)).records(),
        lambda tables, bad: gin_env.get_encoding(random.choice(["foresight", "history"])).encode(bad(views)),
        lambda tables, bad: gin_env.action_masks(bad(views)),
        lambda tables, bad: champion.moves(bad(views)),
        lambda tables, bad: champion.act(tables, bad(rows)),
    ]
    for call in calls * 60:
        tables = start.clone()
        with contextlib.suppress(ValueError):
            call(tables, lambda array: damaged(array, random))
            assert (tables.hands.sum(axis=2) >= 10).all() and len(tables.records()) == 8
            continue
        refusals += 1
        assert tables.records() == start.records()
    assert refusals > 400
