"""Sampled worlds, advice in points, search, and taking luck out."""

import dataclasses
import itertools
import json
import signal

import numpy as np
import pytest
from bots import Plain
from helpers import DATA, POSITION, ROOT, case, deal, positions

import gin_agents
from gin_agents import advise, evaluate, load_player, sample_worlds
from gin_agents.analysis import advice, review
from gin_agents.analysis.luck import luck_of
from gin_agents.analysis.mistakes import ReviewPlan, review_hands
from gin_agents.search.playouts import play_out
from gin_env import CARDS, MOVES, Simulator, read_records
from gin_env.beliefs.merits import WORKSPACE, load_world_weights, merit_of, study_view
from gin_env.beliefs.network import LARGE
from gin_env.positions.cards import parse_cards, to_bits
from gin_env.positions.position import to_views
from tools import fit_worlds

KNOCK_WITH_8 = case("knock-with-8.json")


def test_worlds_fit_the_position_and_follow_the_seed():
    worlds = sample_worlds(POSITION, 50, seed=1)
    assert len(set(worlds.positions())) == 1 and worlds.positions()[0].to_dict()["moves"] == POSITION["moves"]
    assert worlds.hands[:, 1, CARDS.index("KD")].all() and len({hand.hands[1] for hand in worlds.records()}) == 50
    assert (
        worlds.records()[:9] == sample_worlds(POSITION, 9, seed=1).records() != sample_worlds(POSITION, 9, 2).records()
    )
    with pytest.raises(ValueError, match="worlds must be a whole number from 1 to 65,536"):
        sample_worlds(POSITION, 10**9)


@pytest.mark.slow
def test_sampled_hands_are_as_well_melded_as_real_ones():
    views, truths = fit_worlds.watch(["champion"], 7, "arena", tables=256, moves=70)
    deadwood = fit_worlds.deadwoods(views, truths)
    for stage in (views["turns"] < 7, (views["turns"] >= 7) & (views["turns"] < 14), views["turns"] >= 14):
        assert stage.sum() > 700 and abs(np.diff(deadwood[stage]).mean()) < 1.5


def test_the_fitting_tool_works_out_the_merits_that_the_sampler_uses_and_learns_to_meld():
    views, truths = fit_worlds.watch(["expert"], 7, "training", tables=64, moves=40)
    model = fit_worlds.fit(views, truths, updates=60)
    studies = np.zeros(len(views), WORKSPACE)
    contrasts = fit_worlds.contrast(views, truths, np.random.default_rng(0), model.packed(), studies)
    by_card, by_fact = (each.detach().numpy() for each in model(studies))
    places = [16 * suit + rank for suit in range(4) for rank in range(13)]
    assert by_card == pytest.approx(studies["card_merits"][..., places].transpose(0, 2, 1), abs=1e-3)
    assert by_fact == pytest.approx(studies["fact_merits"], abs=1e-3)
    unfitted = fit_worlds.contrast(views, truths, np.random.default_rng(0), fit_worlds.Merits().packed(), studies)
    before, after = (np.diff(each["facts"][..., fit_worlds.DEADWOOD]).mean() for each in (unfitted, contrasts))
    assert abs(after) < before / 3


def exact_points(position, move, player):
    """Over every hand that the opponent may hold, weighted by the model, and both orders of the stock."""
    view, work = to_views([position])[0], np.zeros(1, WORKSPACE)[0]
    study_view(view, LARGE.weights[0], load_world_weights()[0], work)
    known = set(position.opponent_cards)
    unseen = sorted(set(CARDS) - {*position.hand, *position.discard_pile, *known})
    hands = [[*known, *hidden] for hidden in itertools.combinations(unseen, 10 - len(known))]
    bits = [to_bits(parse_cards(hand)) for hand in hands]
    weights = np.exp([merit_of(view, work, hand) for hand in bits])
    tables = Simulator.from_positions([position] * len(hands), 0, hands)
    points = tables.step([MOVES.index(move)] * len(hands))[:, 0]
    assert tables.done.all()  # so the order of the stock cannot matter
    return np.average(points, weights=weights)


@pytest.mark.slow
def test_intervals_cover_the_exact_value_of_a_last_turn_knock(champion):
    simulator, late = Simulator(400, "standard", seed=0), []
    while not simulator.done.all():  # nobody knocks, so the hands reach their last turn
        actions = load_player("gin-hunter").act(simulator)
        late += [each for each in simulator.positions() if each.stock_left == 2 and each.phase == "discard"]
        simulator.step(np.where(actions < 104, actions % 52, actions))
    covered = []
    for position in [each for each in late if "knock" in each.legal_moves()[-1]][:40]:
        exact = exact_points(position, move := position.legal_moves()[-1], champion)
        for seed in range(5):
            (points,) = (each.points for each in advise(champion, position, 256, seed).options if each.move == move)
            covered.append(points.low - 1e-6 <= exact <= points.high + 1e-6)
    assert len(covered) == 200 and 0.91 <= np.mean(covered) <= 0.99


