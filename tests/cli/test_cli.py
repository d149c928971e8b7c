import builtins
import json
import re
import subprocess
import sys
from importlib import metadata

import pytest
from helpers import DATA, OKGIN, POSITION, ROOT, needs, with_variables

import gin_agents
import gin_env
from gin_agents import advise, evaluate, load_player, review
from gin_env import Game, read_records

RECORD = DATA / "v1" / "record.jsonl"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate gready", "did you mean 'greedy'"),
        ("evaluate greedy random --hands 0", "hands must be"),
        ("evaluate greedy random --hands 2 --matches 2", "not both"),
        ("evaluate greedy random --hands lots", "--hands"),
        ("evaluate greedy random --rules texas", "texas"),
        ("evaluate greedy random --workers 0", "workers must be"),
        ("evaluate greedy random --report .", "it is a folder"),
        ("evaluate greedy random --csv a --save a", "a file of their own"),
        ("train --config missing.toml", "missing.toml"),
        ("train --minutes 0", "minutes should be greater than 0"),
        ("train --set ppo.entrophy=1", "did you mean 'ppo.entropy'"),
        ("train --resume nowhere", "not a run folder"),
        ("export greedy", "no network"),
        ("export champion --out bot.txt", "must end in .onnx, .zip, .tgz, .wasm or .html"),
        ("advise missing.json", "missing.json"),
        (f"advise {RECORD}", "not valid JSON"),
        (f"review {ROOT / 'README.md'}", "line 1"),
        ("sweep missing.toml", "missing.toml"),
    ],
)
def test_a_mistake_gets_one_message_and_status_2(cli, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, output, errors = cli(*arguments.split())
    assert (status, output) == (2, "") and message in errors and "Traceback" not in errors
    assert not any(tmp_path.iterdir())


def test_the_scripts_are_the_commands():
    for name in ("train", "evaluate"):
        done = subprocess.run([sys.executable, ROOT / f"{name}.py", "--help"], capture_output=True, text=True)
        assert done.returncode == 0 and f"okgin {name}" in done.stdout


def test_a_round_robin_prints_its_tables_and_writes_its_files(cli, tmp_path):
    files = [f"--{option}={tmp_path / option}" for option in ("report", "csv", "save", "record")]
    status, output, _ = cli(
        "evaluate", "greedy", "expert", "random", "--matches", 10, "--rules", '{"gin_bonus": 20}', *files
    )
    assert status == 0 and all(
        title in output for title in ("Cross table", "Ratings", "Style", "by knock limit", "gin_bonus 20")
    )
    assert len([path for path in tmp_path.iterdir() if path.stat().st_size]) == 4


@pytest.mark.parametrize("player", ["champion", "greedy"])
def test_advise_ranks_every_legal_move(cli, tmp_path, player):
    (tmp_path / "clean.json").write_text(json.dumps(POSITION))
    typed = POSITION | {
        "hand": "as 2s 3s 5♥ 5d 5c 8d 9d jc q♥ 4c",
        "moves": [move.title() for move in POSITION["moves"]],
    }
    (tmp_path / "typed.json").write_bytes(
        json.dumps(typed, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    )
    clean, untidy = (
        json.loads(cli("advise", tmp_path / name, "--player", player, "--json")[1])
        for name in ("clean.json", "typed.json")
    )
    preferences = [option["preference"] for option in clean["options"]]
    assert clean == untidy and clean["move"] == clean["options"][0]["move"] == load_player(player, seed=0).move(
        POSITION
    )
    assert (
        len(preferences) == 11
        and sum(preferences) == pytest.approx(1)
        and preferences == sorted(preferences, reverse=True)
    )
    assert re.search(
        r"discard QH +\[5S 5H 5D\]|discard QH .*\[AS 2S 3S\].* 31 ",
        cli("advise", tmp_path / "clean.json", "--player", player)[1],
    )


def test_review_finds_a_random_players_blunders_and_none_of_the_bots_own(cli, tmp_path):
    evaluate(["champion", "random"], hands=4, record=tmp_path / "hands.jsonl")
    champion = load_player("champion")
    decisions, found = review(champion, read_records(tmp_path / "hands.jsonl"))
    assert decisions > len(found) > 5 and {each.player for each in found} == {"random"}
    assert found[0].gap > found[-1].gap and found[0].suggested == advise(champion, found[0].position).move
    assert cli("review", tmp_path / "hands.jsonl", "--top", 3)[1].count("champion prefers") == 3
    assert json.loads(cli("review", tmp_path / "hands.jsonl", "--json")[1])["disagreements"] == len(found)


@pytest.mark.parametrize("ending", [None, KeyboardInterrupt, EOFError])
def test_a_match_in_the_terminal_with_typos_is_played_and_saved(cli, tmp_path, monkeypatch, ending):
    path, expert, typos = (
        tmp_path / "match.jsonl",
        load_player("expert"),
        ["zz", "discard", "k 1x", "", "h", "figures", "pile", "knock as 2s"],
    )

    def answer(prompt):
        hands = list(read_records(path)) if path.exists() else Game(seed=5).records()
        if ending and len(hands) == 2 and len(hands[1].moves) > 4:
            raise ending
        if typos or "Enter" in prompt:
            return typos.pop() if typos else ""
        game = hands[-1].start()
        for move in hands[-1].moves:
            game.play(move)
        return expert.move(game.position()).replace("discard ", "").replace("knock", "k").replace("T", "10").lower()

    monkeypatch.setattr(builtins, "input", answer)
    status, output, errors = cli("play", "greedy", "--seed", 5, "--record", path)
    hands = list(read_records(path))
    assert (
        (status, re.sub("Compiling.*\n", "", errors)) == (0, "")
        and "Recommended: " in output
        and "'zz' is not a card" in output
        and "End of hand 1" in output
    )
    assert max(len(line) for line in output.splitlines()[:-1]) <= 80
    assert (len(hands), hands[-1].result) == (2, None) if ending else re.search("You win|Your opponent wins", output)
    assert cli("play", "--record", path)[0] == 2 and list(read_records(path)) == hands


needs_node = needs("node")


@pytest.mark.parametrize(
    "name",
    [
        "py:examples/my_bots.py:Cautious",
        "py:examples/my_bots.py:Wary",
        pytest.param("exec:node examples/bot.js", marks=needs_node),
        pytest.param("stateful:node examples/stateful.js", marks=needs_node),
    ],
)
def test_example_players_beat_random_without_a_fault(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    (pairing,) = evaluate([name, "random"], hands=30, rules="club").pairings
    assert pairing.faults == (0, 0) and pairing.points_per_hand.low > 0


@needs_node
def test_the_node_client_plays_a_hand():
    done = subprocess.run(
        ["node", ROOT / "examples" / "client.js"], capture_output=True, text=True, env=with_variables(OKGIN=OKGIN)
    )
    assert done.returncode == 0 and re.search(r"knocks|drawn", done.stdout.splitlines()[-1])


@pytest.mark.slow
def test_the_sb3_example_makes_a_player(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "examples" / "train_sb3.py", "100"], cwd=tmp_path, check=True, capture_output=True
    )
    assert load_player(f"sb3:{tmp_path / 'model.zip'}").move(POSITION).startswith("discard")


def test_a_stopped_match_is_resumed_where_it_stood(cli, tmp_path, monkeypatch):
    def stop_after(moves):
        def answer(prompt):
            game = Game.from_records(read_records(path)) if path.exists() else Game(seed=5)
            if sum(len(hand.moves) for hand in game.records()) >= moves:
                raise EOFError
            return "" if "Enter" in prompt else load_player("expert").move(game.position())

        monkeypatch.setattr(builtins, "input", answer)

    path = tmp_path / "match.jsonl"
    stop_after(45)
    cli("play", "level:2", "--seed", 5, "--record", path)
    first = list(read_records(path))
    stop_after(55)
    assert cli("play", "--resume", path)[0] == 0
    then = list(read_records(path))
    assert then[: len(first) - 1] == first[:-1] != [] and then[-1].players == ("you", "level:2")
    assert then[len(first) - 1].moves[: len(first[-1].moves)] == first[-1].moves and then != first
    path.write_text(path.read_text().replace("level:2", f"exec:touch {(tmp_path / 'ran').as_posix()}"))
    assert "name your opponent again" in cli("play", "--resume", path)[2] and not (tmp_path / "ran").exists()


def test_the_version_is_the_installed_one(cli):
    assert (
        cli("--version")[1].strip() == gin_env.__version__ == gin_agents.__version__ == metadata.version("oklahoma-gin")
    )
