"""Snapshots of the table, and the seat that remembers them."""

import json
import random

import numpy as np
import pytest
from helpers import HOUSE_RULES, POSITION, okgin, positions, snapshot_of

import gin_agents
from gin_env import CARDS, Game, Position, Seat, Simulator, get_encoding

SNAPSHOT = {"rules": "standard", "hand": "AS 2S 3S 5H 5D 5C 8D 9D JC QH 4C", "discard_pile": ["7H", "KD"]}
TEN = "AS 2S 3S 5H 5D 5C 8D 9D JC QH"
ALL_RULES = ["oklahoma", "club", "standard", *HOUSE_RULES.values()]
# (change, JavaScript's code, part of the message in both)
REFUSED = [
    ({"discard_pile": ["7H", "AS"]}, "duplicate-card", "AS is in the hand and in the discard pile"),
    ({"discard_pile": ["7H", "7H"]}, "duplicate-card", "duplicate card 7H in 'discard_pile'"),
    ({"opponent_cards": ["KD"]}, "duplicate-card", "KD is in 'opponent_cards' and in the discard pile"),
    ({"opponent_cards": ["QH"]}, "duplicate-card", "QH is in the hand"),
    ({"hand": "AS 2S"}, "wrong-count", "'hand' must have 10 cards to draw or 11 to discard, not 2"),
    ({"hand": None}, "missing-key", "the snapshot has no 'hand'"),
    ({"phase": "draw"}, "wrong-count", "'phase' is 'draw', but the hand has 11 cards"),
    ({"phase": "offer", "hand": TEN}, "impossible-position", "'phase' is for the start of a hand"),
    ({"phase": "lunch"}, "bad-value", "unknown phase 'lunch'"),
    ({"just_took": "9S"}, "impossible-position", "'just_took' is 9S"),
    ({"just_took": "1X"}, "bad-card", "'1X' is not a card"),
    ({"rules": "oklahoma"}, "missing-limit", "give 'upcard' or 'knock_limit'"),
    ({"rules": "club", "knock_limit": 7}, "missing-limit", "give 'upcard'"),
    ({"rules": "oklahoma", "upcard": "7H", "knock_limit": 9}, "impossible-position", "makes the limit 7"),
    ({"rules": {"opening": "twelve"}}, "bad-value", "unknown opening 'twelve'"),
    ({"rules": {"jokers": 2}}, "unknown-rule", "unknown rule 'jokers'"),
    ({"rules": {"base": "texas"}}, "unknown-rule", "unknown rules preset 'texas'"),
    ({"knock_limit": 11}, "bad-value", "knock_limit must be a whole number from 0 to 10"),
    ({"score": [100, 0]}, "bad-value", "a score in a running match"),
    ({"dealer": "yes"}, "bad-value", "dealer must be true or false"),
    ({"colour": "red"}, "unknown-key", "unknown snapshot key 'colour'"),
]


def followed_games(count):
    """The positions of each seat of some matches, in order."""
    player, seats = gin_agents.load_player("level:4"), []
    for seed in range(count):
        game, seen = Game(ALL_RULES[seed % len(ALL_RULES)], seed), ([], [])
        while not game.over and len(game.results) < 4:
            seen[game.to_move].append(game.position())
            game.play(player.move(game.position()))
        seats += seen
    return seats


def wild_snapshots(count):
    """Any cards at all, as after a reshuffle or under an app's own rules."""
    dice = random.Random(0)
    for _ in range(count):
        cards, held = dice.sample(CARDS, 52), dice.choice([10, 11])
        pile = cards[21 : 21 + dice.choice([0, 1, 2, 29, 30, 31, dice.randrange(31)])]
        snapshot = {"rules": dice.choice(ALL_RULES), "hand": cards[:held], "discard_pile": pile}
        extras = {"dealer": dice.random() < 0.5, "opponent_cards": cards[11 : 11 + dice.randrange(11)]}
        extras |= {"just_took": cards[0]} if held == 11 else {}
        yield snapshot | {"upcard": dice.choice(CARDS)} | {k: v for k, v in extras.items() if dice.random() < 0.5}


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_a_snapshot_has_the_legal_moves_pile_and_stock_of_its_position(rules):
    for position in positions(400, rules):
        made = Position.from_dict(snapshot_of(position, "just_took", "opponent_cards", "dealer"))
        for fact in ("hand", "discard_pile", "stock_left", "knock_limit", "multiplier", "score"):
            assert getattr(made, fact) == getattr(position, fact)
        assert made.legal_moves() == position.legal_moves() and {*made.opponent_cards} >= {*position.opponent_cards}
        assert Position.from_dict(made.to_dict()) == made


