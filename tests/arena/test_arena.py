import csv
import html
import json
from collections import Counter
from subprocess import Popen

import pytest
from bots import Plain
from helpers import BOTS, DATA, posix_only, program, wait_until
from processes import is_running, press_ctrl_c

from gin_agents import Results, evaluate, load_player, write_report
from gin_env import Game, read_records
from gin_env.game.player import Player


def totals(results):
    return [(pairing.tally.to_dict(), pairing.sample_hands, pairing.first_faults) for pairing in results.pairings]


@pytest.mark.parametrize("name", ["expert", "champion"])
@pytest.mark.slow
def test_a_deterministic_player_against_itself_scores_exactly_zero(name):
    (pairing,) = evaluate([name, name], matches=100).pairings
    assert vars(pairing.points_per_hand) == {"mean": 0, "low": 0, "high": 0}
    assert pairing.match_win_rate.mean == 0.5


@pytest.mark.parametrize("names", [("random", "greedy"), ("gin-hunter", "expert"), ("expert", "random")])
def test_baselines_play_the_same_inside_the_engine_as_when_asked_for_each_move(names):
    class Asked(Player):
        def decide_views(self, views, noise):
            return load_player(self.name).decide_views(views, noise)

    assert totals(evaluate(names, matches=40)) == totals(evaluate([Asked(name) for name in names], matches=40))


def test_json_has_the_documented_shape(cli):
    for unit in ("hands", "matches"):
        status, output, _ = cli("evaluate", "greedy", "random", f"--{unit}", 101, "--json")
        document = json.loads(output)
        (pairing,) = document.pop("pairings")
        assert (status, document) == (0, {"schema": 1})
        assert list(pairing) == ["players", "hands", "points_per_hand", "match_win_rate"]
        assert (
            0
            < pairing["points_per_hand"]["low"]
            < pairing["points_per_hand"]["mean"]
            < pairing["points_per_hand"]["high"]
        )
        assert (
            (pairing["hands"], pairing["match_win_rate"]) == (102, None)
            if unit == "hands"
            else pairing["match_win_rate"]["low"] > 0.9
        )


def test_one_player_meets_the_other_baselines():
    opponents = [pairing.players[1] for pairing in evaluate(["greedy"], hands=4).pairings]
    assert opponents == ["random", "gin-hunter", "expert", "champion"]


