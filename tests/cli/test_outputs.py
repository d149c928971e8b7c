"""Finished work is never lost, inputs are never overwritten, and input is never misread."""

import dataclasses
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
import warnings
from pathlib import Path

import pytest
from helpers import DATA, OKGIN, POSITION, case, posix_only

from gin_agents import Results, evaluate
from gin_agents.analysis import review
from gin_agents.analysis.review import ReviewPlan, review_record
from gin_agents.arena import tournament
from gin_agents.cli import main
from gin_env import Game, Position, deadwood, read_records, write_records
from gin_env.game.record import from_line
from gin_env.io.files import write_atomically

CASES = DATA / "cases"


def test_a_closed_pipe_loses_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    files = [f"--{option}={tmp_path / option}" for option in ("csv", "save", "report")]
    done = subprocess.run(
        [OKGIN, "evaluate", "greedy", "random", "--hands=10", *files], stdout=writer, stderr=subprocess.PIPE
    )
    assert not done.stderr and sorted(path.name for path in tmp_path.iterdir()) == ["csv", "report", "save"]


@pytest.mark.parametrize("failing", ["record", "save"])
@pytest.mark.only_on("linux")
def test_one_output_that_cannot_be_written_loses_no_other(cli, tmp_path, failing):
    files = {option: tmp_path / option for option in ("record", "save", "csv")} | {failing: "/dev/full"}
    status, output, errors = cli(
        "evaluate", "greedy", "random", "--hands=400", *(f"--{k}={v}" for k, v in files.items())
    )
    assert status == 1 and "cannot write /dev/full: No space" in errors and "Results with 95%" in output
    assert len(list(tmp_path.iterdir())) == 2 and (
        failing == "save" or Results.load(files["save"]).pairings[0].hands == 400
    )


@pytest.mark.parametrize(
    "spelling", ["bot.onnx", "./run/../bot.onnx", "hard.onnx", pytest.param("link.onnx", marks=posix_only)]
)
@pytest.mark.parametrize(
    "command", ["export bot.onnx --out", "evaluate level:2:bot.onnx greedy --csv", "evaluate bot.onnx --record"]
)
def test_an_output_that_names_an_input_is_refused(cli, tmp_path, monkeypatch, command, spelling):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "v1" / "bot.onnx", tmp_path)
    os.mkdir("run")
    if link := {"link.onnx": os.symlink, "hard.onnx": os.link}.get(spelling):
        link("bot.onnx", spelling)
    status, _, errors = cli(*command.split(), spelling)
    assert status == 2 and "is an input" in errors
    assert (tmp_path / "bot.onnx").read_bytes() == (DATA / "v1" / "bot.onnx").read_bytes()


def test_a_runs_own_files_a_players_script_and_a_reviewed_record_are_inputs_too(cli, tmp_path):
    run, record = (
        shutil.copytree(DATA / "v1" / "ppo", tmp_path / "run"),
        shutil.copy(DATA / "v1" / "record.jsonl", tmp_path),
    )
    (script := tmp_path / "bot.py").touch()
    for arguments in (
        ("evaluate", run, "--save", run / "best.safetensors"),
        ("evaluate", f"exec:python {script}", "--report", script),
        ("review", record, "--report", record),
    ):
        assert "is an input" in cli(*arguments)[2]


@posix_only
def test_links_are_written_through_and_pipes_into(tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "target")
    write_atomically(link, "old"), write_atomically(link, "new")
    assert link.is_symlink() and (tmp_path / "target").read_text() == "new"
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=write_atomically, args=(pipe, "through"), daemon=True).start()
    assert pipe.read_text() == "through" and pipe.is_fifo()


def test_whatever_record_we_write_we_read(tmp_path):
    evaluate(
        [type("♠" * 50_000, (), {"move": lambda self, position: "pass"})(), "greedy"], hands=4, record=tmp_path / "a"
    )
    with open(tmp_path / "a", "ab") as file:
        file.truncate(1 << 29)  # past the old limit, though the rest is never reached
    assert next(read_records(tmp_path / "a")).players[0].startswith("♠♠")


