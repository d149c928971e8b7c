import numpy as np
import pytest
from scipy import stats

from gin_agents.arena import statistics
from gin_agents.arena.play import play_pairs
from gin_agents.arena.statistics import Tally
from gin_agents.estimates import Estimate
from gin_agents.loading.loader import load_player
from gin_agents.search.race import t_quantile
from gin_env import Rules


def simulated(random, pairs, rate):
    """Pairs of matches in which one's luck is the other's bad luck, and whose lengths depend on their outcomes."""
    luck = random.uniform(-1, 1, pairs) * min(rate, 1 - rate) * 0.8
    wins = (random.random(pairs) < rate + luck).astype(int) + (random.random(pairs) < rate - luck)
    tally = Tally()
    tally.add_pairs(
        60 * (wins - 1) + random.integers(-50, 51, pairs), 12 + 4 * wins + random.integers(-3, 4, pairs), 2 * wins
    )
    return tally


@pytest.mark.parametrize(("pairs", "rate"), [(60, 0.5), (100, 0.8), (1000, 0.95)])
def test_intervals_cover_the_truth_95_times_in_100(pairs, rate):
    random, covered, trials = np.random.default_rng(0), np.zeros(2), 4000
    true_points = 60 * (2 * rate - 1) / (12 + 8 * rate)
    for _ in range(trials):
        tally = simulated(random, pairs, rate)
        wins, points = statistics.match_win_rate(tally), statistics.points_per_hand(tally)
        covered += [wins.low <= rate <= wins.high, points.low <= true_points <= points.high]
    assert np.all((covered >= 0.93 * trials) & (covered <= 0.97 * trials)), covered / trials


@pytest.mark.slow
def test_intervals_cover_the_truth_on_real_hands():
    players, whole = [load_player("gin-hunter"), load_player("greedy")], Tally()
    tallies = [play_pairs(players, Rules(), seed, range(150), matches=False) for seed in range(1500)]
    for tally in tallies:
        whole.add(tally)
    truth = statistics.points_per_hand(whole).mean
    assert (
        0.93 <= np.mean([each.low <= truth <= each.high for each in map(statistics.points_per_hand, tallies)]) <= 0.97
    )


@pytest.mark.parametrize("pairs", [2, 50, 5000])
def test_intervals_stay_open_at_a_clean_sweep(pairs):
    won, lost = Tally(), Tally()
    won.add_pairs(*np.ones((2, pairs), int), np.full(pairs, 4))
    lost.add_pairs(*np.ones((2, pairs), int), np.zeros(pairs, int))
    top, bottom = statistics.match_win_rate(won), statistics.match_win_rate(lost)
    assert top.mean == top.high == 1 and max(1 - 5 / pairs, 0) < top.low <= 0.025 ** (1 / pairs) + 0.15
    assert vars(bottom) == pytest.approx(vars(top.mirrored(1)))
    assert np.isfinite(list(vars(statistics.elo_difference(top, pairs)).values())).all()


def verdicts(rate, trials):
    random, found = np.random.default_rng(1), []
    for _ in range(trials):
        tally = Tally()
        while tally.pairs < 5000 and not statistics.verdict(tally, anytime=True):
            tally.add(simulated(random, 128, rate))
        found.append(statistics.verdict(tally, anytime=True))
    return np.array(found)


@pytest.mark.slow
def test_the_sequential_test_keeps_its_error_rates():
    between_equals = verdicts(0.5, 600)
    assert 0 < np.mean(between_equals != 0) <= 0.05
    assert np.mean(verdicts(0.505, 300) == -1) <= 0.025
    assert np.mean(verdicts(0.53, 300) == 1) >= 0.95


def test_the_races_series_for_the_t_quantile_matches_scipy():
    for degrees in (1, 2, 3, 4, 10, 1000):
        assert t_quantile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=2e-3)


def test_rating_intervals_cover_the_truth():
    random, truth, covered = np.random.default_rng(0), np.array([3.0, 0.5, -1.0, -2.5]), []
    for _ in range(1500):
        games = [
            (a, b, Estimate.around(truth[a] - truth[b] + random.normal(0, a + 1), 1.96 * (a + 1)))
            for b in range(4)
            for a in range(b)
        ]
        covered += [
            each.low <= true <= each.high for each, true in zip(statistics.ratings(4, games), truth, strict=True)
        ]
    assert 0.93 <= np.mean(covered) <= 0.97