def test_records_replay_to_the_reported_figures_and_deals_are_duplicated(tmp_path):
    results = evaluate(["expert", "greedy"], matches=20, rules="club", record=tmp_path / "hands.jsonl")
    hands, (pairing,) = list(read_records(tmp_path / "hands.jsonl")), results.pairings
    won = [hand for hand in hands if hand.result.winner is not None and hand.players[hand.result.winner] == "expert"]
    net = 2 * sum(hand.result.points for hand in won) - sum(hand.result.points for hand in hands)
    matches_won = sum(hand.scores[hand.result.winner] + hand.result.points >= 150 for hand in won)
    assert (len(hands), net / len(hands), matches_won / 20) == (
        pairing.hands,
        pairing.points_per_hand.mean,
        pairing.match_win_rate.mean,
    )

    style, kinds = results.style(0), Counter(hand.result.kind for hand in won)
    assert [style.gin_rate, style.knock_rate, style.undercut_rate] == [
        kinds[kind] / len(hands) for kind in ("gin", "knock", "undercut")
    ]
    knocked = [hand for hand in hands if hand.result.showdown and (hand in won) != (hand.result.kind == "undercut")]
    turns = [(sum(" " in move for move in hand.moves) + 1) // 2 for hand in knocked]
    assert style.mean_knock_turn == pytest.approx(sum(turns) / len(turns))
    limits = Counter(hand.start().position().knock_limit for hand in hands)
    assert {limit: count for limit, (count, _) in style.by_knock_limit.items()} == limits

    openers = [hand for hand in hands if hand.scores == (0, 0)]
    seatings = Counter((hand.hands, hand.stock, hand.dealer) for hand in openers)
    assert sum(count == 2 for count in seatings.values()) >= 10
    assert openers[0].players == ("expert", "greedy") and ("greedy", "expert") in {hand.players for hand in openers}
    assert Game("club", seed=0).records()[0].hands != openers[0].hands


def test_a_round_robin_ranks_the_players_and_is_saved_whole(tmp_path):
    results = evaluate(["greedy", "expert", "random"], matches=200)
    greedy, expert, random = results.ratings()
    assert expert.mean > greedy.mean > random.mean and expert.mean + greedy.mean + random.mean == pytest.approx(
        0, abs=1e-6
    )
    assert results.versus(1, 0).mean == pytest.approx(1 - results.versus(0, 1).mean)
    results.save(tmp_path / "results.json")
    assert totals(Results.load(tmp_path / "results.json")) == totals(results)


def test_a_sequential_pairing_stops_early_with_a_wider_interval():
    (early,) = evaluate(["greedy", "expert"], matches=100_000, sequential=True).pairings
    (fixed,) = evaluate(["greedy", "expert"], matches=early.matches).pairings
    assert early.decided_for == "expert" and early.matches <= 512
    assert (
        early.match_win_rate.mean == fixed.match_win_rate.mean
        and early.match_win_rate.margin > fixed.match_win_rate.margin
    )


@pytest.mark.parametrize(
    ("third", "options"),
    # Neither the stored bot nor `random` scores much, so a match between them would last over a hundred hands.
    [("random", {"hands": 2500}), ("greedy", {"matches": 2000, "sequential": True})],
    ids=["hands", "sequential"],
)
@pytest.mark.slow
def test_workers_change_nothing(third, options):
    players = [DATA / "v1" / "bot.onnx", load_player("gin-hunter"), third]
    assert totals(evaluate(players, workers=2, **options)) == totals(evaluate(players, **options))


@pytest.mark.slow
def test_a_killed_worker_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("KILL_MARK", str(tmp_path / "killed"))
    survived = evaluate([f"py:{BOTS}:KillsItsWorker", "greedy"], hands=160, workers=2).pairings[0]
    assert (tmp_path / "killed").exists()
    assert survived.tally.to_dict() == evaluate([Plain(), "greedy"], hands=160).pairings[0].tally.to_dict()


@pytest.mark.parametrize(
    ("workers", "stop"), [(1, press_ctrl_c), (2, press_ctrl_c), pytest.param(2, Popen.terminate, marks=posix_only)]
)
def test_ctrl_c_prints_what_is_known_and_leaves_no_process(tmp_path, start_okgin, workers, stop):
    player = program("plain", tmp_path / "pids")
    options = ["--hands=9999999", "--json", f"--workers={workers}", f"--record={tmp_path / 'r'}"]
    process = start_okgin("evaluate", player, "greedy", *options)
    wait_until(lambda: any(path.stat().st_size > 50_000 for path in tmp_path.glob(".r.*")))
    stop(process)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 130 and "Traceback" not in errors
    assert json.loads(output)["interrupted"] and json.loads(output)["pairings"][0]["hands"] >= 16
    assert len(list(read_records(tmp_path / "r"))) >= 16
    wait_until(lambda: not any(map(is_running, (tmp_path / "pids").read_text().split())), seconds=10)


class Named(Plain):
    def __init__(self, name):
        self.name = name


SCRIPT = "</script><script>document.title='run'</script>$x"


def test_names_stay_text_in_the_csv_and_the_page(tmp_path):
    results = evaluate([Named("=1+1"), Named(SCRIPT), "greedy"], hands=4)
    rows = list(csv.DictReader(results.to_csv().splitlines()))
    assert (rows[0]["player"], rows[0]["opponent"]) == ("'=1+1", SCRIPT) and float(rows[1]["points_per_hand"]) < 0
    write_report(results, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("<script") == 2 and html.escape(SCRIPT) in page and "src=" not in page
