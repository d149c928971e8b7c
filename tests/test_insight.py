"""The `insight` encoding and its belief network."""

import numpy as np
import pytest
import torch
from helpers import POSITION

from gin_env import CARDS, get_encoding
from gin_env.beliefs import network
from gin_env.beliefs.evidence import EVIDENCE, gather_evidence
from gin_env.game.position import to_views
from tools import fit_belief_network

INSIGHT, LOOKAHEAD = get_encoding("insight"), get_encoding("lookahead")


@pytest.fixture(scope="module")
def games():
    return [each[::7] for each in fit_belief_network.watch(["expert", "gin-hunter"], moves=60, seed=9, tables=256)]


@pytest.fixture(scope="module")
def model():
    model = fit_belief_network.BeliefNetwork().requires_grad_(False)
    model.weights.load_state_dict({name: torch.tensor(network.load_weights()[name][0]) for name in model.weights})
    return model


def features(position):
    parts = INSIGHT.split(INSIGHT.encode(to_views([position]))[0])
    return {
        CARDS[round(card * 51)]: dict(zip(INSIGHT.blocks["candidates"].features, row, strict=True))
        for card, row in zip(parts["cards"], parts["candidates"], strict=True)
    }


def test_the_compiled_network_equals_the_model_that_was_fitted(games, model):
    views, examples = (each[::20] for each in games)
    cards, table = (logits.sigmoid().numpy() for logits in model(*fit_belief_network.lesson(views, examples)[:2]))
    evidence, beliefs = np.zeros(1, EVIDENCE)[0], np.zeros(1, network.BELIEFS)[0]
    for row, view in enumerate(views):
        gather_evidence(view, evidence)
        network.form_beliefs(evidence, network.load_weights()[0], beliefs)
        guesses = beliefs["cards"][:, fit_belief_network.PLACES].T
        assert guesses == pytest.approx(cards[:, :, row].reshape(52, -1), abs=1e-3)
        assert beliefs["table"] == pytest.approx(table[row], abs=1e-3)


def test_the_network_guesses_better_than_the_rules_of_thumb(games, model):
    even, by_rules, learned = fit_belief_network.holding_losses(model, *games).values()
    assert learned + 0.02 < by_rules < even - 0.02


def test_insight_extends_lookahead_and_is_the_same_in_any_batch(games):
    views = games[0]
    observations = INSIGHT.encode(views)
    assert observations.min() == 0 and observations.max() == 1
    assert np.array_equal(INSIGHT.encode(views[::-1].copy())[::-1], observations)
    ours, theirs = INSIGHT.split(observations), LOOKAHEAD.split(LOOKAHEAD.encode(views))
    certain = [LOOKAHEAD.blocks["candidates"].features.index(name) for name in ("deadwood", "outs", "two_over_unseen")]
    assert np.array_equal(ours["candidates"][..., certain], theirs["candidates"][..., certain])
    assert np.array_equal(ours["cards"], theirs["cards"]) and np.array_equal(ours["counters"], theirs["counters"])


def test_a_card_that_fits_what_the_opponent_took_is_wanted():
    took = features(POSITION | {"hand": "AS 2S 3S 5H 5D 5C 8D 9D KH QH 4C"})
    assert took["KH"]["wanted"] > 0.4 > 0.2 > took["9D"]["wanted"]


def test_gin_is_seen_one_draw_and_two_draws_away():
    one_away = features(POSITION | {"hand": "AS 2S 3S 4S 5H 5D 5C 8D 9D JC QH"})
    assert all(each["supplied_gin"] == 0 for card, each in one_away.items() if card not in ("JC", "QH", "8D", "9D"))
    assert one_away["JC"]["supplied_gin"] > 0 == one_away["8D"]["supplied_gin"]
    two_away = features(POSITION)["QH"]
    assert two_away["supplied_gin"] == 0 < two_away["second_draw_gin"]
