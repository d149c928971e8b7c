"""Named entrants, a field, results that grow, and a run's past selves."""

import json
import pickle
import shutil

import pytest
from helpers import BOTS, DATA, TINY

import gin_agents
from gin_agents import Results, evaluate
from gin_agents.arena import tournament
from gin_agents.arena.report import verdicts
from gin_agents.arena.schedule import first_deal, meetings_of
from gin_env.io import shell


class Picks:
    """It plays the legal move at this place in the list."""

    def __init__(self, place=0):
        self.place = place

    def move(self, position):
        legal = position.legal_moves()
        return legal[self.place % len(legal)]


@pytest.fixture
def played(monkeypatch):
    """The names in each batch that is played from here on."""
    names = []

    def play_batch(batch, *players, real=tournament.play_batch):
        names.append(batch.names)
        return real(batch, *players)

    monkeypatch.setattr(tournament, "play_batch", play_batch)
    return names


def figures(results):
    return sorted(results.rows(), key=lambda row: (row["player"], row["opponent"]))


def test_a_twenty_first_bot_plays_twenty_pairings_and_gives_the_same_figures(played, tmp_path):
    bots = {f"pupil {number}": ("greedy", "gin-hunter", "random")[number % 3] for number in range(20)}
    evaluate(bots, hands=10, seed=3, rules="club").save(tmp_path / "class.json")
    played.clear()
    grown = evaluate({"late": "expert"}, extend=tmp_path / "class.json")
    assert played == [(name, "late") for name in bots]
    at_once = evaluate(bots | {"late": "expert"}, hands=10, seed=3, rules="club")
    assert grown.to_dict() == at_once.to_dict() and grown.ratings() == at_once.ratings()
    assert str(grown) == str(at_once) and grown.command == at_once.command


def test_a_late_entrant_meets_only_the_field(played):
    field = ["greedy", "random"]
    first = evaluate({"a": "expert"}, against=field, hands=20)
    played.clear()
    grown = evaluate({"b": "gin-hunter"}, extend=first)
    assert played == [("b", "greedy"), ("b", "random")] and len(first.pairings) == 2
    assert figures(grown) == figures(evaluate({"a": "expert", "b": "gin-hunter"}, against=field, hands=20))
    assert verdicts(grown) == ["Not every pair of players met, so none is named the best."]
    assert len(evaluate(extend=grown, against=["champion-1"]).pairings) == 6


def test_no_two_pairings_share_their_deals():
    for field in ([], [3, 9, 63]):
        meetings = meetings_of(range(64), range(64), field)
        assert len({first_deal(meeting, field) for meeting in meetings}) == len(meetings) > 2000


def test_the_command_names_entrants_extends_and_prints_one_that_plays_it_all(cli, tmp_path):
    saved = tmp_path / "class.json"
    assert cli("evaluate", "alice=greedy", f"bob=py:{BOTS}:Plain", "--hands", 8, "--save", saved)[0] == 0
    status, output, _ = cli("evaluate", "carol = expert", "--extend", saved, "--save", saved, "--json")
    assert status == 0 and Results.load(saved).players == ["alice", "bob", "carol"]
    command = Results.load(saved).command
    assert json.loads(cli(*shell.split(command)[1:], "--json")[1]) == json.loads(output)
    assert cli("evaluate", "greedy", "--extend", saved, "--csv", saved)[0] == 2


def test_a_folder_with_an_equals_sign_is_still_a_player(runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(runs["ppo"], "entropy=greedy")
    assert evaluate(["entropy=greedy", "name=greedy"], hands=4).players == ["entropy=greedy", "name"]


@pytest.mark.parametrize(
    "change", [{"rules": "club"}, {"seed": 1}, {"hands": 10}, {"matches": 8}, {"luck_adjusted": True}], ids=str
)
def test_results_are_not_extended_on_other_terms(change):
    first = evaluate(["greedy", "random"], hands=8)
    with pytest.raises(ValueError, match=f"cannot be extended with {next(iter(change))}.*: leave \\w+= out"):
        evaluate("expert", extend=first, **change)
    assert len(evaluate("expert", extend=first, hands=8, rules="Oklahoma", seed=0).pairings) == 3


def test_results_that_cannot_vouch_for_their_players_or_their_test_are_not_extended():
    with pytest.raises(ValueError, match="do not record how their players were made"):
        evaluate("expert", extend=DATA / "v1" / "results.json")
    with pytest.raises(ValueError, match="sequential"):
        evaluate("expert", extend=evaluate(["greedy", "random"], hands=8, sequential=True))


def test_a_player_that_has_changed_is_refused_before_it_runs(tmp_path):
    bot = shutil.copy(BOTS, tmp_path / "bob.py")
    evaluate({"bob": f"py:{bot}:Plain", "ann": "greedy"}, hands=4).save(tmp_path / "class.json")
    bot.write_text(bot.read_text() + f"\nopen({str(tmp_path / 'ran')!r}, 'w')\n")
    with pytest.raises(ValueError, match=r"bob: .* has changed since"):
        evaluate("expert", extend=tmp_path / "class.json")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ValueError, match="ann: random has changed since"):
        evaluate({"ann": "random"}, extend=tmp_path / "class.json")


