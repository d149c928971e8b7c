"""The moves that a trained bot never declines."""

import random
import warnings

import numpy as np
import pytest
from helpers import DATA, POSITION, case, meld_rich_deal, positions

import gin_agents
from gin_env import MOVES, Game, Simulator, action_masks, deadwood

WINNING_UPCARD, LARGE_GIN = case("champion-passes-winning-gin.json"), case("champion-misses-gin.json")
GIN = {"dealer": False, "upcard": "KC", "moves": ["pass", "pass", "stock"], "hand": "AS 2S 3S 4S 7H 7D 7C 9D TD JD KH"}


def allowed(position):
    return [MOVES[action] for action in np.flatnonzero(action_masks([position], sure_wins=True)[0])]


@pytest.mark.filterwarnings("ignore:.*these rules badly")
@pytest.mark.parametrize("position", [WINNING_UPCARD, LARGE_GIN], ids=["match", "gin"])
def test_the_champion_and_new_bots_take_it_in_play_advice_and_exports(position, runs, tmp_path):
    zipped = f"sb3:{gin_agents.export(runs['dqn'], tmp_path / 'bot.zip')}"
    for name in ("champion", "level:1", "search:champion", runs["ppo"], runs["dqn"], zipped):
        player = gin_agents.load_player(name)
        assert player.move(position) == gin_agents.advise(player, position).move == "take"


@pytest.mark.filterwarnings("ignore:.*these rules badly")
def test_bots_that_were_already_stored_keep_their_moves():
    assert gin_agents.load_player("champion-1").moves([WINNING_UPCARD, LARGE_GIN]) == ["pass", "stock"]
    assert not any(gin_agents.load_player(DATA / "v1" / name).sure_wins for name in ("ppo", "dqn", "bot.onnx"))


def test_a_gin_may_wait_only_for_a_larger_bonus():
    assert allowed(GIN) == allowed(GIN | {"rules": "club", "score": [125, 0]}) == ["knock KH"]
    assert len(allowed(GIN | {"rules": "club", "score": [124, 0]})) > 11


def test_a_knock_is_sure_if_the_opponent_holds_a_card_that_nothing_can_save():
    # It took KS, and the other kings and QS are out of its reach, so it has at least 10 against our 1.
    moves = ["take", "discard KH", "stock", "discard KD", "stock", "discard QS", "stock"]
    position = {"dealer": True, "upcard": "KS", "moves": moves, "hand": "2H 3H 4H 7H 7D 7C 8C 9C TC AD KC"}
    assert allowed(position | {"score": [92, 0]}) == ["knock KC"] and len(allowed(position | {"score": [91, 0]})) > 11


def test_the_stock_is_sure_if_the_ten_cards_in_hand_have_a_sure_knock():
    moves = [
        "take",
        "discard KH",
        "stock",
        "discard KD",
        "stock",
        "discard QS",
        "stock",
        "discard KC",
        "stock",
        "discard QD",
    ]
    position = {"dealer": True, "upcard": "KS", "moves": moves, "hand": "2H 3H 4H 7H 7D 7C 8C 9C TC AD"}
    assert allowed(position | {"score": [92, 0]}) == ["stock"] and len(allowed(position | {"score": [80, 0]})) == 2


def test_what_is_called_a_sure_knock_wins_the_match_in_every_world():
    chance, player, found = random.Random(0), gin_agents.load_player("gin-hunter", seed=0), 0
    for _ in range(150):
        rules = {"knock_limit": 10, "big_gin_bonus": 31}  # so that a gin is not forced for its own sake
        game = Game.from_deal(**meld_rich_deal(chance), rules=rules, scores=(chance.randrange(60, 101),) * 2)
        while not game.results:
            position = game.position()
            moves = allowed(position)
            if moves != position.legal_moves() and position.phase == "discard" and not gin_is_final(position):
                worlds = Simulator.from_positions([position] * 200, seed=0)
                worlds.step([MOVES.index(moves[0])] * 200)
                assert (worlds.scores[:, 0] >= 101).all()
                found += 1
            game.play(player.move(position))
    assert found > 20


def gin_is_final(position):
    return position.stock_left == 2 or deadwood(position.hand) == 0


def test_most_positions_are_left_alone():
    sample = positions(500)
    assert 0 < (action_masks(sample, sure_wins=True) != action_masks(sample)).any(axis=1).mean() < 0.06


def test_rules_far_from_the_training_are_warned_of_once():
    player = gin_agents.load_player("champion")
    with warnings.catch_warnings(record=True, action="always") as caught:
        player.moves([POSITION | {"rules": rules} for rules in ("club", "standard", {"gin_bonus": 20})])
        assert not caught
        player.move(LARGE_GIN), player.move(POSITION | {"rules": {"undercut_bonus": 500}})
    assert len(caught) == 1 and "gin_bonus is 1,000" in str(caught[0].message)
