"""What a fair experiment needs: history, distillation, sampled players, player objects, recipes and arms."""

import json

import numpy as np
import pytest
import tomli_w
from bots import Plain
from helpers import POSITION, TINY, positions

import gin_agents
from gin_agents.models.compute import CPU
from gin_agents.sweeps.summary import compare
from gin_agents.training.config import make_config
from gin_agents.training.session import Session
from gin_env import CARDS, get_encoding, read_records
from gin_env.observations.history import KINDS

SMALL = {"tables": 256, "network": {"width": 24}, "validation": {"hands": 100}}


def points(player, opponent="greedy", hands=1000):
    return gin_agents.evaluate([player, opponent], hands=hands).pairings[0].points_per_hand


def test_history_lists_the_public_moves_in_order_and_joins_another_encoding():
    history, joined = get_encoding("history"), get_encoding("lookahead+history")
    parts = history.split(history.encode([POSITION])[0])
    tokens = [(KINDS[round(kind * 9)], CARDS[round(card * 52) - 1]) for kind, card in parts["moves"] if kind]
    assert tokens == [
        *((kind, "7H") for kind in ("upcard", "my_pass", "opponent_pass", "my_stock")),
        *(("my_discard", "KD"), ("opponent_take", "KD"), ("opponent_discard", "9C"), ("my_stock", "9C")),
    ]
    assert {CARDS[card] for card in np.flatnonzero(parts["hand"])} == set(POSITION["hand"])
    assert np.array_equal(joined.split(joined.encode([POSITION])[0])["moves"], parts["moves"])


@pytest.mark.parametrize(("teacher", "least"), [("champion-1", -3), ("greedy", -8)])
@pytest.mark.slow
def test_a_student_learns_its_teacher_and_ppo_goes_on_without_collapsing(teacher, least, tmp_path):
    run = gin_agents.train(SMALL, algo="distill", teacher=teacher, steps=60_000, out=tmp_path / "student")
    assert gin_agents.resume(run, steps=70_000).steps >= 70_000
    taught = points(gin_agents.export(run, tmp_path / "student.onnx"))
    later = gin_agents.train(SMALL, init=run, steps=25_000, out=tmp_path / "later")
    assert taught.low > least and points(max(later.folder.glob("checkpoints/*"))).high > taught.low


def test_a_teacher_keeps_the_history_that_its_student_is_denied(runs):
    teacher = gin_agents.load_player(runs["ppo"])
    config = make_config(TINY | {"algo": "distill", "teacher": "it", "single_snapshots": 1, "opponents": {"self": 1}})
    run = Session(config, CPU, dict.fromkeys(config.players, teacher))
    run.start()
    run.learner.play()
    assert np.array_equal(run.learner._assess(teacher)[1], teacher.assess(run.env.simulator.views()[0])[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "teacher"), ({"teacher": "gready"}, "gready"), ({"teacher": "picky"}, "cannot play")],
)
def test_a_missing_or_unfit_teacher_is_refused_before_anything_is_written(settings, message, tmp_path):
    class Picky(gin_agents.Player):
        move = Plain.move

        def check_rules(self, rules):
            raise ValueError("it cannot play these rules")

    settings = {key: Picky() if value == "picky" else value for key, value in settings.items()}
    with pytest.raises(ValueError, match=message):
        gin_agents.train(TINY, algo="distill", steps=256, out=tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_a_sampled_player_follows_its_policy_and_the_deal(champion, tmp_path):
    advised = ((each, gin_agents.advise(champion, each).options) for each in positions(200))
    position, options = next((each, options) for each, options in advised if options[0].preference < 0.7)
    moves = gin_agents.load_player("sampled:champion", seed=0).moves([position] * 2000)
    assert moves.count(options[0].move) / 2000 == pytest.approx(options[0].preference, abs=0.04)
    assert set(gin_agents.load_player("sampled:0:champion").moves([position] * 50)) == {options[0].move}
    for name in "ab":
        gin_agents.evaluate(["sampled:champion"] * 2, hands=40, record=tmp_path / name)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    assert len({hand.moves for hand in read_records(tmp_path / "a")}) > 30


def test_player_objects_can_be_opponents_and_a_resume_asks_for_them(tmp_path):
    with pytest.warns(UserWarning, match=r"players=\[...\]\) with Plain"):
        settings = TINY | {"opponents": [(plain := Plain())], "validation": {"panel": [plain], "hands": 4}}
        run = gin_agents.train(settings, steps=256, out=tmp_path / "run")
    with pytest.raises(ValueError, match="needs player objects"):
        gin_agents.resume(run, steps=512)
    assert gin_agents.resume(run, steps=512, players=[Plain()]).steps == 512


@pytest.mark.slow
def test_the_strong_recipe_is_found_by_name_and_learns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    smaller = {"tables": 256, "ppo.batch_size": 256, "validation.hands": 50}
    run = gin_agents.train("strong", steps=150_000, out="run", **smaller)
    assert points(run).low > -15  # untrained: below -40


@pytest.mark.slow
def test_the_champion_beats_the_first_and_keeps_its_second_name(champion):
    assert points("champion", "champion-1", hands=12_000).low > 0
    assert gin_agents.load_player("champion-2").moves(sample := positions(200)) == champion.moves(sample)


@pytest.mark.parametrize("arms", [2, 5])
def test_identical_arms_are_seldom_called_different_and_a_real_gap_is_found(arms):
    random = np.random.default_rng(0)

    def is_any_real(gap):
        by_seed = random.normal(size=5) * 3  # what pairing takes out
        means = by_seed + random.normal(size=(arms, 5)) + gap * (np.arange(arms) == 1)[:, None]
        runs = [[{"match_win_rate": None, "points_per_hand": {"mean": mean}} for mean in row] for row in means]
        results = {str(arm): dict(enumerate(row)) for arm, row in enumerate(runs)}
        return any(each.real for each in compare(results, dict.fromkeys(results, "0")))

    assert np.mean([is_any_real(0) for _ in range(3000)]) < 0.06 < 0.9 < np.mean([is_any_real(5) for _ in range(200)])


@pytest.mark.slow
def test_a_sweep_of_arms_reports_each_seed_the_differences_and_the_curves(cli, tmp_path):
    plan = {"seeds": [1, 2], "base": TINY | {"steps": 512, "ppo.entropy": 0.02}, "evaluate": {"hands": 8}}
    (tmp_path / "arms.toml").write_text(
        tomli_w.dumps(plan | {"arms": {"usual": {}, "blind": {"ppo.hidden_crit": False}}})
    )
    status, _, errors = cli("sweep", tmp_path / "arms.toml", "--out", tmp_path / "out")
    assert status == 2 and "blind" in errors and "hidden_critic" in errors and not (tmp_path / "out").exists()
    (tmp_path / "arms.toml").write_text((tmp_path / "arms.toml").read_text().replace("crit", "critic"))
    status, output, _ = cli("sweep", tmp_path / "arms.toml", "--out", tmp_path / "out")
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    (gap,), means = results["differences"], [run["points_per_hand"]["mean"] for run in results["runs"]]
    assert gap["arm"] == "blind" and gap["mean"] == pytest.approx((sum(means[2:]) - sum(means[:2])) / 2)
    assert status == 0 and "blind cannot be told from usual" in output and (tmp_path / "out" / "curves.png").exists()