def test_advice_gives_every_move_its_worth(cli):
    status, output, _ = cli("advise", DATA / "cases" / "knock-with-8.json", "--worlds", 64, "--json")
    options = json.loads(output)["options"]
    assert status == 0 and {each["move"][:5] for each in options} == {"knock", "disca"}
    assert all(
        each[key]["low"] <= each[key]["mean"] <= each[key]["high"]
        for each in options
        for key in ("points", "cost", "match_win")
    )
    best, worst = options[0], options[-1]
    assert best["cost"] == {"mean": 0, "low": 0, "high": 0} and worst["cost"]["low"] > 0
    assert worst["cost"]["mean"] == pytest.approx(best["points"]["mean"] - worst["points"]["mean"], abs=1e-3)
    assert (best["worlds"], worst["worlds"]) == (64, 32) and 0.5 < best["match_win"]["mean"] > worst["match_win"][
        "mean"
    ]
    told = cli("advise", DATA / "cases" / "knock-with-8.json", "--worlds", 32)[1]
    assert "plays on for both sides" in told
    assert "It is close: " in cli("advise", ROOT / "examples" / "position.json", "--worlds", 8)[1]


@pytest.mark.slow
def test_long_advice_is_the_same_on_two_workers_and_ctrl_c_keeps_its_finished_rounds(cli, monkeypatch):
    options = ["advise", DATA / "cases" / "knock-with-8.json", "--player", "greedy", "--worlds", 2048, "--json"]
    assert json.loads(cli(*options)[1]) == json.loads(cli(*options, "--workers", 2)[1])

    def until_the_third(player, playouts):
        if playouts.worlds.start == 64:
            raise KeyboardInterrupt
        return play_out(player, playouts)

    whole = json.loads(cli(*options, "--worlds", 64)[1])
    monkeypatch.setattr(advice, "play_out", until_the_third)
    status, output, _ = cli(*options)
    assert status == 130 and json.loads(output) == whole | {"interrupted": True}


def test_giving_up_points_to_win_the_match_is_no_mistake(champion):
    moves = (
        "pass,take,discard 7H,take,discard KS,stock,discard JH,stock,discard JS,stock,discard 4D,stock,discard KD,stock"
    )
    position = {"rules": "standard", "score": [92, 95], "dealer": True, "upcard": "QD", "moves": moves.split(",")}
    position["hand"] = "9S QS 2H 3H 4H QH 9D QD 6C 7C 8C"
    assert advise(champion, position, 128).better_for_the_match.startswith("knock")

    def is_a_mistake(score):
        world = sample_worlds(position | {"score": score}, 1, seed=0)
        world.step([MOVES.index("knock 9S")])
        return "knock 9S" in [each.played for each in gin_agents.review(champion, world.records(), 0, 256)[1]]

    assert is_a_mistake([0, 0]) and not is_a_mistake([92, 95])


def test_a_review_tells_the_players_apart(cli, tmp_path):
    evaluate(["random", "greedy"], hands=2, rules="standard", record=tmp_path / "hands.jsonl")
    options = ["review", tmp_path / "hands.jsonl", "--player", "greedy", "--worlds", 16, "--json"]
    both, one = (json.loads(cli(*options, *more)[1]) for more in ([], ["--seat", "random"]))
    assert one["points_lost"] == pytest.approx(both["points_lost_by"]["random"]) and one["points_lost"] > 0
    assert one["decisions"] < both["decisions"]
    said = cli(*options[:-1])[1]
    assert f"For random they cost {one['points_lost']:.1f} points" in said and "lost by greedy" in said
    status, _, errors = cli(*options, "--seat", 2)
    assert status == 2 and "is named '2'" in errors


def test_a_certain_win_of_the_match_is_certain_and_a_player_without_values_plays_to_the_end(champion):
    for player in (champion, load_player("expert")):
        take = next(
            each
            for each in advise(
                player, case("champion-passes-winning-gin.json") | {"rules": {"gin_bonus": 25}}, 16
            ).options
            if each.move == "take"
        )
        assert take.points.low > 25 and take.match_win.mean > 0.97


def test_search_is_repeatable_in_any_batch_and_blind_to_the_hidden_cards(champion):
    simulator, player = Simulator(24, seed=0), load_player("search:32:champion", seed=1)
    for _ in range(13):
        simulator.step(champion.act(simulator))
    actions = player.act(simulator)
    assert 0 < (actions != champion.act(simulator)).sum() < 12
    simulator.redeal(0)
    assert player.act(simulator, slice(None, None, -2)).tolist() == actions[::-2].tolist()