def test_any_table_gets_a_legal_move_with_a_card_from_its_hand(champion):
    snapshots = list(wild_snapshots(3000))
    for snapshot, move in zip(snapshots, champion.moves(snapshots), strict=True):
        if len(snapshot["hand"]) == 10:
            assert move == "stock" or (move == "take" and snapshot["discard_pile"])
        else:
            assert move[-2:] in snapshot["hand"] and move[-2:] != snapshot.get("just_took")


def test_a_seat_fed_bare_snapshots_moves_as_with_the_full_history(champion):
    true, followed = [], []
    for seen in followed_games(36):
        seat = Seat()
        true += seen
        followed += [seat.position(snapshot_of(position, "dealer")) for position in seen]
    assert len(true) > 3000 and np.mean(np.array(champion.moves(true)) == champion.moves(followed)) > 0.99


def test_a_seat_recovers_from_an_undo_a_bad_snapshot_and_a_move_that_was_overridden():
    seen, seat = max(followed_games(3), key=len)[:12], Seat()
    for position in seen:
        seat.played("discard AS")
        with pytest.raises(ValueError, match="duplicate card"):
            seat.position(snapshot_of(position) | {"discard_pile": ["KD", "KD"]})
        assert seat.position(snapshot_of(position, "dealer")).moves == position.moves
    undone = seat.position(snapshot_of(seen[5], "just_took"))
    assert (undone.discard_pile, undone.legal_moves()) == (seen[5].discard_pile, seen[5].legal_moves())


@pytest.mark.parametrize(("change", "code", "message"), REFUSED, ids=str)
def test_a_bad_snapshot_is_refused_by_its_key_or_card(change, code, message):
    with pytest.raises(ValueError) as raised:
        Position.from_dict(SNAPSHOT | change)
    assert message in str(raised.value)


def test_commands_and_the_simulator_take_snapshots(cli, tmp_path, champion):
    (tmp_path / "table.json").write_text(json.dumps(SNAPSHOT))
    advice, move = json.loads(cli("advise", tmp_path / "table.json", "--json")[1]), champion.move(SNAPSHOT)
    assert advice["recommended"] == move and advice["reasons"]
    assert json.loads(okgin("serve", "champion", input=json.dumps(SNAPSHOT)).stdout) == {"move": move}
    assert Simulator.from_positions([SNAPSHOT]).positions()[0].discard_pile == ("7H", "KD")


def test_a_seats_rules_serve_whatever_gives_none():
    bare = {key: value for key, value in POSITION.items() if key != "rules"}
    limits = [
        Seat("standard").position(each).knock_limit for each in (bare, POSITION, {"hand": TEN, "discard_pile": "7H"})
    ]
    assert limits == [10, 7, 10]


def test_the_simulator_observes_as_a_bot_does_that_is_given_single_snapshots():
    tables, player = Simulator(12, ALL_RULES, seed=1), gin_agents.load_player("crowd")
    forgets, told, history = np.arange(12) != 5, np.arange(12) >= 6, get_encoding("history")
    for _ in range(30):
        tables.next_hand()
        given = [
            snapshot_of(each, "upcard", "just_took", *["opponent_cards"] * int(tells)) if forgetting else each
            for each, forgetting, tells in zip(tables.positions(), forgets, told, strict=True)
        ]
        observed = tables.observe(history, snapshots=forgets, opponent_cards=told)
        assert np.array_equal(observed, history.encode(given))
        tables.step(player.act(tables))
    assert not np.array_equal(tables.observe(history, snapshots=True), tables.observe(history))
    with pytest.raises(ValueError, match="snapshots must be True or False, or 12 of them"):
        tables.observe(snapshots=[1, 2])
