import random

import numpy as np
import pytest
import reference
from helpers import POSITION, meld_rich_deal, positions

from gin_env import CARDS, deadwood, get_encoding
from gin_env.engine.melds import least_cost_after_discard
from gin_env.observations.discards import DISCARDS, look_ahead_by_discard
from gin_env.observations.outlook import DRAW_ODDS, Outlook, look_ahead, set_draw_odds
from gin_env.positions.cards import parse_cards, to_bits
from gin_env.positions.position import to_views


def blocks(name, position):
    encoding = get_encoding(name)
    return encoding, encoding.split(encoding.encode(to_views([position]))[0])


def test_planes_put_each_card_where_the_layout_says():
    encoding, parts = blocks("planes", POSITION)
    cards = [{CARDS[index] for index in np.flatnonzero(plane)} for plane in parts["planes"]]
    assert dict(zip(encoding.blocks["planes"].features, cards, strict=True)) == {
        "hand": set(POSITION["hand"]),
        "in_play": {"9C"},
        "pile": {"7H", "9C"},
        "opponent_holds": {"KD"},
        "opponent_discarded": {"9C"},
        "opponent_refused": {"7H"},
        "shown_to_opponent": set(),
    }


@pytest.mark.parametrize("name", ["planes", "lookahead", "insight", "glimpse", "foresight"])
def test_the_limit_the_stakes_and_the_score_are_observed(name):
    encoding, parts = blocks(name, POSITION | {"rules": "club", "score": [75, 30], "upcard": "7S"})
    counters = dict(zip(encoding.blocks["counters"].features, parts["counters"], strict=True))
    wanted = {"knock_limit": 0.7, "doubled": 1, "gin_bonus": 0.25, "undercut_bonus": 0.25, "big_gin_bonus": 0.31}
    wanted |= {"score": 0.5, "opponent_score": 0.2}
    assert {key: counters[key] for key in wanted} == pytest.approx(wanted)


def test_an_observation_of_a_smaller_encoding_is_not_split():
    with pytest.raises(ValueError, match="667 entries, not 384"):
        get_encoding("lookahead").split(np.zeros(384))


def test_candidates_describe_the_hand_that_each_discard_leaves():
    for position in positions(300):
        encoding, parts = blocks("lookahead", position)
        cards = [CARDS[round(value * 51)] for value in parts["cards"]]
        assert set(cards) == set(position.hand) | ({position.top_discard} if len(position.hand) == 10 else set())
        left = parts["candidates"][:, encoding.blocks["candidates"].features.index("deadwood")]
        assert left * 100 == pytest.approx([deadwood(set(cards) - {card}) for card in cards], abs=1e-3)


def test_the_outlook_equals_trying_every_draw_and_discard():
    dice, odds = random.Random(0), np.zeros(1, DRAW_ODDS)[0]
    for position in dice.sample([each for each in positions(800) if len(each.hand) == 10], 80):
        hand, limit = set(position.hand), position.knock_limit
        live = dice.sample(sorted(set(reference.DECK) - hand), 20)
        after = np.array([min(deadwood((hand | {draw}) - {gone}) for gone in hand | {draw}) for draw in live])
        set_draw_odds(odds, to_bits(parse_cards(live)), np.zeros(64, np.float32))
        outlook = look_ahead(to_bits(parse_cards(hand)), odds, limit)
        expected = (deadwood(hand) - after.mean(), (after <= limit).mean(), (after == 0).mean())
        assert (outlook.expected_drop, outlook.knock_chance, outlook.gin_chance) == pytest.approx(expected, abs=1e-4)


def test_looking_ahead_for_all_discards_equals_looking_ahead_for_each():
    dice, odds, ahead = random.Random(0), np.zeros(1, DRAW_ODDS)[0], np.zeros(1, DISCARDS)[0]
    for _ in range(1500):
        deal, limit = meld_rich_deal(dice), dice.randrange(11)
        cards, live = to_bits(parse_cards([*deal["hands"][0], deal["upcard"]])), deal["hands"][1] + deal["stock"][9:]
        places = dice.sample([place for place in range(64) if cards >> place & 1], 11)
        ahead["places"][:11] = places
        set_draw_odds(odds, to_bits(parse_cards(live)), np.float32([dice.random() for _ in range(64)]))
        look_ahead_by_discard(cards, ~cards, odds, limit, ahead)
        each = np.array([look_ahead(cards ^ 1 << place, odds, limit) for place in places])
        assert np.abs(np.array([ahead[name][:11] for name in Outlook._fields]).T - each).max() < 1e-4


def test_the_best_discard_is_found_even_when_it_must_break_a_meld():
    dice = random.Random(0)
    melded = [
        "AS AH AD 5S 5H 5D 9C TC JC QC KC",
        "2S 2H 2D 2C 7S 7H 7D 9C TC JC",
        "AS AH AD 5S 5H 5D 9C TC JC KS KH KD",
    ]
    dealt = [deal["hands"][0] + deal["hands"][1][: dice.randrange(3)] for deal in map(meld_rich_deal, [dice] * 150)]
    for hand in [hand.split() for hand in melded] + dealt:
        least = min(reference.deadwood([card for card in hand if card != gone]) for gone in hand)
        assert least_cost_after_discard(to_bits(parse_cards(hand))) >> 4 == least


def test_a_take_makes_the_cards_partners_likely_and_a_discard_unlikely():
    def rank_held(moves, card):
        encoding, parts = blocks("lookahead", POSITION | {"moves": moves})
        slot = [CARDS[round(value * 51)] for value in parts["cards"]].index(card)
        return parts["candidates"][slot, encoding.blocks["candidates"].features.index("rank_held")]

    opening = ["pass", "pass", "stock", "discard JD"]
    took, drew, threw = (
        rank_held([*opening, draw, f"discard {card}", "stock"], "JC")
        for draw, card in (("take", "2C"), ("stock", "2C"), ("stock", "JS"))
    )
    assert took > 3 * drew and drew > 2 * threw
