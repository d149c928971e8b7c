"""Players that remember."""

import builtins
import copy

import gymnasium
import numpy as np
import pytest
from bots import Follows, Plain
from helpers import BOTS, TINY, program

import gin_agents
from gin_agents import evaluate, load_player
from gin_env import Game, Simulator, read_records, settle
from gin_env.game.events import hand_events

PROGRAM = program("follows", kind="stateful")


class Pooled(Follows):
    """Its twin adds to the same list of events."""

    name = "Follows"

    def __deepcopy__(self, memo):
        return copy.copy(self)


@pytest.mark.parametrize("opponent", ["expert", "random"])
def test_every_position_can_be_rebuilt_from_the_events_alone(opponent):
    player = Pooled()
    followed, plain = (evaluate([each, opponent], matches=6, rules="club").pairings[0] for each in (player, Plain()))
    assert followed.faults == (0, 0) and followed.tally.to_dict() == plain.tally.to_dict()
    kinds = [event["event"] for event in player.events]
    assert (kinds.count("match"), kinds.count("hand"), kinds.count("result")) == (6, plain.hands, plain.hands)


def test_no_event_changes_with_the_cards_that_the_seat_cannot_see():
    simulator, player, changed = Simulator(24, seed=0), load_player("gin-hunter"), 0
    for move in range(30):
        twin = simulator.clone()
        twin.redeal(move)
        for row in np.flatnonzero(~simulator.done):
            seat = int(simulator.to_move[row])
            assert hand_events(simulator, row, seat) == hand_events(twin, row, seat)
            changed += hand_events(simulator, row, 1 - seat) != hand_events(twin, row, 1 - seat)
        simulator.step(player.act(simulator))
    assert changed > 500


def test_a_result_shows_both_hands_from_the_seats_own_side(tmp_path):
    evaluate([player := Pooled(), "greedy"], hands=20, rules="standard", record=tmp_path / "hands.jsonl")
    results = [event for event in player.events if event["event"] == "result"]
    for event, hand in zip(results, read_records(tmp_path / "hands.jsonl"), strict=True):
        shown = hand.result.showdown  # the follower never knocks
        assert (event["kind"], event["points"]) == (hand.result.kind, hand.result.points)
        assert event["won"] == (hand.players[hand.result.winner] == "Follows") == (event["score"][0] > 0)
        assert event["opponent_melds"] == list(map(list, shown.knocker.melds))
        assert (event["layoffs"], event["opponent_layoffs"]) == (list(shown.defender.layoffs), [])
    assert any(event["layoffs"] for event in results)


@pytest.mark.parametrize(("name", "workers"), [(PROGRAM, 1), (PROGRAM, 2), (f"py:{BOTS}:Follows", 1)])
@pytest.mark.slow
def test_programs_that_remember_score_what_the_object_does(name, workers):
    outside, inside = evaluate([name, "greedy"], matches=8, workers=workers), evaluate([Plain(), "greedy"], matches=8)
    assert outside.pairings[0].tally.to_dict() == inside.pairings[0].tally.to_dict()


def test_one_object_in_both_seats_follows_each_with_an_instance_of_its_own():
    assert evaluate([player := Follows(), player], hands=4).pairings[0].faults == (0, 0)


def test_a_crash_forfeits_that_hand_and_the_restarted_program_is_sound(tmp_path):
    rules = {"winning_score": 600, "next_dealer": "alternate"}
    evaluate([f"{PROGRAM} crashes", "gin-hunter"], matches=4, rules=rules, record=tmp_path / "hands.jsonl")
    hands = list(read_records(tmp_path / "hands.jsonl"))
    assert len(hands) > 16
    assert all((hand.result.kind == "forfeit") == (hand.players[hand.dealer] != "gin-hunter") for hand in hands)


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("make", [Follows, lambda: load_player(PROGRAM)], ids=["object", "program"])
def test_each_table_of_an_environment_has_its_own_follower(make, episode):
    def rewards(opponent):
        envs = gymnasium.make_vec("gin_env:OklahomaGin-v0", 3, opponent=opponent, episode=episode)
        envs.reset(seed=0)
        learner = load_player("expert")
        return np.array([envs.step(learner.act(envs._episodes.simulator))[1] for _ in range(80)])

    followed = rewards(make())
    assert np.array_equal(followed, rewards(Plain())) and np.count_nonzero(followed) > 6


@pytest.mark.filterwarnings("error:.*forfeits hands")
def test_a_program_that_remembers_can_be_trained_against(tmp_path):
    with pytest.warns(UserWarning, match="training at 16 tables"):
        run = gin_agents.train(TINY, tables=64, opponents={PROGRAM: 1}, steps=768, out=tmp_path / "run")
    assert gin_agents.resume(run, steps=1024).steps == 1024


def test_it_follows_a_match_in_the_terminal_through_an_undo(cli, tmp_path, monkeypatch):
    path, expert, script = tmp_path / "match.jsonl", load_player("expert"), [None] * 5 + ["u", "u", "u"]

    def answer(prompt):
        if script and (typed := script.pop(0)):
            return typed
        game = Game.from_records(read_records(path)) if path.exists() else Game(seed=5)
        return "" if "Enter" in prompt else expert.move(game.position())

    monkeypatch.setattr(builtins, "input", answer)
    status, output, _ = cli("play", PROGRAM, "--seed", 5, "--record", path, "--settle")
    assert status == 0 and "forfeits" not in output and output.count("taken back") == 3
    assert "bonuses: you {}, opponent {}".format(*settle([hand.result for hand in read_records(path)])) in output


def test_the_same_seed_again_is_a_new_match():
    env = gymnasium.make("gin_env:OklahomaGin-v0", opponent=Follows(), seat="dealer")
    for _ in range(2):
        env.reset(seed=0)
    heard = [event["event"] for event in env.unwrapped._episodes._seating._places[0].player.inner.events]
    assert heard == ["match", "hand"] * 2
