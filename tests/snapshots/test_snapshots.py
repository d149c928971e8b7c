"""Snapshots of the table, and the seat that remembers them."""

import json
import random
import re

import numpy as np
import pytest
from helpers import POSITION, okgin, positions, snapshot_of
from tricky_tables import (
    ALL_RULES,
    DRAW_RULES,
    READINGS,
    SNAPSHOT,
    TEN,
    followed_games,
    misread_piles,
    two_key_hands,
    wayward_hand,
    wild_snapshots,
)

import gin_agents
from gin_env import Position, Seat, Simulator, get_encoding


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


@pytest.mark.parametrize(("given", "code", "message"), READINGS)
def test_each_case_is_read_or_refused_by_its_key_or_card(given, code, message):
    if code:
        with pytest.raises(ValueError, match=re.escape(message)):
            Position.from_dict(given)
    else:
        assert sorted(Position.from_dict(given).hand) == sorted(POSITION["hand"])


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


@pytest.mark.parametrize("seed", range(6))
def test_a_seat_names_the_way_in_which_a_pile_is_misread(seed):
    for message, snapshots in misread_piles(seed).items():
        seat = Seat()
        with pytest.raises(ValueError, match=message):
            for snapshot in snapshots:
                seat.position(snapshot)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_undos_and_skipped_turns_are_not_taken_for_a_misread_pile(rules):
    for seed in range(8):
        seat, seen = Seat(), [position for mover, position, _ in wayward_hand(rules, seed) if mover == 0]
        for position in random.Random(seed).choices(seen, k=40):
            assert seat.position(snapshot_of(position, "upcard", "just_took")).discard_pile == position.discard_pile


@pytest.mark.parametrize("rules", [DRAW_RULES, "standard"], ids=str)
def test_a_seat_keeps_its_dealer_and_the_history_when_the_opponent_took_an_unseen_upcard(rules):
    guesses_that_turned_up = 0
    for seed in range(120):
        seat, guess = Seat(), None
        for _, position, _ in wayward_hand(rules, seed):
            if position.dealer and position.moves[0] == "take":
                seen = seat.position(snapshot_of(position, "dealer"))
                assert (seen.dealer, seen.moves) == (True, position.moves)
                guesses_that_turned_up += guess in position.hand
                guess = seen.upcard
    assert guesses_that_turned_up > 2


def test_under_rediscard_a_seat_hides_no_take():
    seat, start = Seat({"base": "standard", "rediscard": True}), {"hand": TEN, "discard_pile": "7H", "dealer": False}
    seat.position(start | {"phase": "offer"}), seat.played("pass")
    assert seat.position(start).legal_moves() == ["stock", "take"]
    seat.position(start | {"phase": "offer"})
    assert seat.position(start | {"phase": "forced draw"}).moves == ("pass", "pass")


@pytest.mark.parametrize("rules", ["club", {"base": "club", "rediscard": True}, "oklahoma"], ids=str)
def test_a_single_snapshot_keeps_the_stakes_and_invents_no_take(rules):
    for seed in range(100):
        for _, position, _ in list(wayward_hand(rules, seed))[:14]:
            for more in (["just_took"], ["just_took", "dealer", "opponent_cards"], []):
                made = Position.from_dict(snapshot_of(position, *more))
                assert made.multiplier == position.multiplier
                if more or position.discard_pile:
                    assert made.just_took == (position.just_took if more else None)


def test_from_two_keys_a_bot_never_throws_back_the_card_that_it_took():
    bot = gin_agents.load_player("level:1", seed=1)
    played = list(two_key_hands(bot, range(150)))
    assert all(move in legal for _, move, legal in played)
    first_choices = bot.moves([Position.from_dict(snapshot).to_dict() for snapshot, _, _ in played])
    assert sum(move not in legal for move, (_, _, legal) in zip(first_choices, played, strict=True)) > 5
