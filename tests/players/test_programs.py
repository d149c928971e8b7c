"""Players that run in a process of their own, and those that misbehave."""

import json
import os
import pickle
import subprocess
import sys
import time
import types

import numpy as np
import pytest
from bots import SLEEP, Plain
from helpers import BOTS, POSITION, ROOT, posix_only, program, wait_until
from processes import is_running

from gin_agents import PlayerError, evaluate, load_player
from gin_agents.players.external import programs
from gin_agents.players.external.process import Process, TimeUpError
from gin_env import Position
from gin_env.io import shell


@pytest.mark.parametrize(
    "name", [f"py:{BOTS}:Plain", f"py:{BOTS}:Chatty", "py:bots:Plain", program("plain"), program("untidy")]
)
@pytest.mark.windows_sample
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
        pytest.param("hangs", "time limit of 0.3 s", marks=pytest.mark.windows_sample),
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
    (pairing,) = evaluate([f"exec:{shell.join(SLEEP)}", "greedy"], hands=500, move_seconds=0.1).pairings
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
        pytest.param("exec:echo 'open", "cannot read the command", marks=posix_only),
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
@pytest.mark.windows_sample
def test_a_programs_children_end_with_it_even_in_a_session_of_their_own(tmp_path, killed):
    name = program("plain", tmp_path / "pids")
    code = f"import gin_agents, os; player = gin_agents.load_player({name!r}); player.move({POSITION})"
    subprocess.run([sys.executable, "-c", code + "; os.kill(os.getpid(), 9)" * killed], stdout=subprocess.DEVNULL)
    wait_until(lambda: not any(map(is_running, (tmp_path / "pids").read_text().split())), seconds=30)


def test_an_orphans_child_ends_even_without_the_variable_that_marks_it():
    unmarked = "{name: value for name, value in os.environ.items() if not name.startswith('OKGIN_PROGRAM')}"
    orphan = f"""import os, subprocess
child = subprocess.Popen({SLEEP}, env={unmarked}, start_new_session=True)
print(child.pid, flush=True)
child.wait()"""
    start = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {orphan!r}], stdout=sys.stdout); input()"
    process = Process([sys.executable, "-c", start])
    child = process.receive(time.monotonic() + 60)
    process.send(b"exit\n")
    wait_until(lambda: not process.is_running())
    process.end()
    wait_until(lambda: not is_running(child), seconds=10)


def test_a_program_that_never_reads_cannot_block_a_large_message():
    process = Process(SLEEP)
    process.send(b"x" * 10**6)
    with pytest.raises(TimeUpError):
        process.receive(time.monotonic() + 0.2)
    process.end()
    assert not process.is_running()


def test_a_script_is_found_by_its_bare_name_as_a_shell_finds_it(tmp_path, monkeypatch):
    command = shell.for_pasting(sys.executable, BOTS, "plain")
    script = tmp_path / ("my-bot.cmd" if os.name == "nt" else "my-bot")
    script.write_text(f"@{command}\n" if os.name == "nt" else f"#!/bin/sh\n{command}\n")
    script.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with load_player("exec:my-bot") as player:
        assert player.move(POSITION) in Position.from_dict(POSITION).legal_moves()
