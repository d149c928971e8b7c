import copy
import json
import pickle
import random

import numpy as np
import pytest
from helpers import DATA, POSITION, positions
from tricky_tables import IMPOSSIBLE

from gin_env import Position, Rules, deadwood, get_encoding
from gin_env.game.record import from_line
from gin_env.io.errors import InputError
from gin_env.positions.position import to_views


def test_the_documented_position():
    position = Position.from_dict(POSITION)
    assert (position.phase, position.knock_limit, position.stock_left) == ("discard", 7, 29)
    assert (position.opponent_cards, position.discard_pile, position.top_discard) == (("KD",), ("7H", "9C"), "9C")
    assert sorted(position.legal_moves()) == sorted(f"discard {card}" for card in POSITION["hand"])
    assert position["upcard"] == "7H"
    assert pickle.loads(pickle.dumps(position)) == position


@pytest.mark.parametrize("rules", ["club", Rules(gin_bonus=20, next_dealer="loser")])
def test_a_position_through_json_gives_the_same_observations(rules):
    live = positions(300, rules) + positions(300, rules, player="random")
    read = [Position.from_dict(json.loads(json.dumps(position.to_dict()))) for position in live]
    assert [each.legal_moves() for each in read] == [each.legal_moves() for each in live]
    for encoding in map(get_encoding, ("planes", "lookahead", "insight", "glimpse", "foresight")):
        assert np.array_equal(encoding.encode(to_views(read)), encoding.encode(to_views(live)))


def test_cards_and_positions_as_people_type_them():
    assert deadwood("10d, t♥;  T♠\ufe0f\nas") == deadwood(["TD", "TH", "TS", "AS"]) == 1
    typed = {
        " Upcard": "7♥ ",
        "DEALER": False,
        "score": [0.0, 0],
        "moves": ["Pass", " pass", "STOCK", "Discard  kd", "take", "discard 9♣", "stock"],
        "hand": "as,2s;3s 5h 5d 5c 8d 9d jc qh 4c",
        "rules": " Oklahoma ",
    }
    assert Position.from_dict(typed) == Position.from_dict(POSITION)


@pytest.mark.parametrize(("change", "message"), IMPOSSIBLE)
def test_an_impossible_position_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        Position.from_dict(POSITION | change)


def test_an_opponent_cannot_keep_more_than_ten_taken_cards():
    mine, theirs = [rank + "H" for rank in "A2346789TJK"], [rank + "C" for rank in "A236789TQK"] + ["2D"]
    moves = ["pass", "pass"]
    for gift, discard in zip(mine, theirs, strict=True):
        moves += ["stock", f"discard {gift}", "take", f"discard {discard}"]
    with pytest.raises(ValueError, match="move 46, 'discard 2D', is impossible"):
        Position.from_dict(POSITION | {"upcard": "KS", "moves": [*moves, "stock"]})


ODDITIES = [
    None,
    True,
    -1,
    52,
    1e400,
    10**30,
    0.5,
    "",
    "AS",
    "10",
    "knock",
    "discard KD",
    "\ud800",
    "\0",
    [],
    {},
    [[]],
    [None, 1],
]


def mutated(value, dice):
    if isinstance(value, dict | list) and value and dice.random() < 0.85:
        value = copy.copy(value)
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if dice.random() < 0.15:
            del value[key]
        else:
            value[key] = mutated(value[key], dice)
        return value
    if isinstance(value, str) and value and dice.random() < 0.5:
        at = dice.randrange(len(value))
        return value[:at] + dice.choice(["", " ", "2", "S", "♥", "10", "İ"]) + value[at + 1 :]
    return dice.choice(ODDITIES)


def test_fuzzed_cards_positions_and_records_are_read_or_refused_clearly():
    dice, record = random.Random(0), json.loads((DATA / "v1" / "record.jsonl").read_text().splitlines()[0])
    house_rules = {"rules": {"knock_limit": 5, "spades_double": True, "next_dealer": "loser"}}
    for parse, sample in (
        (deadwood, POSITION["hand"]),
        (deadwood, " ".join(POSITION["hand"])),
        (Position.from_dict, POSITION | house_rules),
        (lambda data: from_line(json.dumps(data)), record),
        (from_line, json.dumps(record)),
    ):
        refusals = []
        for _ in range(1500):
            broken = mutated(sample, dice)
            if parse is from_line and not isinstance(broken, str):
                continue
            try:
                parse(broken)
            except ValueError as error:
                refusals.append(error)
        assert len(refusals) > 300
        assert all(type(error) is InputError and 10 < len(str(error)) < 300 for error in refusals)