def test_a_review_of_ten_times_the_hands_takes_no_more_memory(tmp_path, monkeypatch):
    peaks = []
    monkeypatch.setattr(review, "HANDS_AT_ONCE", 32)
    monkeypatch.setattr("gin_agents.analysis.review_summary.MOST_HANDS_LISTED", 10)
    for hands in (8, 64, 640):  # the first loads what is loaded once
        evaluate(["greedy", "greedy"], hands=hands, rules="standard", record=tmp_path / "hands.jsonl")
        tracemalloc.start()
        assert (
            review_record(tmp_path / "hands.jsonl", "gin-hunter", ReviewPlan(), 10, 1, lambda share: None).hands
            == hands
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_review_follows_you_from_seat_to_seat_and_skips_a_hand_without_moves(cli, tmp_path):
    hands = [*read_records(CASES / "you-changes-seat.jsonl"), *Game(seed=0).records()]
    write_records(tmp_path / "a.jsonl", hands)
    listed = json.loads(cli("review", tmp_path / "a.jsonl", "--json", "--top", 99)[1])["strongest"]
    assert {(each["hand"], each["seat"], each["player"]) for each in listed} == {(1, 0, "you"), (2, 1, "you")}
    assert "in 2 hands" in cli("review", tmp_path / "a.jsonl")[1]


def test_in_a_file_a_number_is_no_card_and_no_move(cli):
    status, _, errors = cli("advise", CASES / "upcard-as-number.json")
    assert status == 2 and "7 in 'upcard' is a number" in errors
    for change in ({"hand": [0, *POSITION["hand"][1:]]}, {"moves": [106, *POSITION["moves"][1:]]}):
        assert Position.from_dict(POSITION | change) == Position.from_dict(POSITION)  # programs keep their indices
        with pytest.raises(ValueError, match="is a number"):
            Position.from_json(json.dumps(POSITION | change))
    with pytest.raises(ValueError, match="is a number"):
        from_line(json.dumps(json.loads((DATA / "v1" / "record.jsonl").read_text().splitlines()[0]) | {"upcard": 7}))


def test_too_much_piped_input_is_blamed_on_its_size(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b" " * 70_000 + json.dumps(POSITION).encode())))
    assert "the limit for a position is 65,536 bytes" in cli("advise", "-")[2]


@pytest.mark.parametrize("text", ["9cTcJc KD", "C9 CT CJ DK", "♣9 ♣10 ♣J ♦K", "9♣10♣J♣K♦", "c9c10cj, kd"])
def test_hands_as_people_write_them(text):
    assert deadwood(text) == 10


def test_a_snapshot_is_told_what_is_missing_and_smart_quotes_are_named():
    with pytest.raises(ValueError, match=r"""no 'moves'.*For example: "moves": \["pass","""):
        Position.from_dict(case("snapshot.json"))
    with pytest.raises(ValueError, match="smart quotes, such as “"):
        Position.from_json("{“dealer”: false}")


def test_a_position_over_the_limit_of_size_is_refused():
    with pytest.raises(ValueError, match="the limit for a position is 65,536"):
        Position.from_json(json.dumps(POSITION) + " " * 65_536)


@pytest.mark.parametrize("line_break", ["\n", "\u2028"])
def test_a_name_cannot_forge_a_line(cli, tmp_path, line_break):
    name = f"x{line_break}Hand 99: perfect play{line_break}"
    hands = [dataclasses.replace(hand, players=(name, name)) for hand in read_records(DATA / "v1" / "record.jsonl")]
    write_records(tmp_path / "a.jsonl", hands)
    output = cli("review", tmp_path / "a.jsonl", "--luck-adjusted")[1]
    assert "x?Hand 99" in output and not any(line.lstrip().startswith("Hand 99") for line in output.splitlines())


