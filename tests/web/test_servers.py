"""What a server needs, in both languages: a seat that can be saved, a defence, and hosts that forbid compiling."""

import json
import random
import re
import subprocess

import pytest
import reference
from helpers import DATA, POSITION, ROOT, meld_rich_deal, needs, node, python, snapshot_of
from tricky_tables import followed_games, wild_snapshots

import gin_agents
from gin_env import Seat, arrange, defend, score_knock

pytestmark = needs("node", "npm")
WAYS = """
return given.map((snapshots) => {
  const [one, strict, states] = [bot.newSeat(), bot.newSeat(), [null]];
  const anew = snapshots.map((each) => {
    const seat = bot.newSeat({ state: JSON.parse(JSON.stringify(states.at(-1))) });
    const move = seat.move(each);
    states.push(seat.save());
    return move;
  });
  const twice = snapshots.map((each, at) => {
    const move = strict.move(each);
    const turn = each.hand.length === 11 && snapshots[at - 1]?.hand.length === 10 ? [snapshots[at - 1], each] : [each];
    return [move, ...turn.map((again) => strict.move(again))].filter((_, run) => run === 0 || run === turn.length);
  });
  return { once: snapshots.map((each) => [one.move(each), one.startedAfresh]), anew, twice, states: states.slice(1) };
});"""


@pytest.fixture(scope="module")
def hands():
    """Each seat's snapshots: with the dealer, with the fewest keys, and of tables that no play could give."""
    games = followed_games(6)
    return [[snapshot_of(each, *["dealer"][: at % 2]) for each in seen[:70]] for at, seen in enumerate(games)] + [
        list(wild_snapshots(30))
    ]


def ask(seat, player, snapshot):
    position = seat.position(snapshot)
    seat.played(move := player.move(position))
    return position, move


def test_a_new_seat_for_each_decision_and_a_turn_run_twice_lose_nothing_in_python(hands):
    player = gin_agents.load_player("expert")
    for snapshots in hands:
        one, strict, state = Seat(), Seat(), None
        for at, snapshot in enumerate(snapshots):
            wanted = ask(one, player, snapshot)
            anew = Seat(state=json.loads(json.dumps(state)))
            assert ask(anew, player, snapshot) == ask(strict, player, snapshot) == wanted
            state = anew.save()
            is_second = at and len(snapshot["hand"]) == 11 and len(snapshots[at - 1]["hand"]) == 10
            again = [ask(strict, player, each) for each in snapshots[at - is_second : at + 1]]
            assert again[-1] == wanted and one.started_afresh == anew.started_afresh == strict.started_afresh
            assert state == one.save() and len(json.dumps(state)) < 3000


def test_they_lose_nothing_in_javascript_and_each_language_reads_the_others_state(hands, module):
    handed_back = []
    for snapshots, found in zip(hands, node(module, WAYS, hands), strict=True):
        moves, afresh = map(list, zip(*found["once"], strict=True))
        assert moves == found["anew"] and [[move, move] for move in moves] == found["twice"]
        ours = Seat()
        for at, snapshot in enumerate(snapshots):
            before = ours.save()
            position = ours.position(snapshot)
            ours.played(moves[at])
            assert ours.started_afresh == afresh[at]
            assert Seat(state=found["states"][at - 1] if at else None).position(snapshot) == position
            handed_back.append((before, snapshot, list(position.moves)))
        assert afresh[0] and (snapshots is hands[-1] or sum(afresh) < len(afresh) / 4)
    code = "return given.map(([state, snapshot]) => bot.newSeat({ state }).position(snapshot).moves)"
    assert node(module, code, handed_back) == [moves for _, _, moves in handed_back]


def test_a_stored_state_opens_and_a_damaged_one_is_refused(module):
    stored = json.loads((DATA / "v4" / "seat.json").read_text())
    state = stored["state"]
    assert list(Seat(state=state).position(stored["snapshot"]).moves) == stored["moves"]
    damaged = [{"version": 2, "seen": []}, {}, "text", {"version": 1, "seen": [None]}]
    for key, value in (("history", {"moves": "take"}), ("told_upcard", "ZZ"), ("snapshot", {}), ("followed", 3)):
        damaged.append(state | {"seen": [state["seen"][0] | {key: value}]})
    for each in damaged:
        with pytest.raises(ValueError, match="state"):
            Seat(state=each)
    code = """const follow = (state) => attempt(() => bot.newSeat({ state }).position(given.snapshot).moves);
    return Promise.all(given.states.map(follow));"""
    moves, *refusals = node(module, code, {"snapshot": stored["snapshot"], "states": [state, *damaged]})
    assert moves == stored["moves"] and all(re.match("bad-value: .*state", each) for each in refusals)


