"""okgin.mjs under Node."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from helpers import DATA, HOUSE_RULES, POSITION, ROOT, case, needs, node, positions, snapshot_of
from tricky_tables import IMPOSSIBLE, READINGS, SNAPSHOT, followed_games, misread_piles, two_key_hands, wild_snapshots

import gin_agents
from gin_env import Position, read_records

pytestmark = needs("node", "npm")
SAMPLE_RULES = ("oklahoma", "club", "standard")
KNOCK_WITH_8 = case("knock-with-8.json")


@pytest.mark.parametrize(("level", "seed"), [(5, 0), (3, 7), (1, 4_000_000_000), (2.5, 1), (0, 2)])
def test_node_makes_pythons_moves_at_each_level(module, level, seed):
    sample = [each.to_dict() for rules in SAMPLE_RULES for each in positions(350, rules)]
    sample.append(case("champion-passes-winning-gin.json"))
    moves = node(module, f"return given.map((each) => bot.move(each, {{ level: {level}, seed: {seed} }}))", sample)
    assert np.mean(np.array(moves) == gin_agents.load_player(f"level:{level}", seed=seed).moves(sample)) >= 0.999
    assert moves[-1] == "take"


@pytest.mark.parametrize(
    "position", [POSITION, KNOCK_WITH_8 | {"score": [60, 30]}, SNAPSHOT], ids=["early", "knock", "snapshot"]
)
def test_advice_and_its_race_are_pythons(module, champion, position):
    plain, played = node(module, "return [bot.advise(given), bot.advise(given, { worlds: 96, seed: 3 })]", position)
    for theirs, worlds in ((plain, None), (played, 96)):
        ours = json.loads(json.dumps(gin_agents.advise(champion, position, worlds, seed=3).to_dict()))
        for option in ours["options"]:
            figures = option.keys() & {"preference", "points", "cost", "match_win"}
            option |= {key: pytest.approx(option[key], abs=2e-3) for key in figures}
        assert theirs == ours | {"value": pytest.approx(ours["value"], abs=2e-3)}


def test_a_seat_that_has_time_to_think_makes_the_moves_of_pythons_search(module, champion):
    sample = [each for rules in SAMPLE_RULES for each in positions(20, rules)]
    code = """
    performance.now = () => 0;
    const moves = [];
    for (const each of given) moves.push(await bot.newSeat({ seed: 3 }).think(each, { milliseconds: 48 }));
    return moves;"""
    moves = np.array(node(module, code, [each.to_dict() for each in sample]))
    assert np.mean(moves == gin_agents.load_player("search:48:champion", seed=3).moves(sample)) > 0.95
    assert (moves != champion.moves(sample)).any()


def test_thinking_ends_with_its_time_or_its_signal_and_keeps_a_levels_lapses(module):
    code = """
    let clock = 0;
    performance.now = () => clock++;
    const spent = [], lapses = [], stopped = new AbortController();
    for (const milliseconds of [0, 40]) {
      const began = clock;
      await bot.newSeat().think(given[0], { milliseconds });
      spent.push(clock - began);
    }
    for (const each of given) {
      const lapse = bot.move(each, { level: 0 });
      if (lapse !== bot.move(each)) lapses.push(lapse === await bot.newSeat({ level: 0 }).think(each));
    }
    const thought = bot.newSeat().think(given[0], { milliseconds: 1e6, signal: stopped.signal });
    stopped.abort("no more");
    return [spent, lapses, await thought.catch((reason) => reason)];"""
    spent, lapses, reason = node(module, code, [POSITION, *(each.to_dict() for each in positions(30))])
    assert spent[0] < 5 and 40 <= spent[1] < 45 and len(lapses) > 3 and all(lapses) and reason == "no more"


def test_a_seat_remembers_the_move_that_it_thought_of_and_never_throws_a_card_back(module):
    code = """
    const game = bot.newGame({ rules: "standard", seed: 2 }), seat = bot.newSeat({ rules: "standard" }), afresh = [];
    for (let pile; !game.results.length;) {
      const { hand, moves, upcard, dealer } = game.position();
      pile = [upcard];
      for (const move of moves) move === "take" ? pile.pop() : move.includes(" ") && pile.push(move.slice(-2));
      const phase = game.legalMoves().includes("pass") ? "offer" : moves.join() === "pass,pass" ? "forced draw" : null;
      const thinker = game.toMove ? seat : bot.newSeat({ rules: "standard" });
      game.play(await thinker.think({ hand, discard_pile: pile, dealer, phase }, { milliseconds: 20 }));
      if (thinker === seat) afresh.push(seat.startedAfresh);
    }
    return [afresh, seat.save().seen.at(-1).played];"""
    afresh, played = node(module, code)
    assert len(afresh) > 4 and not any(afresh[1:]) and played


@pytest.mark.slow
def test_hands_played_in_javascript_are_sound_records(module, tmp_path):
    code = """
    const played = [];
    for (let seed = 0; played.length < 1000; seed++) {
      const game = bot.newGame({ rules: given[seed % given.length], seed });
      while (!game.over) game.play(seed % 40 ? bot.move(game.position(), { level: 1 }) : game.legalMoves()[0]);
      played.push(...game.records().map((hand, at) => [hand, game.results[at]]));
    }
    return played;"""
    played = node(module, code, [*SAMPLE_RULES, {"gin_bonus": 20, "next_dealer": "loser"}, *HOUSE_RULES.values()])
    (tmp_path / "hands.jsonl").write_text("".join(json.dumps(hand) + "\n" for hand, _ in played))
    results = [json.loads(json.dumps(hand.result, default=vars)) for hand in read_records(tmp_path / "hands.jsonl")]
    assert results == [result for _, result in played] and len({result["kind"] for result in results}) == 4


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
        assert thrown.partition(": ")[2].startswith(str(raised.value).partition("[")[0])
    assert move == gin_agents.load_player("champion").move(POSITION)


def test_an_illegal_move_and_a_truncated_or_foreign_module_are_refused(module):
    code = """
    const [bytes, game] = [readFileSync("bot.wasm"), bot.newGame({ seed: 1 })];
    const modules = [bytes.subarray(0, 5000), bytes.subarray(0, -1), bytes.subarray(0, 8)];
    const refusals = await Promise.all(modules.map((each) => attempt(() => loadBot(each))));
    return [...refusals, await attempt(() => game.play("stock")), game.legalMoves()];"""
    *refusals, illegal, legal = node(module, code)
    assert all("truncated" in each for each in refusals) and "not a bot from `okgin export`" in refusals[-1]
    assert (illegal, legal) == (
        "illegal-move: illegal move 'stock': the move due is 'take' or 'pass'",
        ["take", "pass"],
    )


def test_the_example_plays_a_match_and_a_stored_module_keeps_its_moves(module, tmp_path):
    for path in (ROOT / "examples" / "web.mjs", *module.parent.iterdir(), DATA / "v2" / "stored.wasm"):
        shutil.copy(path, tmp_path)
    assert "Level 5 scored" in subprocess.check_output(["node", tmp_path / "web.mjs"], text=True)
    sample = [json.loads(line) for line in (DATA / "v1" / "positions.jsonl").read_text().splitlines()]
    moves = node(tmp_path / "stored.wasm", "return given.map((each) => bot.move(each))", sample)
    assert moves == json.loads((DATA / "v2" / "moves.json").read_text())
    code = (
        """return [bot.advise(given, { worlds: 8 }), await attempt(() => bot.newSeat()), bot.newGame().legalMoves()]"""
    )
    advice, refusal, legal = node(tmp_path / "stored.wasm", code, POSITION)
    assert advice["options"][0]["worlds"] == 8 and refusal.startswith("old-module") and legal == ["take", "pass"]


def test_snapshots_get_pythons_moves_and_pythons_refusals(module, champion):
    snapshots = list(wild_snapshots(300))
    code = "return Promise.all(given.map((each) => attempt(() => bot.move(each))))"
    answers = node(module, code, [*(given for given, _, _ in READINGS), *snapshots])
    for (given, error_code, message), answer in zip(READINGS, answers, strict=False):
        assert (
            answer.startswith(f"{error_code}: ") and message in answer if error_code else answer == champion.move(given)
        )
    assert np.mean(np.array(answers[len(READINGS) :]) == champion.moves(snapshots)) > 0.99


def test_seats_fed_bare_snapshots_move_as_with_the_full_history(module, champion):
    games = followed_games(18)
    code = """
    const seats = given.map(() => bot.newSeat()), moves = given.map(() => []);
    for (let at = 0; at < 500; at++) {
      given.forEach((seen, each) => seen[at] && moves[each].push(seats[each].move(seen[at])));
      await attempt(() => seats[0].move({ hand: "AS", discard_pile: [] }));
    }
    return moves.flat();"""
    moves = node(module, code, [[snapshot_of(each, "dealer") for each in seen] for seen in games])
    assert np.mean(np.array(moves) == champion.moves([each for seen in games for each in seen])) > 0.99


def test_an_option_takes_effect_or_is_refused(module):
    tries = {
        'bot.newGame("club")': "bad-value",
        "bot.newGame({ rules: [] })": "bad-value",
        "bot.newGame({ rule: 'club' })": "unknown-option",
        "bot.move(given, { levle: 2 })": "unknown-option",
        "bot.move(given, 2)": "bad-value",
        "bot.move(given, { level: 5.5 })": "bad-value",
        "bot.move(given, { seed: 0.5 })": "bad-value",
        "bot.move(null)": "bad-value",
        "bot.newSeat({ rules: { stock_wall: 3 } })": "bad-value",
        "bot.hint(given, { signal: 1 })": "bad-value",
        "bot.newSeat().think(given, { milliseconds: -1 })": "bad-value",
        "bot.newSeat().think(given, { worlds: 8 })": "unknown-option",
        "bot.advise(given, { world: 2 })": "unknown-option",
        "loadBot()": "bad-module",
        "loadBot('nowhere.wasm')": "bad-module",
    }
    answers = node(module, f"return Promise.all([{', '.join(f'attempt(() => {each})' for each in tries)}])", POSITION)
    assert [answer.partition(":")[0] for answer in answers] == list(tries.values())


def test_an_option_of_another_call_is_refused_but_the_index_from_map_is_not(module):
    code = "return [[given].map(bot.move)[0], await attempt(() => bot.advise(given, { level: 2 }))]"
    move, refusal = node(module, code, POSITION)
    assert move == gin_agents.load_player("champion").move(POSITION)
    assert refusal.startswith("unknown-option: ") and "level" in refusal


def test_a_bot_loads_from_anything_and_games_work_in_a_proxy_with_any_seed(module):
    code = """
    const bytes = readFileSync("bot.wasm"), padded = new Uint8Array([0, ...bytes]).subarray(1);
    const sources = [Promise.resolve(new Response(bytes)), new Blob([bytes]), new WebAssembly.Module(bytes), padded,
      new DataView(padded.buffer, 1), { default: "bot.wasm" }, `data:;base64,${bytes.toString("base64")}`];
    const moves = await Promise.all(sources.map(async (source) => (await loadBot(source)).move(given)));
    const deep = (target) => new Proxy(target, { get(...where) {
      const value = Reflect.get(...where);
      return value && typeof value === "object" ? deep(value) : value;
    } });
    const game = deep(bot.newGame({ seed: -(2n ** 70n) - 5n }));
    while (!game.over) game.play(bot.move(game.position(), { level: 1, seed: Date.UTC(2030, 1) }));
    return [moves, game.scores[game.winner], game.records().length === game.results.length];"""
    moves, score, is_whole = node(module, code, POSITION)
    assert len(moves) == 7 and len(set(moves)) == 1 and score > 100 and is_whole


@pytest.mark.slow
def test_a_hints_headline_and_table_never_disagree(module):
    sample = [each.to_dict() for rules in SAMPLE_RULES for each in positions(340, rules, player="level:4")]
    code = """
    let ticks = 0;
    performance.now = () => ticks++ / 100;  // a budget of steps, not of time
    const hints = [];
    for (const [at, each] of given.entries()) hints.push(await bot.hint(each, { milliseconds: at % 25 ? 0.3 : 2 }));
    return [hints, given.map((each) => bot.move(each))];"""
    hints, own_moves = node(module, code, sample)
    for hint, own in zip(hints, own_moves, strict=True):
        costs = {option["move"]: option.get("cost") for option in hint["options"]}
        assert hint["move"] == hint["options"][0]["move"] and 1 <= len(hint["reasons"]) <= 3
        assert hint["move"] == own or (costs[hint["move"]]["mean"] == 0 and costs[own]["low"] > 0)
        assert hint["move"] not in hint["close"] and all(costs[move]["low"] <= 0 for move in hint["close"])
        assert all(costs[move]["low"] > 0 and move not in hint["close"] for move in hint["worse"])
    assert len(hints) > 1000 and sum("cost" in hint["options"][0] for hint in hints) > 200


def test_a_hint_can_be_called_off(module):
    code = "return bot.hint(given, { milliseconds: 1e9, signal: AbortSignal.timeout(50) }).catch((error) => error.name)"
    assert node(module, code, POSITION) == "TimeoutError"


def test_from_two_keys_it_avoids_the_cards_that_python_avoids(module):
    played = list(two_key_hands(gin_agents.load_player("level:1", seed=1), range(60)))
    code = "return given.map((each) => bot.move(each, { level: 1, seed: 1 }))"
    assert node(module, code, [snapshot for snapshot, _, _ in played]) == [move for _, move, _ in played]


def test_a_seat_names_a_misread_pile(module):
    code = """return Promise.all(given.map((snapshots) => attempt(() => {
      const seat = bot.newSeat();
      return snapshots.map((each) => seat.position(each));
    })));"""
    piles = misread_piles(0)
    for message, error in zip(piles, node(module, code, list(piles.values())), strict=True):
        assert error.startswith("misread-pile: ") and message in error


def test_a_bot_whose_values_were_never_measured_plays_to_the_end_in_both_languages(runs, tmp_path):
    module = gin_agents.export(runs["ppo"], tmp_path / "bot.wasm")
    theirs = node(module, "return bot.advise(given, { worlds: 4 }).options.map((each) => each.points.mean)", POSITION)
    ours = [each.points.mean for each in gin_agents.advise(runs["ppo"], POSITION, 4).options]
    assert all(4 * points % 1 == 0 for points in ours + theirs)  # whole points, in four worlds
