"""The bot as WebAssembly, through its own calls."""

import json

import numpy as np
import pytest
import wasmtime
from helpers import POSITION, TINY

import gin_agents
from gin_agents.exporting import web
from gin_agents.exporting.verification import real_views
from gin_agents.exporting.wasm.binary import custom_section
from gin_agents.exporting.wasm.calls import CALLS
from gin_agents.exporting.wasm.module import ENGINE_FILE, RACE_FILE, SOURCES_SECTION
from gin_agents.exporting.wasm.runtime import WasmPlayer
from gin_env import CARDS, MOVES, Game, Position, arrange
from gin_env.kernels import problems
from tools.wasm_sources import sources_digest

OKLAHOMA = (-1, 0, 0, 25, 10, -1, 101, 0)


def flags(cards):
    return [card in cards for card in CARDS]


def test_the_shipped_engine_was_built_from_these_sources():
    sources = custom_section(SOURCES_SECTION, json.dumps(sources_digest()).encode())
    is_current = all(path.read_bytes().endswith(sources) for path in (ENGINE_FILE, RACE_FILE))
    assert is_current, "run make wasm"


def test_the_module_needs_no_imports_and_is_small(module):
    assert not wasmtime.Module.from_file(wasmtime.Engine(), module).imports and module.stat().st_size < 6e6
    assert sorted(path.name for path in module.parent.iterdir()) == ["bot.wasm", "okgin.d.mts", "okgin.mjs"]


@pytest.mark.parametrize(
    "settings",
    [
        {"algo": "dqn", "network": {"width": 36, "depth": 3}},
        {"observation": "planes", "network": {"kind": "mlp", "width": 12, "depth": 2}},
        {"observation": "insight"},
    ],
    ids=["dqn", "mlp", "insight"],
)
def test_any_built_in_bot_scores_the_same_under_wasmtime(settings, tmp_path):
    run, views = gin_agents.train(TINY | settings, steps=256, out=tmp_path / "run"), real_views(300)
    ours = gin_agents.load_player(run).assess(views)
    theirs = WasmPlayer(gin_agents.export(run, tmp_path / "bot.wasm").read_bytes()).assess(views)
    assert all(np.quantile(np.abs(one - other), 0.99) < 1e-3 for one, other in zip(ours, theirs, strict=True))


def test_wasmtime_plays_a_match_through_the_documented_calls(module):
    host, champion = WasmPlayer(module.read_bytes()), gin_agents.load_player("champion")
    host.call("new_game", *OKLAHOMA, 1, 2)
    hands, match_over = 0, False
    while not match_over:
        host.call("next_hand")
        host.call("look")
        dealer, scores, deck = (
            host.numbers[1],
            host.numbers[2:4].tolist(),
            [CARDS[each] for each in host.numbers[16:68]],
        )
        dealt = {"hands": [deck[:10], deck[10:20]], "upcard": deck[20], "stock": deck[21:]}
        game = Game.from_deal(**dealt, dealer=int(dealer), scores=scores)
        while not game.results:
            position = game.position()
            host.set_position(position)
            host.call("legal")
            assert {MOVES[each] for each in np.flatnonzero(host.numbers[:107])} == set(position.legal_moves())
            action = host.call("choose", 5, 0)
            host.call("arrange", *flags(position.hand))
            assert {CARDS[each] for each in np.flatnonzero(host.numbers[:52] == 3)} == {
                *arrange(position.hand).unmelded
            }
            assert host.call("play", action) == 0
            game.play(MOVES[action])
        host.call("look")
        (result,), over, points = game.results, host.numbers[4], host.numbers[7]
        assert over and points == result.points
        hands, match_over = hands + 1, host.numbers[8]
    assert hands > 1 and host.numbers[2:4].max() > 100

    host.call("lay_down", *flags("AS 2S 3S 7H 7D 7C JC QC KC 2D"), *flags("4S 9S 9H 9D 8C 6D 5H KH QD 2C"))
    assert [host.numbers[52 + CARDS.index(card)] for card in ("9S", "KH", "4S")] == [1, 3, 4]
    host.set_position(Position.from_dict(POSITION))
    move = champion.move(POSITION)
    points = [(host.call("play_to_the_end", MOVES.index(move), 0, world), host.floats[0])[1] for world in range(32)]
    (ours,) = (each for each in gin_agents.advise(champion, POSITION, 32).options if each.move == move)
    assert np.mean(points) == pytest.approx(ours.points.mean, abs=2.5)
    assert host.call("play_out", MOVES.index(move), 0, 0) == 0 and np.isfinite(host.floats[0])


def test_numbers_out_of_range_are_problems_and_not_other_moves(module):
    host = WasmPlayer(module.read_bytes())
    host.call("new_game", *OKLAHOMA, 1, 2)
    for action in (-1, 213):
        assert (
            problems.PROBLEMS[host.call("play", action)].format(number=host.numbers[0]).endswith(f"numbered {action}")
        )
    for upcard, moves in ((52, []), (0, [107])):
        assert (
            "numbered"
            in problems.PROBLEMS[host.call("position", *OKLAHOMA, 0, 0, 0, upcard, *[0] * 52, len(moves), *moves)]
        )
        assert host.call("assess") == -1


def test_export_checks_the_module_before_writing(runs, module, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "build_module", lambda *_: module.read_bytes())
    with pytest.raises(ValueError, match="nothing was written"):
        gin_agents.export(runs["ppo"], tmp_path / "bot.wasm")
    assert not any(tmp_path.iterdir())


def test_the_module_refuses_a_wild_rule_level_or_score(module):
    host, hand = WasmPlayer(module.read_bytes()), flags(POSITION["hand"][:10])
    assert host.call("new_game", 99, *OKLAHOMA[1:], 1, 2) == problems.BAD_RULE
    assert host.call("position", *OKLAHOMA, 500, 0, 0, 19, *hand, 0) == problems.BAD_SCORE
    assert host.call("position", *OKLAHOMA, 100, 0, 0, 19, *hand, 0) == problems.SOUND
    assert [host.call("choose", level, 0) >= 0 for level in (-1, 0, 5, 9)] == [False, True, True, False]


def test_no_numbers_at_all_make_the_module_trap(module):
    host, random = WasmPlayer(module.read_bytes()), np.random.default_rng(0)
    for _ in range(4000):
        name = random.choice(list(CALLS))
        host.set_position(Position.from_dict(POSITION))
        host.numbers[:] = random.choice([-(2**31), -2, -1, 0, 0, 0, 0, 1, 1, 11, 52, 107, 2**31 - 1], 512)
        host.call(name, *OKLAHOMA[: 8 * random.integers(2)])
    host.set_position(Position.from_dict(POSITION))
    assert MOVES[host.call("assess")] == gin_agents.load_player("champion").move(POSITION)
