"""Java bots written for the EAAI-2021 challenge, against a small interface of our own."""

import re
import subprocess

import gymnasium
import pytest
from helpers import ROOT, SUPPORT, needs

from gin_agents import evaluate, load_player
from gin_agents.players.external import programs
from gin_env import Simulator

pytestmark = [needs("javac"), pytest.mark.slow]


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """The bots in both package layouts, and the example."""
    folder, sources = tmp_path_factory.mktemp("java"), sorted((SUPPORT / "java").glob("*.java"))
    for source in sources:
        (folder / source.name).write_text(source.read_text().replace("package ginrummy;", ""))
    example = ROOT / "examples" / "eaai" / "OkginPlayer.java"
    subprocess.run(["javac", "-d", folder, *sources, *folder.glob("*.java"), example], check=True)
    return folder


def meet(name, opponent="greedy", **options):
    return evaluate([name, opponent], rules="standard", **options).pairings[0]


def test_a_java_copy_of_greedy_draws_level_with_it_in_one_process_for_each_table_of_a_pair(classes, monkeypatch):
    started, start = [], programs.Process
    monkeypatch.setattr(programs, "Process", lambda command: started.append(command) or start(command))
    pairing = meet(f"eaai:{classes}:ginrummy.Greedy", matches=120)
    assert pairing.faults == (0, 0) and pairing.match_win_rate.low < 0.5 < pairing.match_win_rate.high
    assert pairing.match_win_rate.margin < 0.08 and len(started) == 2


def test_a_bot_hears_the_calls_in_the_contracts_order(classes, monkeypatch, capfd):
    monkeypatch.setenv("BOT_LOG", "1")
    pairing = meet(f"eaai:{classes}:Greedy", hands=60)
    calls = re.findall(r"CALL (\d+) (\w+) \[([01](?=,))?(, null)?", capfd.readouterr().err)
    calls.sort(key=lambda call: call[0])  # by process, as the bot and its twin take turns
    heard = " ".join(name + seat + "?" * bool(hidden) for _, name, seat, hidden in calls) + " "
    own = "reportDraw0 getDiscard reportDiscard0 getFinalMelds "
    turn = rf"(?:(?:willDraw )?{own}|(?:willDraw )?reportDraw1\?? reportDiscard1 )"
    knock = "(?<=getFinalMelds )reportFinalMelds0 reportFinalMelds1 (?:reportLayoff1 )*"
    defence = "(?<=reportDiscard1 )reportFinalMelds1 getFinalMelds reportFinalMelds0 (?:reportLayoff0 )*"
    hand = rf"startGame0 {turn}+(?:{knock}|{defence})?reportFinalHand0 reportFinalHand1 reportScores[01]? "
    assert re.fullmatch(f"(?:{hand}){{60}}", heard) and pairing.faults == (0, 0)
    assert all(call in heard for call in ("reportLayoff0", "reportLayoff1", "reportDraw1?", "reportDraw1 "))


def test_a_crash_forfeits_only_its_own_hand(classes):
    pairing = meet(f"eaai:{classes}:Throws", "gin-hunter", hands=4)
    assert pairing.faults == (2, 0) and "IllegalStateException: oops" in pairing.first_faults[0].reason


def test_a_knock_with_invalid_melds_forfeits(classes):
    pairing = meet(f"eaai:{classes}:Bluffs", "random", hands=4)
    assert pairing.faults == (4, 0) and "invalid melds" in pairing.first_faults[0].reason


@pytest.mark.parametrize(
    ("name", "rules", "message"),
    [
        ("Nobody", "standard", "there is no class Nobody"),
        ("Stranger", "standard", "does not implement GinRummyPlayer"),
        ("NeedsFile", "standard", "FileNotFoundException: weights.txt"),
        ("Trivial", "oklahoma", "cannot know these rules"),
    ],
)
def test_what_cannot_be_played_gets_one_message(cli, classes, name, rules, message):
    status, output, errors = cli("evaluate", f"eaai:{classes}:{name}", "greedy", "--rules", rules)
    assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors


def test_an_environment_refuses_other_rules_when_it_is_made(classes):
    with load_player(f"eaai:{classes}:Trivial") as bot, pytest.raises(ValueError, match="cannot know these rules"):
        gymnasium.make("gin_env:OklahomaGin-v0", opponent=bot)


def test_a_missing_java_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="needs a Java development kit"):
        load_player("eaai:.:Bot")


def test_our_player_at_an_eaai_referee_scores_what_it_does_here(classes, monkeypatch):
    monkeypatch.setenv("OKGIN_PLAYER", "expert")
    seated, direct = (
        meet(name, matches=8, move_seconds=120).tally.to_dict() for name in (f"eaai:{classes}:OkginPlayer", "expert")
    )
    assert seated == direct


def test_a_bot_that_joins_in_the_middle_of_a_hand_catches_up(classes):
    simulator, greedy = Simulator(1, "standard", seed=0), load_player("gin-hunter")
    for _ in range(12):
        simulator.step(greedy.act(simulator))
    with load_player(f"eaai:{classes}:Trivial") as bot:  # it would discard a card that it no longer holds
        while not simulator.done[0]:
            simulator.step((greedy if simulator.to_move[0] else bot).act(simulator))
    assert len(simulator.records()[0].moves) > 20
