import json
import os
import random
from collections import Counter

import pytest
import reference
from helpers import DATA, HOUSE_RULES, deal, meld_rich_deal

import gin_agents
from gin_env import Game, Rules, arrange, deadwood, read_records, score_knock
from gin_env.positions.rules import as_rules

PRESETS = ["oklahoma", "club", "standard"]
CASES = [json.loads(line) for line in (DATA / "showdowns.jsonl").read_text().splitlines()]
GIN = "AS 2S 3S 4S 7H 7D 7C JC QC KC"
FIVE = "AS 2S 3S 7H 7D 7C JC QC KC 5D"
JUNK = "2H 4H 6H 8H TH 2D 4D 6D 8C QD"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_showdowns(case):
    showdown = score_knock(case["knocker"], case["defender"], Rules())
    assert (showdown.kind, showdown.points) == (case["kind"], case["points"])
    assert reference.showdowns(case["knocker"].split(), case["defender"].split(), Rules()) == {
        (case["kind"], case["points"])
    }


def test_deadwood_and_its_arrangement_match_the_reference():
    dice = random.Random(1)
    for _ in range(1500):
        cards = meld_rich_deal(dice)
        hand = [*cards["hands"][0], cards["upcard"]][: dice.choice([10, 11])]
        spread = arrange(hand)
        assert deadwood(hand) == spread.deadwood == reference.total(spread.unmelded) == reference.deadwood(hand)
        assert all(reference.is_meld(meld) for meld in spread.melds)
        assert sorted(sum(spread.melds, spread.unmelded)) == sorted(hand)


@pytest.mark.parametrize("name", [*PRESETS, *HOUSE_RULES])
def test_legal_moves_and_scores_match_the_reference(name):
    dice, rules, seen = random.Random(name), as_rules(HOUSE_RULES.get(name, name)), Counter()
    for _ in range(int(os.environ.get("REFERENCE_HANDS", 200))):
        cards = meld_rich_deal(dice)
        game, slow = Game.from_deal(**cards, rules=rules), reference.Hand(**cards, rules=rules)
        while slow.outcomes is None:
            legal = sorted(slow.legal_moves())
            assert (game.to_move, sorted(game.legal_moves())) == (slow.to_move, legal)
            if " " in legal[0] and dice.random() < 0.9:
                hand = slow.hands[slow.to_move]
                least = min(deadwood(hand - {move[-2:]}) for move in legal)
                legal = [move for move in legal if deadwood(hand - {move[-2:]}) == least]
            game.play(move := dice.choice(legal))
            slow.play(move)
        (result,) = game.results
        assert (result.kind, result.winner, result.points) in slow.outcomes
        seen[result.kind] += 1
        seen["layoff"] += bool(result.showdown and result.showdown.defender.layoffs)
    assert min(seen[kind] for kind in ("gin", "knock", "undercut", "draw", "layoff")) >= 3


def test_a_tie_can_score_nothing_and_still_shows_both_hands():
    game = deal(FIVE, "2H 3H 4H 9S 9H 9D KS KH KD 5C", "TD", rules={"tie": "nobody", "rediscard": True})
    game.play("take"), game.play("knock TD")
    (result,) = game.results
    assert (result.kind, result.winner, result.points, result.showdown.defender.deadwood) == ("draw", None, 0, 5)


def test_an_object_of_rules_starts_from_its_base_and_is_written_as_older_releases_wrote_it():
    assert Game({"base": " Standard", "opening": "draw"}).rules == Rules(
        10, False, False, 25, 25, None, 100, "alternate", "draw"
    )
    assert Game({"opening": "draw"}).rules.knock_limit is None
    assert len(Rules(gin_bonus=20).to_json()) == 8 and Rules(stock_wall=0).to_json()["stock_wall"] == 0


def test_an_eleventh_card_is_hidden_unless_the_rules_depend_on_it():
    for name, is_shown in (("eleven", False), ("eleven-up", True)):
        game = deal(FIVE, JUNK, "TD", rules=HOUSE_RULES[name])
        game.play("discard 5D")
        assert ("TD" in json.dumps(game.position().to_dict())) == is_shown


@pytest.mark.parametrize("name", HOUSE_RULES)
def test_every_player_finishes_its_hands_under_house_rules_and_the_records_read_back(name, tmp_path):
    players = ["champion", "expert", "gin-hunter", "level:0.5", "random"]
    results = gin_agents.evaluate(players, hands=30, rules=HOUSE_RULES[name], record=tmp_path / "hands.jsonl")
    hands = [hand for hand in read_records(tmp_path / "hands.jsonl") if "random" not in hand.players]
    assert len(hands) == 180 and max(len(hand.moves) for hand in hands) < 150
    assert not any(any(pairing.faults) for pairing in results.pairings)
    assert results.pairings[0].points_per_hand.high > 0 < results.pairings[3].points_per_hand.low


@pytest.mark.parametrize("rules", [*map(Rules.preset, PRESETS), Rules(knock_limit=5, ace_means_gin=True)])
def test_the_limit_for_every_upcard_holds_after_it_is_taken(rules):
    for upcard in reference.DECK:
        rest = [card for card in reference.DECK if card != upcard]
        game = Game.from_deal([rest[:10], rest[10:20]], upcard, rest[20:], rules=rules)
        game.play("take")
        assert game.position().knock_limit == reference.limit(upcard, rules)


def test_of_equal_arrangements_the_knocker_spreads_the_one_open_to_fewer_layoffs():
    # 5-5-5 or 4-5-6 of hearts leave equal deadwood; the set has one opening, and the run two.
    assert ("5S", "5H", "5D") in arrange("4H 5H 6H 5S 5D JC QC KC TC 9C").melds


