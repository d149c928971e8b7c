import json
import os
import pickle
import shlex
import subprocess
import sys
import types
from collections import Counter

import numpy as np
import pytest
import reference
from bots import Plain
from helpers import BOTS, POSITION, ROOT, is_running, positions, wait_until

from gin_agents import PlayerError, evaluate, load_player
from gin_agents.players.external import programs
from gin_env import deadwood


def program(*arguments):
    return "exec:" + shlex.join([sys.executable, str(BOTS), *map(str, arguments)])


@pytest.mark.parametrize("name", ["random", "greedy", "gin-hunter", "expert", "champion"])
def test_built_in_players_move_legally_alone_or_in_batches(name):
    sample = positions(200, "club") + positions(200, player="random")
    moves = load_player(name, seed=1).moves(sample)
    assert all(move in position.legal_moves() for move, position in zip(moves, sample, strict=True))
    one_by_one = load_player(name.upper(), seed=1)
    assert [one_by_one.move(position.to_dict()) for position in sample] == moves
    assert one_by_one.moves([]) == []


@pytest.mark.parametrize("name", ["greedy", "gin-hunter"])
def test_the_simple_players_follow_their_description(name):
    sample = positions(600, "standard")
    for position, move in zip(sample, load_player(name).moves(sample), strict=True):
        hand, top = set(position.hand), position.top_discard
        if position.phase == "discard":
            least = min(deadwood(hand - {legal[-2:]}) for legal in position.legal_moves())
            assert deadwood(hand - {move[-2:]}) == least
            assert move.startswith("knock") == (least <= (10 if name == "greedy" else 0))
        elif position.phase != "forced draw":
            melds = (meld for chosen, _ in reference.arrangements(frozenset(hand | {top})) for meld in chosen)
            assert (move == "take") == any(top in meld for meld in melds)


def test_ties_and_random_moves_are_spread_evenly():
    for name, choices in (("greedy", 2), ("random", 11)):
        counts = Counter(load_player(name, seed=0).moves([POSITION] * 2200))
        assert len(counts) == choices and min(counts.values()) > 0.8 * 2200 / choices


def test_gin_hunter_calibrates_against_the_published_figure():
    (pairing,) = evaluate(["gin-hunter", "greedy"], matches=10_000, rules="standard").pairings
    # The true rate is just inside the range's upper end, so it is the interval that must meet the range.
    assert 0.62 <= pairing.match_win_rate.low <= 0.68


@pytest.mark.parametrize("rules", ["oklahoma", "club", "standard"])
@pytest.mark.slow
def test_the_ladder_of_strength(rules):
    for stronger, weaker, least in (
        ("expert", "greedy", 0.7),
        ("expert", "gin-hunter", 0.6),
        ("champion", "expert", 0.61),
    ):
        (pairing,) = evaluate([stronger, weaker], matches=1500, rules=rules, seed=11).pairings
        assert pairing.match_win_rate.low > least, (stronger, weaker)


@pytest.mark.parametrize(
    "name", [f"py:{BOTS}:Plain", f"py:{BOTS}:Chatty", "py:bots:Plain", program("plain"), program("untidy")]
)
def test_outside_players_score_what_they_would_in_this_process(name, monkeypatch):
    monkeypatch.chdir(BOTS.parent)
    outside, inside = (evaluate([player, "greedy"], hands=12).pairings[0] for player in (name, Plain()))
    assert outside.faults == (0, 0) and outside.points_per_hand == inside.points_per_hand


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ("crashes", "exit status 3"),
        ("orphans", "exit status 4"),
        ("twice", "answered twice"),
        ("hangs", "time limit of 0.3 s"),
        ("rubbish", "printed 'hello'"),
        ("floods", "a line of over"),
        ("illegal", "illegal move 'knock AS'"),
    ],
)
def test_a_faulty_program_forfeits_the_hand_and_leaves_no_process(how, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "START_SECONDS", 3.0)
    results = evaluate([program(how, tmp_path / "pids"), "greedy"], hands=4, move_seconds=0.3)
    (pairing,) = results.pairings
    assert (pairing.hands, pairing.faults) == (4, (2, 0))  # it misbehaves only as the dealer
    assert reason in pairing.first_faults[0].reason and pairing.first_faults[0].position["dealer"]
    assert json.loads(json.dumps(results.to_dict()))["pairings"][0]["faults"] == [2, 0]
    wait_until(lambda: not any(map(is_running, (tmp_path / "pids").read_text().split())), seconds=10)


@pytest.mark.parametrize(
    ("name", "reason"), [("Raises", "KeyError: 'oops'"), ("Cheats", "illegal move"), ("Hangs", "time limit")]
)
def test_a_faulty_python_player_forfeits(name, reason):
    (pairing,) = evaluate(
        [f"py:{BOTS}:{name}", "greedy"], hands=4 if name == "Hangs" else 40, move_seconds=0.5
    ).pairings
    assert pairing.faults[0] > 0 and reason in pairing.first_faults[0].reason


def test_a_program_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(programs, "START_SECONDS", 0.1)
    monkeypatch.setattr(programs, "_SILENT_STARTS", 2)
    (pairing,) = evaluate(["exec:sleep 600", "greedy"], hands=500, move_seconds=0.1).pairings
    assert pairing.faults[0] >= 495  # but for the hands that greedy ends at once


@pytest.mark.parametrize("name", ["champion", f"py:{BOTS}:Plain"])
def test_a_player_can_be_copied_to_another_process(name):
    with load_player(name) as player, pickle.loads(pickle.dumps(player)) as copy:
        assert copy.move(POSITION) == player.move(POSITION)


def test_outside_the_arena_a_fault_raises():
    with load_player(f"py:{BOTS}:Cheats") as player, pytest.raises(PlayerError, match="knock AS"):
        player.move(POSITION)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gready", "did you mean 'greedy'"),
        ("runs/missing", "no such player file or run folder"),
        ("", "unknown player"),
        (os.fspath(ROOT / "docs"), "not a run folder"),
        ("exec:", "needs a command"),
        ("exec:no-such-program", "not an executable program"),
        ("exec:echo 'open", "cannot read the command"),
        ("py:bots.py", "write py:FILE.py:CLASS"),
        ("py:missing.py:Bot", "there is no file missing.py"),
        (f"py:{BOTS}:Nobody", "no attribute 'Nobody'"),
        ("sb3:missing.zip", "no such stable-baselines3 model"),
    ],
)
def test_a_bad_name_is_explained(name, message):
    with pytest.raises(ValueError, match=message):
        load_player(name)


@pytest.mark.parametrize(
    "answer", [np.array([104]), np.array([1, 2]), np.array(["stock"]), None, 1.5, ["stock"], b"stock"], ids=repr
)
def test_any_bad_answer_is_a_forfeit(answer):
    (pairing,) = evaluate([types.SimpleNamespace(move=lambda position: answer), "gin-hunter"], hands=4).pairings
    assert pairing.faults == (4, 0) and "is not a move" in pairing.first_faults[0].reason


@pytest.mark.parametrize("killed", [False, True])
def test_a_programs_children_end_with_it_even_in_a_session_of_their_own(tmp_path, killed):
    name = "exec:" + shlex.join(
        ["sh", "-c", f"setsid sleep 600 & echo $! > {tmp_path}/pid; exec {program('plain')[5:]}"]
    )
    code = f"import gin_agents, os; player = gin_agents.load_player({name!r}); player.move({POSITION})"
    subprocess.run([sys.executable, "-c", code + "; os.kill(os.getpid(), 9)" * killed], stdout=subprocess.DEVNULL)
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())), seconds=10)
