"""A verdict says no more than its evidence."""

import html
import re

import numpy as np
import pytest
from bots import Plain
from helpers import DATA, POSITION

import gin_agents
from benchmarks.intervals import FIGURES, check_advice, sample_positions
from gin_agents.analysis.mistakes import ReviewPlan, review_hands
from gin_agents.arena.report import cross_table, leads, verdicts
from gin_agents.search.playouts import Playouts, play_out
from gin_env import MOVES, Rules, read_records
from gin_env.io import shell
from gin_env.positions.position import to_views


def results_of(gaps, dice):
    """A round robin of 200 pairs of hands each, between players who are so many points a hand better than 0."""
    names = [f"p{index}" for index in range(len(gaps))]
    pairings = []
    for first, second in zip(*np.triu_indices(len(gaps), 1), strict=True):
        pairings.append(gin_agents.Pairing((names[first], names[second]), (first, second)))
        points = dice.normal(2 * (gaps[first] - gaps[second]), 40, 200).round()
        pairings[-1].tally.add_pairs(points, np.full(200, 2))
    return gin_agents.Results(names, Rules(), 0, pairings)


def test_among_equal_players_one_report_in_twenty_finds_a_real_gap():
    dice = np.random.default_rng(0)
    assert 0 < np.mean([any(leads(results_of([0] * 6, dice)).values()) for _ in range(200)]) < 0.09


def test_every_clear_gap_is_marked_and_a_best_player_named_only_where_it_beats_them_all():
    results = results_of([20, 20, 0, 0], np.random.default_rng(1))
    marks = ["".join(cell[-1] for cell in row[1:]) for row in cross_table(results).rows]
    assert marks == ["– ▲▲", " –▲▲", "▼▼– ", "▼▼ –"] and verdicts(results)[0].startswith("No player")
    assert verdicts(results_of([0, 20, 0], np.random.default_rng(1)))[0].startswith("p1 has the best result")
    assert "cannot be told apart" in verdicts(gin_agents.evaluate(["expert", "expert"], hands=20))[0]
    assert "p1 beats p0, and the gap is real" in verdicts(results_of([0, 20], np.random.default_rng(1)))[0]


def test_the_command_in_a_report_from_python_plays_the_same_tournament(cli, tmp_path):
    options = {"matches": 4, "seed": 3, "sequential": True, "settle": True, "luck_adjusted": True}
    results = gin_agents.evaluate(["greedy", "random"], rules={"base": "club", "winning_score": 30}, **options)
    results.save(tmp_path / "first.json")
    gin_agents.write_report(gin_agents.Results.load(tmp_path / "first.json"), tmp_path / "report.html")
    command = html.unescape(re.search('class="command">([^<]*)', (tmp_path / "report.html").read_text())[1])
    assert cli(*shell.split(command)[1:], "--save", tmp_path / "again.json")[0] == 0
    assert (tmp_path / "again.json").read_text() == (tmp_path / "first.json").read_text()


def test_what_no_command_can_say_is_given_as_python():
    settled = gin_agents.evaluate(["greedy", "random"], matches=4, settle={"box_bonus": 5})
    assert settled.command.startswith("gin_agents.evaluate(") and "'box_bonus': 5" in settled.command
    assert gin_agents.evaluate([Plain(), "random"], hands=4).command.startswith("gin_agents.evaluate(")


@pytest.mark.slow
@pytest.mark.parametrize("player", ["champion", "expert"])
def test_advices_intervals_hold_what_playing_the_hand_out_gives(player):
    player = gin_agents.load_player(player)
    checks = [each for position in sample_positions(30) for each in check_advice(player, position, 64, 600)]
    for figure in FIGURES:
        held = [
            estimate.low - 1e-6 <= truth <= estimate.high + 1e-6 for kind, estimate, truth in checks if kind == figure
        ]
        assert len(held) > 30 and np.mean(held) >= 0.88


def test_the_points_of_the_bots_move_are_drawn_from_the_oracles_toward_those_of_playing_to_the_end(champion):
    position = POSITION | {"score": [95, 20]}
    advice = gin_agents.advise(champion, position, 32)
    playouts = Playouts(to_views([position]), np.zeros(1, int), np.array([MOVES.index(advice.move)]), range(32), 0)
    short, whole = (play_out(champion, playouts._replace(to_the_end=end))[0].mean() for end in (False, True))
    (own,) = (each for each in advice.options if each.move == advice.move)
    assert 0.02 < (own.points.mean - short) / (whole - short) < 0.6


def test_a_review_prices_a_mistake_on_the_fresh_worlds_that_also_give_its_error(champion, cli, tmp_path):
    gin_agents.evaluate(["level:0", "expert"], hands=4, rules="standard", record=tmp_path / "hands.jsonl")
    hands = list(read_records(tmp_path / "hands.jsonl"))[2:3]
    reviews = review_hands(champion, hands, 1, ReviewPlan(seat=0, worlds=64))
    found = [(each.cost, hand.errors) for hand in reviews for each in hand.found]
    assert found and all(cost.mean in errors and cost.low > 0 for cost, errors in found)
    output = cli("review", tmp_path / "hands.jsonl", "--worlds", 128, "--player", "greedy")[1]
    assert "the playouts favour" in output and "prefers" not in output


def test_advise_and_review_take_any_player_or_its_name(champion):
    hands = list(read_records(DATA / "v1" / "record.jsonl"))[:1]
    assert gin_agents.advise("champion", POSITION) == gin_agents.advise(champion, POSITION)
    assert gin_agents.review("champion", hands) == gin_agents.review(champion, hands)
    assert gin_agents.advise(Plain(), POSITION).move == "discard JC"