def test_search_mends_a_poor_first_choice(champion):
    turns_at = champion.encoding.slices["counters"].start + champion.encoding.blocks["counters"].features.index("turns")

    class Stubborn(type(champion)):
        def run(self, observations, masks):
            scores, values = super().run(observations, masks)
            scores[:, MOVES.index("discard 5H")] += (
                1000 * (observations[:, turns_at] == self.turns) * masks[:, MOVES.index("discard 5H")]
            )
            return scores, values

    player = load_player("search:64:champion")
    player.bot.__class__, player.bot.turns = Stubborn, champion.encoding.encode([POSITION])[0, turns_at]
    assert player.bot.move(POSITION) == "discard 5H" != player.move(POSITION)
    with pytest.raises(ValueError, match="search needs a trained bot"):
        load_player("search:greedy")


@pytest.mark.slow
def test_luck_adjustment_narrows_the_interval_and_adds_no_bias():
    plain = evaluate(["champion", "expert"], hands=6000, seed=1).pairings[0].points_per_hand
    (pairing,) = evaluate(["champion", "expert"], hands=400, luck_adjusted=True).pairings
    assert pairing.luck_adjusted.margin < 0.85 * pairing.points_per_hand.margin
    assert pairing.luck_adjusted.low < plain.mean < pairing.luck_adjusted.high and plain.low > 2


def test_luck_averages_exactly_nothing_over_the_cards_that_could_have_come():
    game = gin_agents.sample_worlds(positions(1)[0], 1, seed=0)
    game.step([106]), game.step([106]), game.step([104])
    (hand,) = game.records()
    turned = [dataclasses.replace(hand, stock=hand.stock[at:] + hand.stock[:at]) for at in range(31)]
    assert abs((luck := luck_of(turned)).mean()) < 1e-3 and luck.std() > 1


@pytest.mark.slow
def test_a_review_ranks_mistakes_by_cost_and_shows_them(cli, tmp_path):
    careless = type("<b>you</b>", (Plain,), {})()
    evaluate([careless, "expert"], hands=4, rules="standard", record=tmp_path / "hands.jsonl")
    (tmp_path / "two.jsonl").write_text("".join((tmp_path / "hands.jsonl").read_text().splitlines(True)[::2]))
    options = [tmp_path / "two.jsonl", "--seat", 0, "--worlds", 256, "--json", "--top", 99]
    found = json.loads(cli("review", *options)[1])
    costs = [each["cost"]["mean"] for each in found["strongest"]]
    assert (
        len(costs) >= 2
        and costs == sorted(costs, reverse=True)
        and all(each["cost"]["low"] > 0 for each in found["strongest"])
    )
    assert sum(costs) == pytest.approx(sum(hand["points_lost"] for hand in found["hands"]))
    assert found["points_lost_per_decision"] == pytest.approx(sum(costs) / found["decisions"])
    assert found["luck"] == pytest.approx(luck_of(list(read_records(tmp_path / "two.jsonl"))).sum(), abs=0.01)
    assert 0 < found["error_rate"]["mean"] < found["error_rate"]["high"] and found["strongest"][0]["reasons"]
    assert json.loads(cli("review", *options, "--workers", 2)[1]) == found


def test_ctrl_c_keeps_the_hands_that_were_reviewed(cli, monkeypatch):
    def until_the_second(player, hands, number, plan):
        return review_hands(player, hands, number, plan) if number < 2 else signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(review, "review_hands", until_the_second)
    status, output, _ = cli("review", DATA / "v1" / "record.jsonl", "--worlds", 2, "--player", "greedy", "--json")
    assert status == 130 and json.loads(output)["interrupted"] and len(json.loads(output)["hands"]) == 1


def test_a_hand_lost_before_your_first_move_still_counts(champion):
    game = deal("AS 2S 3S 7H 7D 7C JC QC KC 9D", "2H 3H 4H 9S 9H 8D 8C KS 5D 6C", "5C")
    game.play("take"), game.play("knock 9D")
    (hand,) = review_hands(champion, game.records()[:1], 1, ReviewPlan(seat=1, worlds=4, luck=True))
    assert (hand.points, hand.decisions, hand.luck) == (-game.results[0].points, 0, 0)


def test_search_on_a_model_that_gives_nan_forfeits_only_those_hands():
    class Diverging(type(load_player("champion"))):
        def assess(self, views, encoding=None):
            self.diverged = views["multiplier"] == 2
            return super().assess(views, encoding)

        def run(self, observations, masks):
            scores, values = super().run(observations, masks)
            scores[self.diverged] = np.nan
            return scores, values

    player = load_player("search:2:champion")
    player.bot.__class__ = Diverging
    (pairing,) = evaluate([player, "greedy"], hands=32, rules="club").pairings
    assert 0 < pairing.faults[0] < 32 and "NaN" in pairing.first_faults[0].reason
