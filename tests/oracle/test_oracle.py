"""The oracle's values and its luck, and the playouts that rest on them."""

import numpy as np
import pytest
import torch

from gin_agents import load_player
from gin_agents.search.playouts import EQUITY, POINTS, play_on
from gin_agents.search.returns import HORIZON, TO_THE_END
from gin_env import Simulator
from gin_env.engine.state import DISCARD, aligned_record
from gin_env.oracle import network as oracle
from tools import fit_oracle


def draws_due(player, count, rules="oklahoma", moves=14):
    """Return tables of the player against itself, each with a draw due."""
    tables = Simulator(count, rules, seed=4)
    for _ in range(moves):
        tables.step(player.act(tables))
    return tables.clone(~tables.done & (tables.views()[0]["phase"] != DISCARD))


def consulted(table, weights=None):
    (work,) = aligned_record(oracle.WORKSPACE)
    oracle.consult_at(table, oracle.load_weights()[0] if weights is None else weights, work)
    return work


def played_on(player, tables, horizon):
    return play_on(player, tables.clone(), player.act(tables), np.full(len(tables), horizon), np.arange(len(tables)))


def plain_results(player, tables):
    tables, movers, points = tables.clone(), tables.to_move, 0
    while not tables.done.all():
        points = points + tables.step(player.act(tables))
    return points[np.arange(len(tables)), movers]


@pytest.mark.parametrize("rules", ["club", {"gin_bonus": 1000, "winning_score": 1, "stock_wall": 0}], ids=str)
def test_luck_averages_nothing_over_the_stock_and_the_order_of_the_stock_is_unseen(champion, rules):
    for table in draws_due(load_player("gin-hunter"), 24, rules).for_kernels:
        stock = table["deck"][52 - table["views"][0]["stock_left"] :]
        work = consulted(table)
        luck = np.array([oracle.luck_of(work, card) for card in stock])
        assert np.abs(luck.mean(axis=0)).max() < 1e-3 < luck.std(axis=0).min() and np.abs(luck).max() < 1000
        stock[:] = stock[::-1].copy()
        assert np.array_equal(consulted(table)["outputs"], work["outputs"])


def test_its_values_foretell_results_better_than_the_champions_own_and_its_luck_quietens_them(champion):
    tables = draws_due(champion, 1500, "standard")
    results = plain_results(champion, tables)
    quiet = played_on(champion, tables, TO_THE_END)[POINTS]
    values = np.array([oracle.value_of(consulted(table), oracle.POINTS) for table in tables.for_kernels])
    own_values = champion.assess(tables.views()[0])[1]
    assert np.std(results - values) < 0.95 * np.std(results - own_values)
    assert np.std(quiet - values) < 0.65 * np.std(results - values)
    for estimate in (values, played_on(champion, tables, HORIZON)[POINTS]):
        assert abs(np.mean(quiet - estimate)) < 1.2 and 0.9 < np.polyfit(estimate, quiet, 1)[0] < 1.1


def test_under_rules_that_it_does_not_know_every_playout_goes_to_the_end():
    greedy = load_player("greedy")
    known, unknown = (draws_due(greedy, 40, {"gin_bonus": bonus}, moves=6) for bonus in (25, 300))
    assert np.array_equal(played_on(greedy, unknown, 1), played_on(greedy, unknown, TO_THE_END))
    assert not np.allclose(played_on(greedy, known, 1)[EQUITY], played_on(greedy, known, TO_THE_END)[EQUITY])


def test_the_kernel_is_the_network_that_was_fitted_and_fitting_lowers_the_error(champion, monkeypatch):
    monkeypatch.setattr(fit_oracle, "TABLES", 192)
    games = fit_oracle.SelfPlay(champion, [Simulator().positions()[0].rules], np.random.default_rng(0))
    unseen = games.play_round()
    for name, value in {"ROUNDS": 2, "REMEMBERED_ROUNDS": 4, "UPDATES_PER_ROUND": 25, "BATCH": 512}.items():
        monkeypatch.setattr(fit_oracle, name, value)
    model = fit_oracle.fit(champion)
    untrained = fit_oracle.Oracle(torch.from_numpy(unseen["features"]).float())
    assert fit_oracle.squared_error(model, unseen) < 0.8 * fit_oracle.squared_error(untrained, unseen)

    (weights,) = aligned_record(oracle.WEIGHTS)
    oracle.unpack(np.frombuffer(bytearray(model.packed()), oracle.STORED)[0], weights)
    for table in draws_due(champion, 8).for_kernels:
        work = consulted(table, weights)
        expected = oracle.UNIT * model(torch.tensor(work["study"]["features"])[None]).flatten().detach().numpy()
        assert work["outputs"] == pytest.approx(expected, abs=0.5) and np.abs(expected).max() > 2
