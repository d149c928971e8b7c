"""The priced positions, and grading players on them."""

import json
import shutil
from collections import Counter

import pytest
from bots import Follows, Plain
from helpers import BOTS, DATA
from scipy.stats import spearmanr

import gin_agents
from gin_agents.analysis import priced_set
from gin_agents.analysis.grade import GradingInterrupted, kind_of
from gin_agents.analysis.priced_set import priced_positions, read_answers


def test_the_set_is_small_prices_every_legal_move_and_any_first_part_is_balanced():
    priced = priced_positions()
    assert len(priced) == 2000 and priced_set._SET_FILE.stat().st_size < 1e6
    assert all(set(each.costs) == set(each.position.legal_moves()) and each.costs[each.best] == 0 for each in priced)
    for label in (kind_of, lambda position: position.rules):
        whole, first = (Counter(label(each.position) for each in part) for part in (priced, priced[:100]))
        assert len(whole) >= 3 and all(abs(first[key] / 100 - whole[key] / 2000) < 0.07 for key in whole)


@pytest.mark.slow
def test_error_rates_rank_players_as_the_arena_does():
    players = ["random", "level:0", "level:1", "greedy", "level:3", "expert", "champion-1", "champion"]
    rates = [gin_agents.grade(player).error_rate.mean for player in players]
    points = [gin_agents.evaluate([each, "expert"], hands=1500).pairings[0].points_per_hand.mean for each in players]
    assert spearmanr(rates, points).statistic < -0.9


@pytest.mark.slow
def test_300_positions_tell_the_champion_from_greedy(cli):
    status, output, _ = cli("grade", "champion", "greedy", "--positions", 300, "--json")
    (best, other), (gap,) = json.loads(output)["players"], json.loads(output)["differences"]
    assert status == 0 and best["positions"] == 300 and gap["low"] > 0
    assert gap["mean"] == pytest.approx(other["error_rate"]["mean"] - best["error_rate"]["mean"])
    assert list(other["by_kind"]) == ["offer", "draw", "discard", "knock"] and other["costliest"][0]["cost"] > 5
    assert "greedy is worse than champion" in cli("grade", "champion", "greedy", "--positions", 300)[1]


def test_a_player_that_remembers_is_told_each_hand_and_a_failure_costs_the_worst_move():
    assert all("just taken" in reason for reason in gin_agents.grade(Follows(), 40).failures)  # its only mistake
    failing = gin_agents.grade(f"py:{BOTS}:Cheats", 20)
    worst = [(each.weight, max(each.costs.values())) for each in priced_positions()[:20]]
    assert len(failing.failures) == 20
    assert failing.error_rate.mean == pytest.approx(sum(w * cost for w, cost in worst) / sum(w for w, _ in worst))


@pytest.mark.parametrize("in_a_file", [False, True])
def test_ctrl_c_keeps_the_answers_and_they_are_not_asked_for_again(in_a_file, tmp_path):
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        if len(prompts) == 8:
            raise KeyboardInterrupt
        return prompt.rpartition("Legal moves: ")[2].split(",")[0]

    player, answers = (
        gin_agents.text_player(ask, name="model", in_flight=1),
        tmp_path / "answers.json" if in_a_file else None,
    )
    with pytest.raises(GradingInterrupted) as interruption:
        gin_agents.grade(player, 20, answers=answers)
    player = gin_agents.text_player(ask, name="model") if in_a_file else player
    assert interruption.value.grade.positions == 7 and gin_agents.grade(player, 20, answers=answers).positions == 20
    assert len(prompts) == 21


def test_stored_answers_open_and_damaged_ones_are_refused(tmp_path):
    stored = DATA / "v3" / "answers.json"
    assert len(read_answers(stored)["greedy", None]) == 20
    (tmp_path / "bad.json").write_text(stored.read_text().replace("discard", "knock"))
    with pytest.raises(ValueError, match="is damaged"):
        gin_agents.grade("greedy", answers=tmp_path / "bad.json")


def test_answers_of_version_2_open_and_those_of_version_1_outlast_new_ones(tmp_path):
    assert [len(moves) for moves in read_answers(DATA / "v4" / "answers.json").values()] == [20, 20]
    path = shutil.copy(DATA / "v3" / "answers.json", tmp_path)
    before = read_answers(path)
    gin_agents.grade("greedy", 30, answers=path)
    assert len(read_answers(path)) == len(before) + 1 and read_answers(path).items() >= before.items()


def test_two_grades_on_one_file_keep_each_others_answers(tmp_path):
    def grade_another(share):
        gin_agents.grade("expert", 10, answers=tmp_path / "answers.json")

    gin_agents.grade(Plain(), 4, answers=tmp_path / "answers.json", on_progress=grade_another)
    assert {each.name: len(moves) for each, moves in read_answers(tmp_path / "answers.json").items()} == {
        "Plain": 4,
        "expert": 10,
    }
