import copy
import dataclasses
import pickle

import numpy as np
import pytest
from helpers import POSITION, deal
from scipy import stats

import gin_env
from gin_agents import load_player
from gin_env import CARDS, MOVES, Game, Position, Simulator, get_encoding
from gin_env.observations.critic import CRITIC


def played(moves, tables=64, **options):
    simulator, player = Simulator(tables, seed=0, **options), load_player("gin-hunter")
    for _ in range(moves):
        simulator.step(player.act(simulator))
    return simulator


def test_a_table_plays_the_match_that_game_does():
    simulator, game, player = Simulator(3, "club", "match", seed=4), Game("club", seed=4), load_player("expert")
    total = np.zeros((3, 2), int)
    while not game.over:
        assert simulator.positions()[0] == game.position() and simulator.to_move[0] == game.to_move
        game.play(int((actions := player.act(simulator))[0]))
        total += simulator.step(actions)
    lead = game.scores[0] - game.scores[1]
    assert simulator.done[0] and simulator.scores[0].tolist() == game.scores and total[0].tolist() == [lead, -lead]


def test_a_finished_table_ignores_its_action_until_it_is_reset():
    simulator = played(200)
    before = simulator.records()
    assert simulator.done.all() and not simulator.step(np.zeros(64, int)).any() and simulator.records() == before
    assert (simulator.action_masks() == (np.arange(107) == MOVES.index("pass"))).all()
    simulator.reset([1, 5])
    assert np.flatnonzero(~simulator.done).tolist() == [1, 5] and not simulator.scores[[1, 5]].any()


@pytest.mark.parametrize("moves", [0, 3, 12, 31])
def test_a_redeal_changes_nothing_that_the_mover_knows(moves):
    simulator = played(moves, episode="match")
    twin, rows, movers = simulator.clone(), np.arange(64), simulator.to_move
    twin.redeal(1)
    assert twin.positions() == simulator.positions() and np.array_equal(twin.action_masks(), simulator.action_masks())
    assert all(
        np.array_equal(twin.observe(name), simulator.observe(name))
        for name in ("planes", "lookahead", "insight", "glimpse", "foresight")
    )
    assert (twin.hands[rows, 1 - movers] != simulator.hands[rows, 1 - movers]).any(axis=1).all()
    for position, theirs, record in zip(twin.positions(), twin.hands[rows, 1 - movers], twin.records(), strict=True):
        held = {CARDS[card] for card in np.flatnonzero(theirs)}
        assert (
            len(held) == 10
            and held >= set(position.opponent_cards)
            and not held & {*position.hand, *position.discard_pile}
        )
        game = record.start()  # its record is of a deal that could have happened
        for move in record.moves:
            game.play(move)
        assert game.position() == position
    # The true hidden cards leave no trace, not even in later deals.
    simulator.redeal(2), twin.redeal(2)
    simulator.reset(), twin.reset()
    assert twin.records() == simulator.records()


def test_a_redeal_is_uniform_over_the_unseen_cards():
    worlds = Simulator.from_positions([POSITION], seed=0).clone([0] * 20_000)
    worlds.redeal(0)
    seen = {*POSITION["hand"], "7H", "9C", "KD"}
    unseen = [index for index, card in enumerate(CARDS) if card not in seen]
    held = worlds.hands[:, 1]
    assert held[:, CARDS.index("KD")].all() and held[:, unseen].sum() == 9 * 20_000
    assert stats.chisquare(held[:, unseen].sum(axis=0)).pvalue > 0.01
    assert (held[:, unseen[0]] & held[:, unseen[1]]).mean() == pytest.approx(9 * 8 / (38 * 37), abs=0.005)
    for place in (-29, -1):
        assert stats.chisquare(np.bincount(worlds._tables["deck"][:, place], minlength=52)[unseen]).pvalue > 0.01


def test_positions_start_tables_with_the_mover_in_seat_0():
    source = played(9, episode="match")
    hands = source.hands[np.arange(64), 1 - source.to_move]
    simulator = Simulator.from_positions([each.to_dict() for each in source.positions()], 0, hands)
    assert not simulator.to_move.any() and simulator.positions() == source.positions()
    other_seats = np.where(source.to_move[:, None], source.observe("planes", 0), source.observe("planes", 1))
    assert np.array_equal(simulator.observe("planes", seat=1), other_seats)


@pytest.mark.parametrize(
    ("hand", "message"),
    [
        ("KD AS 2H 3H 4H 6H 8H 9H TH JH", "table 0 is impossible: AS is in the mover's hand"),
        ("KH AH 2H 3H 4H 6H 8H 9H TH JH", "KD was taken by the opponent"),
        ("KD AH", "must have 10 cards, not 2"),
    ],
)
def test_an_opponents_hand_must_fit(hand, message):
    with pytest.raises(ValueError, match=message):
        Simulator.from_positions([POSITION], opponent_hands=[hand])


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_copies_are_independent_games(duplicate):
    simulator, game = Simulator(2, seed=0, threads=2), Game(seed=0)
    other_simulator, other_game = duplicate(simulator), duplicate(game)
    other_simulator.step([105, 105]), other_game.forfeit()
    assert not simulator.positions()[0].moves and other_simulator.positions()[0].moves == ("take",)
    assert (game.results, len(other_game.results)) == ([], 1)
    simulator.step([105, 105])
    assert simulator.records() == other_simulator.records()