def knocks(count):
    """(the knocker's cards, the defender's), from deals that abound in melds."""
    dice = random.Random(0)
    while count:
        knocker, defender = meld_rich_deal(dice)["hands"]
        if arrange(knocker).deadwood <= 10:
            count -= 1
            yield knocker, defender


def check_playable(defence, hand, declared):
    melds = [set(meld) for meld in declared]
    for card, at in defence.layoffs:
        melds[at].add(card)
        assert reference.is_meld(frozenset(melds[at]))
    used = [*(card for meld in defence.melds for card in meld), *(each.card for each in defence.layoffs)]
    assert sorted([*used, *defence.unmelded]) == sorted(hand) and reference.total(defence.unmelded) == defence.deadwood
    assert all(reference.is_meld(frozenset(meld)) for meld in defence.melds)


def check_javascript(module, cases):
    for (hand, melds), theirs in zip(
        cases, node(module, "return given.map((each) => bot.defend(...each))", cases), strict=True
    ):
        ours = defend(hand, melds)
        assert theirs == json.loads(json.dumps(vars(ours) | {"layoffs": [each._asdict() for each in ours.layoffs]}))


@pytest.mark.parametrize("count", [500, pytest.param(10_000, marks=pytest.mark.slow)])
def test_the_defence_is_the_engines(count, module):
    cases, laid_off = [], 0
    for knocker, defender in knocks(count):
        showdown = score_knock(knocker, defender, {"knock_limit": 10})
        melds = arrange(knocker).melds
        defence = defend(defender, melds)
        check_playable(defence, defender, melds)
        theirs = showdown.defender
        assert (defence.melds, defence.unmelded, defence.deadwood) == (theirs.melds, theirs.unmelded, theirs.deadwood)
        cases.append((defender, melds))
        laid_off += len(defence.layoffs)
    assert laid_off > count / 2
    check_javascript(module, cases)


def test_the_defence_is_the_best_against_melds_that_are_not_the_engines_choice(module):
    dice, cases = random.Random(1), []
    for knocker, defender in knocks(400):
        melds, left = dice.choice(reference.arrangements(frozenset(knocker)))
        defence = defend(defender, [sorted(meld) for meld in melds])
        check_playable(defence, defender, melds)
        choices = reference.arrangements(frozenset(defender))
        assert defence.deadwood == min(
            reference.least_after_layoffs(rest, melds if left else ()) for _, rest in choices
        )
        cases.append((defender, [sorted(meld) for meld in melds]))
    check_javascript(module, cases)


def test_bad_melds_are_refused_in_the_same_words(module):
    hand = POSITION["hand"][:10]
    cases = [(hand, ["KS KH"]), (hand, ["QC KC AC"]), (hand, ["AS AH AD"]), (hand[:9], []), (hand, "KS KH KD")]
    refusals = node(module, "return Promise.all(given.map((each) => attempt(() => bot.defend(...each))))", cases)
    for case, refusal in zip(cases, refusals, strict=True):
        with pytest.raises(ValueError) as refused:
            defend(*case)
        assert refusal.partition(": ")[2] == str(refused.value)


def test_a_strict_host_runs_a_module_that_it_compiled_and_is_told_what_it_forbids(module):
    code = """
    const bytes = readFileSync("bot.wasm"), compiled = new WebAssembly.Module(bytes), { instantiate } = WebAssembly;
    const refuse = async () => { throw new WebAssembly.CompileError("Wasm code generation disallowed by embedder"); };
    WebAssembly.compile = refuse;
    WebAssembly.instantiate = (source) => (source === compiled ? instantiate(source) : refuse());
    const strict = await loadBot(compiled), forbidden = await attempt(() => loadBot(bytes));
    delete globalThis.WebAssembly;
    const [own, usual] = [strict, bot].map((each) => each.advise(given, { worlds: 4 }));
    return [own, usual, forbidden, await attempt(() => loadBot(bytes))];"""
    own, usual, forbidden, absent = node(module, code, POSITION)
    assert own == usual and own["options"][0]["worlds"] == 4
    assert (
        re.match("no-webassembly: .*refuses to compile.*wasm-unsafe-eval", forbidden) and "truncated" not in forbidden
    )
    assert re.match("no-webassembly: .*lacks", absent)


def test_the_types_need_nothing_of_the_doms(module):
    options = ["--noEmit", "--strict", "--lib", "es2020", "--module", "nodenext"]
    tsc = ["node", ROOT / "node_modules/typescript/bin/tsc", *options, "okgin.d.mts"]
    done = subprocess.run(tsc, cwd=module.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_manuals_python_runs_as_written():
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "apps.md").read_text("utf-8"))
    assert len(blocks) > 1 and "Layoff(card='5S', meld=0)" in python("\n".join(blocks)).stdout
