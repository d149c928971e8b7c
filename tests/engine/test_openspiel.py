"""Hands replayed move for move in OpenSpiel, an independent implementation."""

import random
from collections import Counter

import pyspiel
from helpers import meld_rich_deal

from gin_agents import load_player
from gin_env import Game, Rules

RULES = Rules(ace_means_gin=True, undercut_bonus=25, rediscard=True, tie="nobody")
TAKE, STOCK, PASS, KNOCK = 52, 53, 54, 55
DRAWS = {"take": TAKE, "stock": STOCK, "pass": PASS}
UTILS = pyspiel.gin_rummy.GinRummyUtils(13, 4, 10)


def number(card):
    return UTILS.card_int(card[0] + card[1].lower())


def lay_melds(state, melds):
    for meld in melds:
        # OpenSpiel has no run longer than five cards.
        while meld:
            size = len(meld) if len(meld) <= 5 else 3
            state.apply_action_with_legality_check(56 + UTILS.meld_to_int([number(card) for card in meld[:size]]))
            meld = meld[size:]
    state.apply_action_with_legality_check(PASS)


def best_defence(state, defender, seen):
    """The defender's best return over every order of layoffs and melds that OpenSpiel allows."""
    if state.is_terminal():
        return state.returns()[defender]
    key = (frozenset(state.hands()[defender]), state.finished_layoffs())
    if key not in seen:
        seen[key] = max(best_defence(state.child(action), defender, seen) for action in state.legal_actions())
    return seen[key]


def check_legal_moves(state, position):
    ours, theirs = position.legal_moves(), set(state.legal_actions())
    if position.phase != "discard":
        assert theirs == {DRAWS[move] for move in ours}
        return
    assert theirs - {KNOCK} == {number(move[-2:]) for move in ours if move.startswith("discard")}
    if KNOCK in theirs:
        knocks = set(state.child(KNOCK).legal_actions())
    else:
        # OpenSpiel melds all eleven cards before it picks the discard, and so misses the odd knock. Its count of ten
        # cards is exact, so that is the check.
        knocks = {card for card in theirs if UTILS.min_deadwood(list(theirs - {card})) <= state.knock_card()}
    assert knocks == {number(move[-2:]) for move in ours if move.startswith("knock")}


def replay(cards, players):
    game = Game.from_deal(**cards | {"dealer": 1}, rules=RULES)
    state, stock = pyspiel.load_game("gin_rummy", {"oklahoma": True}).new_initial_state(), list(cards["stock"])
    for card in (*cards["hands"][0], *cards["hands"][1], cards["upcard"]):
        state.apply_action(number(card))
    while not game.results:
        if state.is_terminal():
            assert game.position().moves.count("take") in (50, 51)  # it does not count the upcard
            return "fifty takes", state
        assert state.current_player() == game.to_move
        check_legal_moves(state, game.position())
        game.play(move := players[game.to_move].move(game.position()))
        if move.startswith("knock"):
            if KNOCK not in state.legal_actions():
                return "missed knock", state
            state.apply_action_with_legality_check(KNOCK)
        state.apply_action_with_legality_check(DRAWS[move] if move in DRAWS else number(move[-2:]))
        if move == "stock":
            state.apply_action(number(stock.pop(0)))
    return game.results[0], state


def test_hands_agree_with_openspiel():
    dice, seen = random.Random(3), Counter()
    for index in range(400):
        players = [load_player(dice.choice(["greedy", "greedy", "gin-hunter"]), seed=index) for _ in range(2)]
        result, state = replay(meld_rich_deal(dice), players)
        if isinstance(result, str):
            seen[result] += 1  # Differences: the 50th take ends the hand, and the odd knock is missed.
            continue
        seen[result.kind] += 1
        if not result.showdown:
            # Difference: OpenSpiel still offers the last discard, to knock with.
            state.apply_action_with_legality_check(PASS)
            assert state.is_terminal() and state.returns() == [0, 0]
            continue
        showdown, defender = result.showdown, 1 - state.current_player()
        lay_melds(state, showdown.knocker.melds)
        expected = result.points if result.winner == defender else -result.points
        seen["tie"] += result.kind == "draw"
        assert best_defence(state, defender, {}) == expected
        seen["layoff"] += bool(showdown.defender.layoffs)
    assert min(seen[kind] for kind in ("knock", "gin", "undercut", "layoff")) >= 10
    assert seen["missed knock"] <= 2 and seen["tie"]
