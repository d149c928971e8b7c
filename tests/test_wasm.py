"""The bot as WebAssembly, from wasmtime and from Node."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import wasmtime
from helpers import DATA, POSITION, ROOT, TINY, case, needs, positions
from test_positions import IMPOSSIBLE

import gin_agents
from gin_agents.exporting import web
from gin_agents.exporting.checking import real_views
from gin_agents.exporting.wasm.binary import custom_section
from gin_agents.exporting.wasm.module import ENGINE_FILE, SOURCES_SECTION, sources_digest
from gin_agents.exporting.wasm.runtime import WasmPlayer
from gin_env import CARDS, MOVES, Game, Position, arrange, read_records
from gin_env.game.position import to_views
from gin_env.kernels import PROBLEMS

SAMPLE_RULES = ("oklahoma", "club", "standard")


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return gin_agents.export("champion", tmp_path_factory.mktemp("web") / "bot.wasm")


def flags(cards):
    return [card in cards for card in CARDS]


def node(module, code, given=None):
    """Runs code that has `bot`, `given` and `attempt`, and returns what it returns."""
    script = f"""
    import {{ readFileSync }} from "node:fs";
    import {{ loadBot }} from "./okgin.mjs";
    const bot = await loadBot("{module.name}"), given = JSON.parse(readFileSync(0, "utf8"));
    const attempt = (act) => Promise.resolve().then(act).catch((error) => `${{error.name}}: ${{error.message}}`);
    console.log(JSON.stringify(await (async () => {{ {code} }})()));"""
    done = subprocess.run(
        ["node", "--input-type=module", "-e", script],
        input=json.dumps(given),
        cwd=module.parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_shipped_engine_was_built_from_these_sources():
    is_current = ENGINE_FILE.read_bytes().endswith(
        custom_section(SOURCES_SECTION, json.dumps(sources_digest()).encode())
    )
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
    host.call("new_game", *real_views(1)["rules"][0].tolist(), 1, 2)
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
            host.set_position(to_views([position])[0])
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
    host.set_position(to_views([POSITION])[0])
    points = [
        (host.call("play_out", MOVES.index(champion.move(POSITION)), 0, at), host.floats[0])[1] for at in range(32)
    ]
    (ours,) = (
        each for each in gin_agents.advise(champion, POSITION, 32).options if each.move == champion.move(POSITION)
    )
    assert np.mean(points) == pytest.approx(ours.points.mean, abs=2.5)


def test_numbers_out_of_range_are_problems_and_not_other_moves(module):
    host, view = WasmPlayer(module.read_bytes()), to_views([POSITION])[0]
    host.call("new_game", *view["rules"].tolist(), 1, 2)
    for action in (-1, 213):
        assert PROBLEMS[host.call("play", action)].format(number=host.numbers[0]).endswith(f"numbered {action}")
    for upcard, moves in ((52, []), (0, [107])):
        assert (
            "numbered"
            in PROBLEMS[host.call("position", *view["rules"].tolist(), 0, 0, 0, upcard, *[0] * 52, len(moves), *moves)]
        )
        assert host.call("assess") == -1


def test_export_checks_the_module_before_writing(runs, module, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "build_module", lambda *_: module.read_bytes())
    with pytest.raises(ValueError, match="nothing was written"):
        gin_agents.export(runs["ppo"], tmp_path / "bot.wasm")
    assert not any(tmp_path.iterdir())


@needs("node")
@pytest.mark.parametrize(("level", "seed"), [(5, 0), (3, 7), (1, 4_000_000_000)])
def test_node_makes_pythons_moves_at_each_level(module, level, seed):
    sample = [each.to_dict() for rules in SAMPLE_RULES for each in positions(350, rules)]
    sample.append(case("champion-passes-winning-gin.json"))
    moves = node(module, f"return given.map((each) => bot.move(each, {{ level: {level}, seed: {seed} }}))", sample)
    assert np.mean(np.array(moves) == gin_agents.load_player(f"level:{level}", seed=seed).moves(sample)) >= 0.999
    assert moves[-1] == "take"


@needs("node")
@pytest.mark.parametrize(
    "position", [POSITION, case("knock-with-8.json") | {"score": [60, 30]}], ids=["early", "knock"]
)
def test_advice_is_pythons(module, position):
    plain, played = node(module, "return [bot.advise(given), bot.advise(given, { worlds: 32 })]", position)
    champion = gin_agents.load_player("champion")
    ours = json.loads(json.dumps(gin_agents.advise(champion, position).to_dict()))
    for option in ours["options"]:
        option["preference"] = pytest.approx(option["preference"], abs=2e-3)
    assert plain == ours | {"value": pytest.approx(ours["value"], abs=0.02)}
    points = {option.move: option.points.mean for option in gin_agents.advise(champion, position, 32).options}
    # The worlds are the same ones, but for the odd swap that rounding decides.
    assert {option["move"]: option["points"]["mean"] for option in played["options"]} == pytest.approx(points, abs=2.5)


@needs("node")
def test_hands_played_in_javascript_are_sound_records(module, tmp_path):
    code = """
    const played = [];
    for (let seed = 0; played.length < 1000; seed++) {
      const game = bot.newGame({ rules: given[seed % given.length], seed });
      while (!game.over) game.play(seed % 40 ? bot.move(game.position(), { level: 1 }) : game.legalMoves()[0]);
      played.push(...game.records().map((hand, at) => [hand, game.results[at]]));
    }
    return played;"""
    played = node(module, code, [*SAMPLE_RULES, {"gin_bonus": 20, "next_dealer": "loser"}])
    (tmp_path / "hands.jsonl").write_text("".join(json.dumps(hand) + "\n" for hand, _ in played))
    results = [json.loads(json.dumps(hand.result, default=vars)) for hand in read_records(tmp_path / "hands.jsonl")]
    assert results == [result for _, result in played] and len({result["kind"] for result in results}) == 4


@needs("node")
def test_an_impossible_position_throws_what_python_raises_and_the_bot_goes_on(module):
    changes = [change for change, message in IMPOSSIBLE if "did you mean" not in message]
    code = "return Promise.all(given.map((each) => attempt(() => bot.move(each))))"
    *errors, move = node(
        module,
        code,
        [*(POSITION | change for change in changes), POSITION | {"hand": "♠A ♠2 ♠3 5h5d5c D8 D9 JC,QH;4C"}],
    )
    for change, thrown in zip(changes, errors, strict=True):
        with pytest.raises(ValueError) as raised:
            Position.from_dict(POSITION | change)
        assert thrown.startswith("Error: " + str(raised.value).partition("[")[0])
    assert move == gin_agents.load_player("champion").move(POSITION)


@needs("node")
def test_an_illegal_move_and_a_truncated_or_foreign_module_are_refused(module):
    code = """
    const [bytes, game] = [readFileSync("bot.wasm"), bot.newGame({ seed: 1 })];
    const modules = [bytes.subarray(0, 5000), bytes.subarray(0, -1), bytes.subarray(0, 8)];
    const refusals = await Promise.all(modules.map((each) => attempt(() => loadBot(each))));
    return [...refusals, await attempt(() => game.play("stock")), game.legalMoves()];"""
    *refusals, illegal, legal = node(module, code)
    assert all("truncated" in each for each in refusals) and "not a bot from `okgin export`" in refusals[-1]
    assert (illegal, legal) == ("Error: illegal move 'stock': the move due is 'take' or 'pass'", ["take", "pass"])


@needs("node")
def test_the_example_plays_a_match_and_a_stored_module_keeps_its_moves(module, tmp_path):
    for path in (ROOT / "examples" / "web.mjs", *module.parent.iterdir(), DATA / "v2" / "stored.wasm"):
        shutil.copy(path, tmp_path)
    assert "Level 5 scored" in subprocess.check_output(["node", tmp_path / "web.mjs"], text=True)
    sample = [json.loads(line) for line in (DATA / "v1" / "positions.jsonl").read_text().splitlines()]
    moves = node(tmp_path / "stored.wasm", "return given.map((each) => bot.move(each))", sample)
    assert moves == json.loads((DATA / "v2" / "moves.json").read_text())


def test_each_level_beats_the_one_below_and_none_breaks_a_meld_at_random():
    for level in range(1, 5):
        (pairing,) = gin_agents.evaluate([f"level:{level + 1}", f"level:{level}"], hands=1500, seed=5).pairings
        assert pairing.points_per_hand.low > 0
    sample = [each for each in positions(1500) if each.phase == "discard"]
    usual, weakest = (gin_agents.load_player(name).moves(sample) for name in ("champion", "level:1"))
    lapses = [(each, move) for each, move, other in zip(sample, weakest, usual, strict=True) if move != other]
    assert len(lapses) > 100 and all(move[-2:] in arrange(each.hand).unmelded for each, move in lapses)
    assert gin_agents.load_player("level:5").moves(sample) == usual