def test_bots_that_always_take_the_discard_draw_every_hand_and_the_match_ends():
    game = Game(seed=1)
    while not game.over:
        game.play("take")
        game.play(game.legal_moves()[0])
    assert [len(hand.moves) for hand in game.records()] == [200] * 50
    assert len({hand.dealer for hand in game.records()}) == 1
    assert (game.winner, game.scores, game.legal_moves()) == (None, [0, 0], [])


def test_a_match_won_by_an_undercut_goes_to_the_defender():
    game = deal(FIVE, "2H 3H 4H 9S 9H 9D KS KH KD 5C", "TD", scores=(100, 91))
    game.play("take")
    game.play("discard 5D")
    game.play("stock")
    game.play(f"discard {game.records()[0].stock[0]}")
    game.play("stock")
    game.play("knock TD")
    assert (game.results[0].kind, game.over, game.winner) == ("undercut", True, 1)


@pytest.mark.parametrize(("before", "over"), [(17, False), (18, True)])
def test_a_match_is_won_by_passing_100(before, over):
    game = deal(GIN, JUNK, "5S", scores=(before - 2, 0))
    game.play("take")
    game.play("knock AS")
    assert (game.scores[0], game.over) == (before + 83, over)


@pytest.mark.parametrize(
    ("upcard", "discard", "points"), [("5S", "AS", 2 * (31 + 60)), ("7S", "7H", 2 * 91), ("TC", "KC", 91)]
)
def test_big_gin_and_doubled_spades(upcard, discard, points):
    game = deal(GIN, JUNK, upcard, rules="club")
    game.play("take")
    game.play(f"knock {discard}")
    assert game.results[0].points == points


@pytest.mark.parametrize(("rule", "dealers"), [("winner", [0, 0]), ("loser", [1, 1]), ("alternate", [1, 0])])
def test_who_deals_next(rule, dealers):
    for dealer in (0, 1):
        game = deal(GIN, JUNK, "5S", dealer=dealer, rules=Rules(next_dealer=rule))
        for move in ["pass"] * (dealer == 0) + ["take", "knock AS"]:
            game.play(move)
        assert game.dealer == dealers[dealer]


@pytest.mark.parametrize("knocks", [False, True])
def test_the_third_last_card_may_be_knocked_with_and_otherwise_ends_the_hand(knocks):
    game = deal(FIVE, JUNK, "TD")
    game.play("pass")
    game.play("pass")
    for number, card in enumerate(game.records()[0].stock[:29], 1):
        game.play("stock")
        game.play(f"{'knock' if knocks and number == 29 else 'discard'} {card}")
    assert [result.kind for result in game.results] == ["knock" if knocks else "draw"]


def test_deals_depend_on_the_seed_and_the_hands_number_but_not_on_the_play():
    def deals(pick):
        game = Game(Rules(winning_score=10_000), seed=7)
        while len(game.results) < 4:
            game.play(game.legal_moves()[pick])
        return [(hand.hands, hand.upcard, hand.stock) for hand in game.records()]

    assert deals(0) == deals(-1)
    assert len(set(deals(0))) == 5


def test_shuffles_and_first_dealers_are_even():
    hands = [Game(seed=seed).records()[0] for seed in range(2600)]
    for counts in (Counter(hand.upcard for hand in hands), Counter(hand.stock[-1] for hand in hands)):
        assert sum((counts[card] - 50) ** 2 / 50 for card in reference.DECK) < 90  # χ² with 51 degrees: p = 0.0006
    assert 1200 < sum(hand.dealer for hand in hands) < 1400


@pytest.mark.parametrize(
    ("move", "message"),
    [
        ("discard TD", "TD was just taken"),
        ("discard 9H", "9H is not in the hand"),
        ("knock AS", "over the limit of 10"),
        ("stock", "a discard or a knock is due"),
        ("fold", "'fold' is not a move"),
        (107, "107 is not a move"),
    ],
)
def test_an_illegal_move_is_named_and_changes_nothing(move, message):
    game = deal(FIVE, JUNK, "TD")
    game.play("take")
    before = game.position().to_dict(), game.records()
    with pytest.raises(ValueError, match=message):
        game.play(move)
    assert (game.position().to_dict(), game.records()) == before


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: deadwood("AS 1X"), "'1X' is not a card"),
        (lambda: deadwood("AS 2S as"), "duplicate card AS"),
        (lambda: deadwood(reference.DECK[:12]), "at most 11 cards, not 12"),
        (lambda: score_knock("AS 2S 3S", JUNK), "knocker's hand must have 10 cards, not 3"),
        (lambda: score_knock(GIN, FIVE), "duplicate card AS"),
        (lambda: score_knock(JUNK, GIN), "deadwood, 60, is over the limit of 10"),
        (lambda: score_knock(FIVE, JUNK, upcard="4C"), "over the limit of 4"),
        (lambda: Rules(knock_limit=11), "knock_limit must be a whole number from 0 to 10"),
        (lambda: Rules(gin_bonus=None), "gin_bonus"),
        (lambda: Rules(spades_double="yes"), "spades_double"),
        (lambda: Rules(next_dealer="looser"), "did you mean 'loser'"),
        (lambda: Rules.preset("texas"), "'texas'"),
        (lambda: Game(seed=-1), "seed"),
        (lambda: Game.from_deal([GIN, JUNK], "AS", reference.DECK[:31]), "duplicate card AS in the deal"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
