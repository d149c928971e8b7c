"""Players that read a description of the table, and answer in free text."""

import asyncio
import itertools
import json
import random
import re
import threading

import pytest
from helpers import POSITION, positions

import gin_agents
from gin_agents.analysis.priced_set import priced_positions
from gin_agents.players.external.replies import UnreadableReplyError, read_move
from gin_env import Position, Simulator, describe

DISCARDING = Position.from_dict(POSITION)
DRAWING = Position.from_dict(POSITION | {"moves": POSITION["moves"][:-1], "hand": POSITION["hand"][:-1]})
GIN = Position.from_dict({"rules": "standard", "hand": "AS 2S 3S 4S 7H 7D 7C JC QC KC 9D", "discard_pile": "9H 8D"})
WORDS = ("Ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "Ten", "Jack", "Queen", "King")
RANKS = dict(zip("A23456789TJQK", WORDS, strict=True))
SUITS = {"S": ("spades", "♠"), "H": ("Hearts", "♥"), "D": ("diamonds", "♦️"), "C": ("Clubs", "♣")}
PHRASES = {
    "stock": ["stock", "I'll draw from the stock.", "Draw from the deck", "**Stock**"],
    "take": ["take", "Take the discard.", "I pick up the upcard!", "`take`"],
    "pass": ["pass", "I pass.", "**Pass**"],
    "discard": ["discard {}.", "I'll throw the **{}**", "**Discard:** {}", "Discard `{}`"],
    "knock": ["knock {}", "I knock, discarding the {}.", "Knock with **{}**"],
}
FRAMES = [
    "{}",
    "I could pass, or discard 2C.\n\nMove: {}",
    "Option 1\r\nMove: discard 2C\r\nBut that is poor.\r\n**Final answer:** {}\r\nGood luck!",
    "The two is no use. Move: {}",
    "<think>Move: discard 2C</think>\n{}",
    "Move: discard 2C? No.</think>{}",
    "[THINK]Answer: pass[/THINK]{}",
    "### Answer\n{}\n",
    "Not a pass, so $\\boxed{\\text{{}}}$",
    "Not a pass. <answer>{}</answer>",
    'Not a pass.\n```json\n{"reasoning": "not discard 2C", "move": "{}"}\n```',
]


def in_prose(move, dice):
    verb, _, card = move.partition(" ")
    names = [""]
    if card:
        rank, (suit, sign) = card[0].replace("T", "10"), SUITS[card[1]]
        names = [card, rank + card[1], rank + sign, f"{RANKS[card[0]]} of {suit}", f"{rank} of {suit}"]
    return dice.choice(FRAMES).replace("{}", dice.choice(PHRASES[verb]).replace("{}", dice.choice(names)))


def test_a_mock_that_words_the_experts_moves_gets_exactly_its_grade():
    sample, dice = [each.position for each in priced_positions()], random.Random(0)
    moves = gin_agents.load_player("expert").moves(sample)
    replies = {describe(position): in_prose(move, dice) for position, move in zip(sample, moves, strict=True)}
    mock = gin_agents.text_player(lambda prompt: replies[prompt.rpartition("\n")[0]], retries=0)
    assert gin_agents.grade(mock).answers == gin_agents.grade("expert").answers and mock.replies == {"legal": 2000}


@pytest.mark.parametrize(
    ("position", "reply", "move"),
    [
        (DISCARDING, "Keeping 8D 9D. I could discard JC or QH.\nMove: discard qh", "discard QH"),
        (DISCARDING, "analysisWe could discard JC.assistantfinaldiscard QH", "discard QH"),
        (DISCARDING, "Move: QH", "discard QH"),
        (DRAWING, "take the nine of clubs", "take"),
        (DRAWING, "Decision: take or stock?\nMove: deck", "stock"),
        (GIN, "Discarding 9D leaves nothing.\nMove: Gin", "knock 9D"),
        (GIN, "Move: knock", None),  # with the nine, or with a card from the run
        (GIN, "Move: 9D", None),
        (GIN, "Move: gin AS", None),
        (GIN, '{"discard": "9D", "knock": false}', None),
        (GIN, '{"move": "discard 9D", "knock": true}', None),
        (GIN, "Move: discard 9D\nKnock: yes", None),
        (GIN, "Move: discard 9D, gin is near", None),
        (GIN, "- Knock: yes\nMove: discard 9D", None),
        (DRAWING, '{"move": "stock", "rejected": {"move": "take"}}', None),
        (DRAWING, "Move: take\nActually, Move: stock", None),
        (DRAWING, "Move: take\nFinal decision: stock", None),
        (DRAWING, "Move: take\n- Move: stock", "stock"),
        (DRAWING, '{"take": false}', None),
        (DRAWING, "take the eight of clubs", None),
        (DRAWING, "draw", None),
        (DRAWING, "The opponent's last move: take", None),
        (DRAWING, "Move: stock\nMove: the nine", None),
        (DRAWING, "<think>\nMove: take", None),
        (DISCARDING, "I won't discard the JC. Discard QH instead.", None),
        (DISCARDING, "discard JC or QH", None),
        (DISCARDING, "Keep the QH.", None),
        (DRAWING, "", None),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_reply_with_two_moves_or_none_is_never_guessed_at(position, reply, move):
    if move:
        assert read_move(reply, position) == move
    else:
        with pytest.raises(UnreadableReplyError):
            read_move(reply, position)


def test_a_description_has_the_rules_and_every_legal_move_and_no_hidden_card():
    for position in positions(200, "club"):
        text = describe(position)
        seen = {*position.hand, position.upcard, *(move[-2:] for move in position.moves)}
        assert set(re.findall(r"\b[A2-9TJQK][SHDC]\b", text)) <= seen and "The first to 150" in text
        assert text.endswith(", ".join(position.legal_moves()))
    tables = Simulator(4, {"base": "standard", "opening": "eleven"}, seed=0)
    tables.step(tables.action_masks().argmax(1))
    before = list(map(describe, tables.positions()))
    tables.redeal(1)
    assert list(map(describe, tables.positions())) == before


def test_it_asks_again_with_the_reason_and_logs_and_counts_each_kind_of_reply(tmp_path):
    replies = iter(["hmm", "discard KS", RuntimeError("busy"), "discard QH"])

    def ask(prompt):
        if isinstance(reply := next(replies), Exception):
            raise reply
        return reply

    player = gin_agents.text_player(ask, retries=2, log=tmp_path / "log.jsonl")
    assert player.move(POSITION) == "discard QH"
    assert player.replies == {"unreadable": 1, "illegal": 1, "failed": 1, "legal": 1}
    prompts = [json.loads(line)["prompt"] for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert "no line that starts with" in prompts[1] and "KS is not in the hand" in prompts[2]


def first_legal(prompt):
    return "Move: " + re.search(r"Legal moves: ([^,\n]+)", prompt)[1]


def test_requests_are_in_flight_together_and_one_that_is_never_answered_costs_nothing():
    together, lost = threading.Barrier(4, timeout=60), describe(priced_positions()[5].position)

    def ask(prompt):
        together.wait()
        return None if prompt.startswith(lost) else first_legal(prompt)

    graded = gin_agents.grade(gin_agents.text_player(ask, in_flight=4, patience=0), 12)
    whole = gin_agents.grade(gin_agents.text_player(first_legal), 12)
    assert (graded.positions, graded.unanswered, graded.failures) == (11, 1, [])
    assert graded.answers == {row: answer for row, answer in whole.answers.items() if row != 5}


def test_a_rate_limit_is_waited_out_and_leaves_the_grade_as_it_was():
    calls = itertools.count()

    def limited(prompt):
        if 8 <= next(calls) < 24:
            raise RuntimeError("429")
        return first_legal(prompt)

    with pytest.warns(UserWarning, match="will wait and try again: .*429"):
        graded = gin_agents.grade(gin_agents.text_player(limited, retries=0), 40)
    assert graded.answers == gin_agents.grade(gin_agents.text_player(first_legal), 40).answers
    assert graded.replies == {"legal": 40, "failed": 16}


def failing_after(answers):
    calls = itertools.count()

    def ask(prompt):
        if next(calls) >= answers:
            raise ConnectionError("down")
        return first_legal(prompt)

    return gin_agents.text_player(ask, name="model", patience=0, in_flight=1)


def test_a_grade_that_lacks_many_answers_is_refused_and_the_others_are_kept(tmp_path):
    with pytest.raises(gin_agents.PlayerError, match=r"unanswered, so it cannot be graded.*ConnectionError: down"):
        gin_agents.grade(failing_after(30), 100, answers=tmp_path / "answers.json")
    assert gin_agents.grade(failing_after(70), 100, answers=tmp_path / "answers.json").positions == 100


def test_a_failed_service_stops_a_tournament_and_forfeits_nothing():
    with pytest.raises(gin_agents.PlayerError, match="service did not answer") as raised:
        gin_agents.evaluate([failing_after(900), "greedy"], hands=400)
    (pairing,) = raised.value.results.pairings
    assert raised.value.results.interrupted and 0 < pairing.hands < 400 and pairing.faults == (0, 0)


def test_a_failed_service_behind_a_py_player_is_no_bad_play(cli, tmp_path):
    (tmp_path / "model.py").write_text("import gin_agents\ndef make(): return gin_agents.text_player(int, patience=0)")
    status, output, errors = cli("grade", f"py:{tmp_path}/model.py:make", "--positions", 20)
    assert (status, output) == (1, "") and "cannot be graded" in errors


def test_an_async_function_runs_on_one_loop_even_inside_another():
    loops = set()

    async def ask(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return first_legal(prompt)

    async def notebook():
        return gin_agents.grade(gin_agents.text_player(ask), 20)

    assert asyncio.run(notebook()).replies == {"legal": 20} and len(loops) == 1


def test_a_request_that_timed_out_keeps_its_place_in_flight():
    started, release = [], threading.Event()

    def hangs(prompt):
        started.append(prompt)
        release.wait(60)

    with pytest.raises(gin_agents.PlayerError, match="time limit"):
        gin_agents.grade(gin_agents.text_player(hangs, in_flight=1, seconds=0.02, patience=0.2), 100)
    release.set()
    assert len(started) <= 1


def test_workers_are_refused_as_they_would_multiply_the_limit():
    with pytest.raises(ValueError, match="raise its in_flight instead"):
        gin_agents.grade(gin_agents.text_player(first_legal), 20, workers=2)


def test_a_sloppy_text_player_forfeits_nothing_in_the_arena():
    dice = random.Random(0)

    def ask(prompt):
        return "Hmm." if dice.random() < 0.15 else re.search(r"Legal moves: ([^,\n]+)", prompt)[1]

    results = gin_agents.evaluate([gin_agents.text_player(ask, retries=6), "greedy"], hands=20)
    assert results.pairings[0].faults == (0, 0)
