import pytest

from gin_agents import Results, evaluate
from gin_env import HandResult, read_records, settle

CLOSE = [HandResult("knock", 0, 30), HandResult("draw", None, 0), HandResult("gin", 1, 45), HandResult("gin", 0, 80)]
SHUTOUT = [HandResult("gin", 1, 60), HandResult("gin", 1, 50)]


@pytest.mark.parametrize(
    ("results", "options", "totals"),
    [
        (CLOSE, {}, (110 + 50 + 100, 45 + 25)),
        (CLOSE, {"box_bonus": 20, "game_bonus": 0, "shutout": "total"}, (150, 65)),
        (SHUTOUT, {}, (0, 110 + 50 + 200)),
        (SHUTOUT, {"shutout": "total"}, (0, 520)),
        (SHUTOUT, {"shutout": 40}, (0, 300)),
        (SHUTOUT, {"shutout": None}, (0, 260)),
        (CLOSE[:2], {}, (55, 0)),  # it ended in draws, so nobody won
    ],
)
def test_totals(results, options, totals):
    assert settle(results, **options) == totals


@pytest.mark.parametrize(
    ("results", "options", "message"),
    [
        ([], {}, "no hands"),
        ([3], {}, "not 3"),
        (CLOSE, {"box_bonus": -1}, "box_bonus"),
        (CLOSE, {"shutout": "triple"}, "shutout"),
    ],
)
def test_mistakes_are_named(results, options, message):
    with pytest.raises(ValueError, match=message):
        settle(results, **options)


def test_the_arena_settles_each_match_as_settle_does(tmp_path):
    results = evaluate(["expert", "greedy"], matches=30, settle={"box_bonus": 20}, record=tmp_path / "hands.jsonl")
    match, margins = [], []
    for hand in read_records(tmp_path / "hands.jsonl"):
        match.append(result := hand.result)
        if result.winner is not None and hand.scores[result.winner] + result.points >= 101:
            totals, seat, match = settle(match, box_bonus=20), hand.players.index("expert"), []
            margins.append(totals[seat] - totals[1 - seat])
    settled = results.pairings[0].settled_per_match
    assert len(margins) == 30 and settled.low < settled.mean == pytest.approx(sum(margins) / 30)
    results.save(tmp_path / "results.json")
    assert Results.load(tmp_path / "results.json").pairings[0].settled_per_match == settled