def test_equal_positions_hash_alike():
    simulator = played(5)
    again = [Position.from_dict(position.to_dict()) for position in simulator.positions()]
    assert len({*simulator.positions(), *again}) == 64


def test_threads_change_nothing():
    one, three = (played(6, 6200, threads=count) for count in (1, 3))
    for read in (lambda each: each.observe("lookahead"), Simulator.action_masks, Simulator.critic_features):
        assert np.array_equal(read(one), read(three))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda each: each.step([105, 105]), r"expected 3 whole-number actions.*\(2,\)"),
        (lambda each: each.step([105, 105.5, 105]), r"not 105.5 \(table 1\)"),
        (lambda each: each.step([105, 1.5], [0, 2]), r"not 1.5 \(table 2\)"),
        (lambda each: each.step([105, 105, 2**70]), r"\(table 2\)"),
        (lambda each: each.step([0, 0, 0], forfeit="False"), "forfeit must be True or False"),
        (lambda each: each.action_masks(sure_wins="False"), "sure_wins must be True or False"),
        (lambda each: each.observe(out=[]), "out must be"),
        (lambda each: each.from_records(["a hand"]), "records must be hands"),
        (lambda each: each.step([105, 105, None]), r"not None \(table 2\)"),
        (lambda each: each.step([105, 105, 107]), r"illegal action 107.*\(table 2\)"),
        (lambda each: each.step([105, -1, 105]), r"illegal action -1.*\(table 1\)"),
        (lambda each: each.step([105, 104, 105]), r"illegal move 'stock'.*\(table 1\)"),
        (lambda each: each.step([105, 105], [1, 1]), "table 1 is given more than once"),
        (lambda each: each.reset([0, 3]), "there is no table 3"),
        (lambda each: each.reset([-1]), "there is no table -1"),
        (lambda each: each.reset(seed=[1, 2, -3]), "seed must be"),
        (lambda each: each.clone([0.5]), "rows must be"),
        (lambda each: each.clone([True, False]), "a mask of 3 tables"),
        (lambda each: each.observe("planes", seat=2), "seat must be"),
        (lambda each: each.redeal("now"), "seed must be"),
        (lambda each: get_encoding("planes").encode(each.positions()[0]), "a list of positions"),
        (lambda each: get_encoding("planes").encode(np.zeros((2, 3))), "a position is an object"),
        (lambda each: gin_env.action_masks([3]), "a position is an object"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    simulator = Simulator(3, seed=0)
    with pytest.raises(ValueError, match=message):
        call(simulator)
    assert simulator._tables.tobytes() == Simulator(3, seed=0)._tables.tobytes()


def test_the_surprises_of_a_draw_average_nothing_over_the_cards_of_the_stock():
    simulator, player, varied = Simulator(40, seed=0), load_player("gin-hunter"), np.zeros(10, bool)
    for _ in range(31):
        simulator.step(player.act(simulator))
    for hand, position in zip(simulator.records(), simulator.positions(), strict=True):
        if position.phase != "draw":
            continue
        drawn, left = hand.stock[: -position.stock_left], hand.stock[-position.stock_left :]
        turned = Simulator.from_records(
            dataclasses.replace(hand, stock=drawn + left[at:] + left[:at]) for at in range(len(left))
        )
        for move in hand.moves:
            turned.step([MOVES.index(move)] * len(left))
        surprises = turned.draw_surprises()
        assert np.abs(surprises.mean(axis=0)).max() < 1e-5
        varied |= surprises.std(axis=0) > 0.1
    assert varied.all()


def test_the_critics_features_are_the_hidden_truth():
    game = deal("AS 2S 3S 7H 7D 7C JC QC KC 9D", "2H 3H 4H 9S 9H 8D 8C KS 5D 6C", "5C", "8S")
    (simulator := Simulator.from_records(game.records())).step([MOVES.index("take")])
    features = CRITIC.split(simulator.critic_features()[0])
    found = dict(zip(CRITIC.blocks["hidden"].features, features["hidden"], strict=True))
    wanted = {
        "opponent_deadwood": 55 / 80,
        "opponent_low_deadwood": 1,
        "opponent_loose_cards": 0.7,
        "opponent_can_knock": 0,
    }
    # It draws 8S next, which melds 16 points and lets KS go. Of 31 cards to come, AH, 5H, 8S, 8H and 9C meld for it.
    wanted |= {"next_card_gain": 1, "opponent_meld_chance": 2 * 5 / 31, "opponent_gin_chance": 0}
    wanted |= {"opponent_deadwood_after_layoffs": 1, "undercut_if_knocking": 0, "knock_chance": 1}
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, abs=1e-5)
    candidates = [CARDS[round(51 * each)] for each in simulator.observe("lookahead")[0, -11:]]
    assert {card for card, feeds in zip(candidates, features["feeds"], strict=True) if feeds} == {"9D", "7C"}
