import os
from collections import Counter

import pytest
import reference
from helpers import POSITION, positions, python

from gin_agents import evaluate, load_player
from gin_env import deadwood


@pytest.mark.parametrize("name", ["random", "greedy", "gin-hunter", "expert", "champion"])
def test_built_in_players_move_legally_alone_or_in_batches(name):
    sample = positions(200, "club") + positions(200, player="random")
    moves = load_player(name, seed=1).moves(sample)
    assert all(move in position.legal_moves() for move, position in zip(moves, sample, strict=True))
    one_by_one = load_player(name.upper(), seed=1)
    assert [one_by_one.move(position.to_dict()) for position in sample] == moves
    assert one_by_one.moves([]) == []


@pytest.mark.parametrize("name", ["greedy", "gin-hunter"])
def test_the_simple_players_follow_their_description(name):
    sample = positions(600, "standard")
    for position, move in zip(sample, load_player(name).moves(sample), strict=True):
        hand, top = set(position.hand), position.top_discard
        if position.phase == "discard":
            least = min(deadwood(hand - {legal[-2:]}) for legal in position.legal_moves())
            assert deadwood(hand - {move[-2:]}) == least
            assert move.startswith("knock") == (least <= (10 if name == "greedy" else 0))
        elif position.phase != "forced draw":
            melds = (meld for chosen, _ in reference.arrangements(frozenset(hand | {top})) for meld in chosen)
            assert (move == "take") == any(top in meld for meld in melds)


def test_ties_and_random_moves_are_spread_evenly():
    for name, choices in (("greedy", 2), ("random", 11)):
        counts = Counter(load_player(name, seed=0).moves([POSITION] * 2200))
        assert len(counts) == choices and min(counts.values()) > 0.8 * 2200 / choices


def test_gin_hunter_calibrates_against_the_published_figure():
    (pairing,) = evaluate(["gin-hunter", "greedy"], matches=10_000, rules="standard").pairings
    # The true rate is just inside the range's upper end, so it is the interval that must meet the range.
    assert 0.62 <= pairing.match_win_rate.low <= 0.68


@pytest.mark.parametrize("rules", ["oklahoma", "club", "standard"])
@pytest.mark.slow
def test_the_ladder_of_strength(rules):
    for stronger, weaker, least in (
        ("expert", "greedy", 0.7),
        ("expert", "gin-hunter", 0.6),
        ("champion", "expert", 0.61),
    ):
        (pairing,) = evaluate([stronger, weaker], matches=1500, rules=rules, seed=11).pairings
        assert pairing.match_win_rate.low > least, (stronger, weaker)


@pytest.mark.only_on("linux")
def test_playing_a_bot_starts_no_telemetry(tmp_path):
    """onnxruntime keeps an identifier in the cache folder whenever its telemetry is on."""
    variables = {name: os.environ[name] for name in ("PATH", "NUMBA_CACHE_DIR") if name in os.environ}
    code = "import gin_agents, os; gin_agents.load_player('champion'); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert python(code, env=variables | {"HOME": str(tmp_path)}).stdout == "1\n"
    assert not list(tmp_path.rglob("*onnxruntime*"))