@pytest.mark.parametrize("bug", [ValueError("shapes differ"), EOFError()])
def test_a_bug_of_ours_keeps_its_traceback(bug, monkeypatch):
    def broken(*arguments, **options):
        raise bug

    monkeypatch.setattr(tournament, "play_batch", broken)
    monkeypatch.setattr(signal, "signal", lambda *arguments: None)
    with pytest.raises((ValueError, RuntimeError)) as raised, warnings.catch_warnings():
        main(["evaluate", "greedy", "--hands", "4"])
    assert bug in (raised.value, raised.value.__cause__)


@pytest.mark.parametrize("option", ["--record", "--save", "--csv", "--report"])
def test_no_output_replaces_work_that_cannot_be_made_again(cli, tmp_path, option):
    run = shutil.copytree(DATA / "v2" / "ppo", tmp_path / "run")
    match = shutil.copy(CASES / "you-changes-seat.jsonl", tmp_path)
    (resaved := tmp_path / "resaved.jsonl").write_text("\r\n" + Path(match).read_text(), "utf-16")
    answers = [shutil.copy(DATA / each / "answers.json", tmp_path / each) for each in ("v3", "v4")]
    for path in map(Path, (match, resaved, *answers, run / "best.safetensors", run / "metrics.csv")):
        before = path.read_bytes()
        status, _, errors = cli("evaluate", "greedy", "random", "--hands", 4, option, path)
        assert status == 2 and "would be overwritten" in errors and path.read_bytes() == before
    for _ in range(2):  # an older output may go
        assert cli("evaluate", "greedy", "random", "--hands", 4, option, tmp_path / "output")[0] == 0


def test_a_plug_in_and_what_it_imports_are_inputs_of_every_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("overwritten_plugin.py").write_text("def later():\n    import its_helper")
    Path("its_helper.py").write_text("SIZE = 1")
    for command in (f"review {DATA}/v1/record.jsonl --report", "grade greedy --answers", "evaluate greedy --save"):
        for file in ("overwritten_plugin.py", "its_helper.py"):
            assert "is an input" in cli(*command.split(), file, "--plugin", "overwritten_plugin.py")[2]


def test_an_output_that_the_user_did_not_name_replaces_only_our_own(cli, tmp_path, monkeypatch, module):
    monkeypatch.chdir(tmp_path)
    Path("bot.onnx").write_text("mine"), Path("results.csv").write_text("mine")
    assert "not an older export" in cli("export", "champion")[2]
    assert "not from a sweep" in cli("sweep", "sweep", "--out", ".")[2]
    ours = module.with_name("okgin.mjs").read_text()
    for text in ("// my own wrapper", ours + "// my own addition"):
        Path("okgin.mjs").write_text(text)
        assert "okgin.mjs is not as export wrote it" in cli("export", "champion", "--out", "bot.wasm")[2]
        assert Path("okgin.mjs").read_text() == text and not Path("bot.wasm").exists()
    for text in (ours, ours.partition("\n")[2]):  # the second is as earlier releases wrote it
        Path("okgin.mjs").write_text(text)
        assert cli("export", DATA / "v1" / "bot.onnx", "--out", "bot.wasm")[0] == 0


@pytest.mark.parametrize("moves_too", [False, True])
def test_two_terminals_on_one_match_lose_no_move(cli, tmp_path, monkeypatch, moves_too):
    def play(answer, *options):
        monkeypatch.setattr("builtins.input", answer)
        return cli("play", "--hints", "greedy", "--seed", 1, *options)

    def typing(*keys):
        keys = iter(keys)
        return lambda prompt: next(keys, "q")

    def after_the_other_terminal(prompt):
        if not others:
            play(typing("p", "s"), "--resume", match)
            others.append(match.read_text())
            monkeypatch.setattr("builtins.input", typing())
        return "t" if moves_too else "q"

    match, others = tmp_path / "match.jsonl", []
    play(typing(), "greedy", "--record", match)
    start = match.read_text()
    play(after_the_other_terminal, "--resume", match)
    assert match.read_text() == others[0] != start
    assert (tmp_path / "match-2.jsonl").exists() == moves_too
    if moves_too:
        assert next(read_records(tmp_path / "match-2.jsonl")).moves[-1] == "take"
