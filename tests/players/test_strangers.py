"""The panel of strangers, and the crowd that is trained against."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from helpers import HOUSE_RULES

from gin_agents import evaluate, load_player
from gin_agents.exporting.description import describe
from gin_agents.models.checkpoints import Checkpoint
from gin_agents.players.strangers import HELD_OUT, MET
from gin_agents.training.config import make_config
from gin_env import MOVES, Simulator

NAMES = [f"stranger:{name}" for name in (*MET, *HELD_OUT)]
KNOCK, STOCK, TAKE = (MOVES.index(move) for move in ("knock AS", "stock", "take"))


@cache
def sample():
    """(views, noise, masks), from hands that run long and under every kind of rule."""
    tables, player = (
        Simulator(60, ["oklahoma", "club", "standard", *HOUSE_RULES.values()], seed=2),
        load_player("gin-hunter"),
    )
    seen = []
    for _ in range(50):
        tables.next_hand()
        seen.append((*tables.views(), tables.action_masks()))
        tables.step(player.act(tables))
    return tuple(np.concatenate(part, dtype=part[0].dtype) for part in zip(*seen, strict=True))


@cache
def actions_of(name):
    return load_player(name).decide_views(*sample()[:2]).actions


def test_all_move_legally_and_no_two_play_alike():
    masks, names = sample()[2], [*NAMES, "crowd", "expert"]
    for at, name in enumerate(names):
        assert masks[np.arange(len(masks)), actions_of(name)].all(), name
        assert all((actions_of(name) != actions_of(other)).sum() > 30 for other in names[:at]), name


def test_they_have_the_habits_that_they_are_named_for():
    knocks, takes, thrown = Counter(), Counter(), Counter()
    for name in (*MET, *HELD_OUT):
        actions = actions_of(f"stranger:{name}")
        knocks[name], takes[name] = ((actions >= KNOCK) & (actions < STOCK)).sum(), (actions == TAKE).sum()
        thrown[name] = np.minimum(actions[actions < KNOCK] % 13, 9).mean()
    assert knocks["early-knocker"] > 0.98 * sample()[2][:, KNOCK:STOCK].any(axis=1).sum()
    assert knocks["undercutter"] < knocks["late-knocker"] < knocks["early-knocker"]
    assert (takes.most_common(1)[0][0], thrown.most_common(1)[0][0]) == ("speculator", "dumper")


@pytest.mark.parametrize("name", [*NAMES, "crowd"])
def test_each_holds_its_own_against_greedy(name):
    assert evaluate([name, "greedy"], hands=1000, seed=1).pairings[0].points_per_hand.low > -1


def test_a_strangers_name_is_read_loosely_and_a_wrong_one_is_explained():
    assert load_player(" Stranger: Baiter ").name == "stranger:baiter"
    with pytest.raises(ValueError, match=r"unknown stranger 'batier'.*baiter"):
        load_player("stranger:batier")


def test_an_exported_bot_says_which_of_them_it_met():
    config = make_config({"opponents": {"crowd": 1, "stranger:defender": 1, "runs/mine": 1}}).to_dict()
    described = describe(Checkpoint({}, {"config": config, "steps": 0, "seconds": 0}))
    assert list(described["config"]["opponents"]) == ["crowd", "stranger:defender", "private player 1"]
