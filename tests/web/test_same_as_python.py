"""What the pages work out by themselves, without a kernel, is held to the same cases as Python."""

import dataclasses
import json

import pytest
from helpers import HOUSE_RULES, ROOT, case, needs, node

import gin_agents
from gin_env import Game, HandResult, describe, read_records, settle

pytestmark = needs("node")
CASES = case("twice-written.json")


def mapped(module, file, function, calls):
    """Returns what a function of the pages gives for each list of arguments."""
    address = json.dumps((ROOT / "agents" / "gin_agents" / "web" / file).as_uri())
    code = f"const {{ {function} }} = await import({address}); return given.map((each) => {function}(...each));"
    return node(module, code, calls)


@pytest.mark.parametrize("match", CASES["settlements"])
def test_a_match_is_settled_alike(match, module):
    results = [HandResult("draw" if winner is None else "knock", winner, points) for winner, points in match["hands"]]
    scores = [sum(each.points for each in results if each.winner == seat) for seat in (0, 1)]
    game = {"results": [{"winner": each.winner} for each in results], "scores": scores, "winner": match["winner"]}
    (rows,) = mapped(module, "table/results.mjs", "settlement", [[game]])
    assert rows[-1][1:] == list(settle(results)) == match["totals"]


@pytest.mark.parametrize("rule", CASES["rules_in_words"], ids=lambda rule: str(rule["rules"]))
def test_a_house_rule_is_worded_alike(rule, module):
    usual, changed = (Game({"base": "standard"} | fields, seed=0).position() for fields in ({}, rule["rules"]))
    calls = [[dataclasses.asdict(position.rules)] for position in (usual, changed)]
    usual_lines, changed_lines = mapped(module, "table/words.mjs", "rulesInForce", calls)
    assert rule["says"] in " ".join(changed_lines) and rule["says"] in describe(changed)
    assert rule["says"] not in " ".join(usual_lines) and rule["says"] not in describe(usual)


@pytest.mark.parametrize("rules", ["oklahoma", *HOUSE_RULES.values()], ids=["oklahoma", *HOUSE_RULES])
def test_a_record_is_replayed_alike(rules, module, tmp_path):
    record = tmp_path / "hands.jsonl"
    gin_agents.evaluate(["random", "gin-hunter"], hands=6, rules=rules, record=record)
    hands = list(read_records(record))
    is_eleven = hands[0].rules.opening == "eleven"
    calls = [[json.loads(line), is_eleven] for line in record.read_text().splitlines()]
    for hand, steps in zip(hands, mapped(module, "viewer/steps.mjs", "stepsOf", calls), strict=True):
        game = hand.start()
        for move, step in zip(hand.moves, steps[:-1], strict=True):
            position = game.position()
            assert step["seat"] == game.to_move and len(step["stock"]) == position.stock_left
            assert set(step["held"][game.to_move]) == set(position.hand)
            assert step.get("top") == (position.discard_pile[-1] if position.discard_pile else None)
            game.play(move)