def test_a_player_that_has_moved_is_given_again(runs, tmp_path):
    first = evaluate({"mine": shutil.copytree(runs["ppo"], tmp_path / "here"), "g": "greedy"}, hands=4)
    (tmp_path / "here").rename(tmp_path / "there")
    with pytest.raises(ValueError, match=r"mine: .*If it has moved"):
        evaluate("random", extend=first)
    assert len(evaluate({"r": "random", "mine": tmp_path / "there"}, extend=first).pairings) == 3


def test_two_objects_of_one_class_are_kept_apart_and_can_be_extended(tmp_path):
    one, other = Picks(0), Picks(1)
    first = evaluate([one, other], hands=4)
    assert first.players == ["Picks", "Picks 2"] and len(evaluate("greedy", extend=first).pairings) == 3
    with pytest.raises(ValueError, match="already have a Picks"):
        evaluate(Picks(2), extend=first)
    first.save(tmp_path / "class.json")
    with pytest.raises(ValueError, match=r"2 entrants cannot play.*an object"):
        evaluate("greedy", extend=tmp_path / "class.json")
    again = {"Picks": Picks(0), "Picks 2": Picks(1), "third": "greedy"}
    assert evaluate(again, extend=tmp_path / "class.json").rows()[0] == first.rows()[0]
    other.place = 5
    with pytest.raises(ValueError, match=r"Picks 2: .*changed"):
        evaluate("greedy", extend=first)
    assert pickle.loads(pickle.dumps(first)).rows() == first.rows()


def test_every_broken_entrant_is_reported_at_once(cli):
    status, _, errors = cli(
        "evaluate", "a=gone.onnx", "b=greedy", "c=py:gone.py:Bot", "b=random", "expret", "--save", "x"
    )
    assert status == 2 and "4 entrants cannot play" in errors
    assert all(each in errors for each in ("gone.onnx", "gone.py", "two entrants are named 'b'", "did you mean"))


def test_an_interrupted_tournament_is_finished_by_extending_it():
    def stop(share):
        if share > 0.4:
            raise KeyboardInterrupt

    players = ["greedy", "gin-hunter", "random"]
    with pytest.raises(KeyboardInterrupt) as stopped:
        evaluate(players, hands=2048, on_progress=stop)
    assert [each.hands for each in stopped.value.results.pairings] == [2048, 1024]
    assert evaluate(extend=stopped.value.results).to_dict() == evaluate(players, hands=2048).to_dict()
    grown = evaluate("late=greedy", against="random", extend=stopped.value.results)
    assert [each.hands for each in grown.pairings] == [2048] * 4


def test_stored_results_with_entrants_are_extended():
    grown = evaluate({"carol": "expert"}, extend=DATA / "v4" / "results.json")
    assert figures(grown) == figures(evaluate({"alice": "greedy", "carol": "expert"}, against="gin-hunter", hands=4))


def test_a_runs_past_selves_meet_in_order_of_time(cli, tmp_path):
    run = gin_agents.train(TINY, steps=1024, out=tmp_path / "run", checkpoints={"history": 3})
    results = evaluate(history=run, against=["greedy"], hands=4)
    assert results.players == ["step 512", "step 1,024", "greedy"] and len(results.pairings) == 3
    grown = evaluate("random", extend=results)
    assert grown.field == [2, 3] and len(grown.pairings) == 5
    status, output, _ = cli("evaluate", "--history", run.folder, "--hands", 4)
    assert status == 0 and output.index("1. step 512") < output.index("2. step 1,024") and "expert" in output
    assert cli("evaluate", "--history", tmp_path)[0] == cli("evaluate", "greedy", "--history", run.folder)[0] == 2


def test_a_past_self_that_beats_a_later_one_is_pointed_out():
    for players, said in ((["greedy", "random"], "greedy beats random"), (["random", "greedy"], "no sign of cycling")):
        results = evaluate(players, hands=100)
        results.in_order = True
        assert said in verdicts(results)[0]


class Wraps:
    def __init__(self, name):
        self.inner, self.asked = gin_agents.load_player(name, seed=0), 0

    def move(self, position):
        self.asked += 1
        return self.inner.move(position)


def test_an_object_is_known_by_all_that_it_holds_before_or_after_it_played(tmp_path):
    first = evaluate({"a": Wraps("expert"), "g": "greedy"}, hands=4)
    first.save(tmp_path / "class.json")
    assert len(evaluate("random", extend=evaluate("gin-hunter", extend=first)).pairings) == 6
    assert len(evaluate({"a": Wraps("expert"), "r": "random"}, extend=tmp_path / "class.json").pairings) == 3
    with pytest.raises(ValueError, match="has changed"):
        evaluate({"a": Wraps("greedy"), "r": "random"}, extend=tmp_path / "class.json")


def test_a_saved_entrant_can_be_the_field_and_groups_that_never_met_are_not_rated(tmp_path):
    first = evaluate(["al=expert", "bo=greedy"], hands=4, record=tmp_path / "hands.jsonl")
    assert [each.players for each in evaluate("random", against="al", extend=first).pairings][1:] == [("al", "random")]
    apart = evaluate("gin-hunter", against="random", extend=first)
    assert all(first.ratings()) and not any(apart.ratings()) and "Ratings" not in str(apart) + apart._repr_html_()
    with pytest.raises(ValueError, match="would be replaced"):
        evaluate("random", extend=first, record=tmp_path / "hands.jsonl")
