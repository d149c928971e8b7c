"""The belief networks, and the encodings on them: `insight`, `glimpse` and `foresight`."""

import numpy as np
import pytest
from helpers import POSITION

from gin_env import CARDS, get_encoding
from gin_env.beliefs.evidence import EVIDENCE, gather_evidence, gather_order
from gin_env.beliefs.network import LARGE, NARROW, SMALL, form_beliefs
from gin_env.positions.cards import to_flags
from gin_env.positions.position import to_views
from tools.fit_belief_network import BeliefNetwork, fit, holding_losses, inputs_and_targets, watch

both_encodings = pytest.mark.parametrize("name", ["insight", "glimpse", "foresight"])


@pytest.fixture(scope="module")
def games():
    return [each[::7] for each in watch(["expert", "gin-hunter"], moves=70, seed=9, tables=256)]


def features(position, name):
    encoding = get_encoding(name)
    parts = encoding.split(encoding.encode(to_views([position]))[0])
    summary = dict(zip(encoding.blocks["summary"].features, parts["summary"], strict=True))
    return {
        CARDS[round(card * 51)]: summary | dict(zip(encoding.blocks["candidates"].features, row, strict=True))
        for card, row in zip(parts["cards"], parts["candidates"], strict=True)
    }


@pytest.mark.parametrize("architecture", [SMALL, NARROW, LARGE], ids=["small", "narrow", "large"])
def test_the_compiled_network_equals_the_model_that_was_fitted(games, architecture):
    views, examples = (each[::20] for each in games)
    model = BeliefNetwork(architecture, architecture.stored).requires_grad_(False)
    assert model.packed() == architecture.stored.tobytes()
    cards, table = (logits.sigmoid().numpy() for logits in model(*inputs_and_targets(views, examples)[:2]))
    evidence, beliefs = np.zeros(1, EVIDENCE)[0], np.zeros(1, architecture.beliefs_type)[0]
    for row, view in enumerate(views):
        gather_evidence(view, evidence)
        gather_order(view, evidence)
        form_beliefs(evidence, architecture.weights[0], beliefs)
        guesses = beliefs["cards"].reshape(-1, 4, 16)[..., :13].T
        assert guesses == pytest.approx(cards[:, :, row], abs=1e-3)
        assert beliefs["table"] == pytest.approx(table[row], abs=1e-3)


def test_the_networks_guess_better_than_the_rules_of_thumb_and_the_large_one_best(games):
    even, by_rules, small = holding_losses(BeliefNetwork(SMALL, SMALL.stored), *games).values()
    large = holding_losses(BeliefNetwork(LARGE, LARGE.stored), *games)["the network"]
    assert max(small, large) + 0.02 < by_rules < even - 0.02
    games = [each[::3] for each in watch(["champion"], moves=70, seed=9, tables=256)]
    small, large = (holding_losses(BeliefNetwork(each, each.stored), *games)["the network"] for each in (SMALL, LARGE))
    assert large + 0.005 < small


@pytest.mark.slow
def test_fitting_learns(games):
    random = np.random.default_rng(0)

    def next_batch():
        rows = random.integers(2000, size=256)
        return inputs_and_targets(*(each.take(rows) for each in games))

    even, _, learned = holding_losses(fit(NARROW, next_batch, updates=300), *games).values()
    assert learned < even - 0.02


@pytest.mark.parametrize(
    ("name", "poorer"), [("insight", "lookahead"), ("glimpse", "insight"), ("foresight", "insight")]
)
def test_each_extends_the_last_and_is_the_same_in_any_batch(games, name, poorer):
    views, encoding, poorer = games[0], get_encoding(name), get_encoding(poorer)
    observations = encoding.encode(views)
    assert observations.min() == 0 and observations.max() == 1
    assert np.array_equal(encoding.encode(views[::-1].copy())[::-1], observations)
    ours, theirs = encoding.split(observations), poorer.split(poorer.encode(views))
    certain = [poorer.blocks["candidates"].features.index(name) for name in ("deadwood", "outs", "two_over_unseen")]
    assert np.array_equal(ours["candidates"][..., certain], theirs["candidates"][..., certain])
    assert np.array_equal(ours["cards"], theirs["cards"]) and np.array_equal(ours["counters"], theirs["counters"])


def test_glimpse_can_stand_in_for_foresight(games, champion):
    views = games[0]
    glimpse = get_encoding("glimpse")
    assert champion.quick_encoding is glimpse
    (scores, values), (near_scores, near_values) = champion.assess(views), champion.assess(views, glimpse)
    assert 0.93 < np.mean(scores.argmax(1) == near_scores.argmax(1)) < 1
    assert abs(np.mean(values - near_values)) < 0.2


def test_glimpse_shares_the_opponents_ten_cards_out(games):
    views = games[0]
    glimpse = get_encoding("glimpse")
    holds = glimpse.split(glimpse.encode(views))["beliefs"][:, 0]
    assert not holds[to_flags(views["hand"])].any() and holds.sum(1).mean() == pytest.approx(10, abs=0.3)


def test_stakes_follow_the_score():
    level, nearly_won, nearly_lost = (
        features(POSITION | {"score": scores}, "foresight")["QH"] for scores in ([0, 0], [96, 50], [50, 96])
    )
    assert level["winning_5"] == pytest.approx(0.5, abs=0.01)
    assert nearly_won["winning_5"] > 0.6 and nearly_won["winning_large_gin"] < 0.4  # a gin wins no more than a knock
    assert nearly_lost["losing_to_gin"] > level["losing_to_gin"] + 0.1  # nor does one lose more


@both_encodings
def test_a_card_that_fits_what_the_opponent_took_is_wanted(name):
    took = features(POSITION | {"hand": "AS 2S 3S 5H 5D 5C 8D 9D KH QH 4C"}, name)
    assert took["KH"]["wanted"] > 0.4 > 0.2 > took["9D"]["wanted"]


@both_encodings
def test_gin_is_seen_one_draw_and_two_draws_away(name):
    one_away = features(POSITION | {"hand": "AS 2S 3S 4S 5H 5D 5C 8D 9D JC QH"}, name)
    assert all(each["supplied_gin"] == 0 for card, each in one_away.items() if card not in ("JC", "QH", "8D", "9D"))
    assert one_away["JC"]["supplied_gin"] > 0 == one_away["8D"]["supplied_gin"]
    two_away = features(POSITION, name)["QH"]
    assert two_away["supplied_gin"] == 0 < two_away["second_draw_gin"]
