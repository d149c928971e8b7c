"""Players that read a description of the table, and answer in free text."""

import json
import random
import re
import threading
import time

import pytest
from helpers import POSITION, positions

import gin_agents
from gin_agents.analysis.grading import priced_positions
from gin_agents.players.external.replies import UnreadableReplyError, read_move
from gin_env import Position, Simulator, describe

DISCARDING = Position.from_dict(POSITION)
DRAWING = Position.from_dict(POSITION | {"moves": POSITION["moves"][:-1], "hand": POSITION["hand"][:-1]})
WORDS = ("Ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "Ten", "Jack", "Queen", "King")
RANKS = dict(zip("A23456789TJQK", WORDS, strict=True))
SUITS = {"S": ("spades", "♠"), "H": ("Hearts", "♥"), "D": ("diamonds", "♦️"), "C": ("Clubs", "♣")}
PHRASES = {
    "stock": ["stock", "I'll draw from the stock.", "Draw from the deck", "**Stock**", '{"move": "stock"}'],
    "take": ["take", "Take the discard.", "I pick up the upcard!", "`take`", "I'll take it, since it helps."],
    "pass": ["pass", "I pass.", "**Pass**", "I will decline the upcard."],
    "discard": ["discard {}.", "{}", "I'd throw the {}, as it is useless.", "**Discard:** {}", "- Discard `{}`"],
    "knock": ["knock {}", "I knock, discarding the {}.", "Discard the {} and knock!", "Knock with **{}**"],
}
FRAMES = [
    "{}",
    "Let me think about my melds.\n\nMove: {}",
    "<think>maybe take, or discard 2C</think>\n{}",
    "### Answer\n{}\n",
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
        (DISCARDING, "I won't discard the JC. Discard QH instead.", "discard QH"),
        (DISCARDING, "Keeping 8D 9D. I could discard JC or QH.\nMove: discard qh", "discard QH"),
        (DRAWING, "I don't want to take the 9C, so I draw from the stock.", "stock"),
        (DRAWING, "take the nine of clubs", "take"),
        (DISCARDING, "I knock with 2 deadwood, discarding QH.", "knock QH"),
        (DISCARDING, "I choose to knock and will discard the QH.", "knock QH"),
        (DISCARDING, "Let's knock! I discard QH", "knock QH"),
        (DISCARDING, "I'm knocking. Discard: QH", "knock QH"),
        (DISCARDING, "One possible move is discard JC, but it is risky.\nMove: discard QH", "discard QH"),
        (DRAWING, "My decision is whether to take the 9C or draw from the stock.\nMove: deck", "stock"),
        (DRAWING, "Move: the stock pile", "stock"),
        (DRAWING, '{"action": "draw", "source": "discard"}', "take"),
        (DRAWING, "Taking the 9C would not help, so I wait.", None),
        (DISCARDING, "Discarding JC would be a mistake. The queen of hearts has to go.", None),
        (DISCARDING, "I need the 8D.", None),
        (DISCARDING, "discard JC or QH", None),
        (DISCARDING, "Discard QH. No, discard JC.", None),
        (DISCARDING, "Keep the QH.", None),
        (DISCARDING, "As you wish.", None),
        (DRAWING, "stock or take", None),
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

    player = gin_agents.text_player(ask, retries=3, log=tmp_path / "log.jsonl")
    assert player.move(POSITION) == "discard QH"
    assert player.replies == {"unreadable": 1, "illegal": 1, "failed": 1, "legal": 1}
    prompts = [json.loads(line)["prompt"] for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert "names no move" in prompts[1] and "KS is not in the hand" in prompts[2]


def test_requests_are_in_flight_together_and_one_that_hangs_loses_no_other():
    together, stuck = threading.Barrier(4, timeout=30), describe(priced_positions()[5].position)

    def ask(prompt):
        together.wait()
        time.sleep(60 * prompt.startswith(stuck))
        return prompt.rpartition("Legal moves: ")[2].split(",")[0]

    graded = gin_agents.grade(gin_agents.text_player(ask, in_flight=4, retries=0, seconds=2), 12)
    assert graded.positions == 12 and ["time limit" in each for each in graded.failures] == [True]


def test_a_sloppy_text_player_forfeits_nothing_in_the_arena():
    dice = random.Random(0)

    def ask(prompt):
        return "Hmm." if dice.random() < 0.15 else re.search(r"Legal moves: ([^,\n]+)", prompt)[1]

    results = gin_agents.evaluate([gin_agents.text_player(ask, retries=6), "greedy"], hands=20)
    assert results.pairings[0].faults == (0, 0)
