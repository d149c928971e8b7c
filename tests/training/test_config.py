import json

import pytest
from helpers import DATA, ROOT

from gin_agents import TrainConfig
from gin_agents.players.names import BUILT_IN, SHIPPED
from gin_agents.players.strangers import MET
from gin_agents.sweeps.plan import read_plan
from gin_agents.training.config import CONFIG_VERSION, apply_overrides, make_config
from gin_agents.training.config_files import find_recipe, parse_override, read_toml


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"minuets": 5}, "'minuets': did you mean 'minutes'"),
        ({"ppo": {"entrophy": 0.1}}, "did you mean 'ppo.entropy'"),
        ({"gae_lambda": 0.5}, "did you mean 'ppo.gae_lambda'"),
        ({"tables": "many"}, "tables should be a valid integer"),
        ({"tables": True}, "tables should be a valid integer"),
        ({"ppo": {"gae_lambda": 1.5}}, "ppo.gae_lambda should be less than or equal to 1"),
        ({"minutes": float("nan")}, "minutes should be a finite number"),
        ({"ppo": {"learning_rate": 1e300}}, "ppo.learning_rate should be at most 1e30"),
        ({"network": {"kind": "mine"}}, "unknown network 'mine'.*load_plugin"),
        ({"objective": "mach"}, "unknown reward 'mach': did you mean 'match'"),
        ({"ppo": 3}, "ppo should be a table"),
        ({"algo": "sac"}, "unknown algo 'sac'"),
        ({"rules": ["club", {"gin_bonus": -1}]}, "gin_bonus must be"),
        ({"opponents": {"greedy": 0}}, "opponents needs a weight above 0"),
        ({"observation": "planes"}, "needs observation 'lookahead'"),
        ({"version": 5, "novelty": 1}, "format version 5, newer"),
    ],
)
def test_mistakes_name_the_key(settings, message):
    with pytest.raises(ValueError, match=message):
        make_config(settings)


def test_a_config_saved_untidily_reads_like_a_clean_one(tmp_path):
    (tmp_path / "a.toml").write_bytes(
        '\ufeff\r\n Algo = "DQN " \r\n\r\n[DQN]\r\nn-step = 2\r\n[opponents]\r\nSelf = 1\r\n'.encode()
    )
    clean = {"algo": "dqn", "dqn": {"n_step": 2}, "opponents": {"self": 1.0}}
    assert make_config(read_toml(tmp_path / "a.toml", "a config")) == make_config(clean)


def test_overrides_reach_any_value_and_one_budget_replaces_the_other():
    texts = ["ppo.entropy=0.5", "rules=club", "opponents.py:a.py:Bot=2", "steps=1e1"]
    config = make_config(apply_overrides({"minutes": 3, "ppo": {"epochs": 2}}, map(parse_override, texts)))
    assert (config.ppo.entropy, config.ppo.epochs, config.rules, config.opponents) == (
        0.5,
        2,
        "club",
        {"self": 0.65, "crowd": 0.35, "py:a.py:Bot": 2},
    )
    assert (config.steps, config.minutes, TrainConfig().minutes) == (10, None, 5)


def test_a_written_config_reads_back_the_same(tmp_path):
    config = make_config({"rules": ["club", {"gin_bonus": 20}], "opponents": {'exec:sh "a b"': 1}})
    (tmp_path / "a.toml").write_text(config.to_toml())
    assert make_config(read_toml(tmp_path / "a.toml", "a config")).to_dict() == config.to_dict()


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("**/*.toml")), ids=lambda path: path.name)
def test_shipped_recipes_state_a_budget_and_name_only_players_that_exist(path, tmp_path):
    written = read_toml(path, "a config")
    configs = [run.config for run in read_plan(path, tmp_path).runs] if "seeds" in written else [make_config(written)]
    assert written.get("base", written).keys() & {"minutes", "steps"}
    familiar = ("crowd", *(f"stranger:{name}" for name in MET))  # and so never a stranger who is held out
    for name in {name for config in configs for name in (*config.named_opponents, *config.panel, config.init) if name}:
        assert name in (*BUILT_IN, *SHIPPED, *familiar)


def test_an_old_config_keeps_its_old_defaults():
    old, new = make_config({"version": 1, "ppo": {"epochs": 2}}), make_config({"ppo": {"epochs": 2}})
    assert (old.sure_wins, old.ppo.knock_exploration, old.ppo.epochs) == (False, 0, 2)
    assert new.sure_wins and new.ppo.knock_exploration > 0 and make_config(old.to_dict()).to_dict() == old.to_dict()


def test_a_change_of_default_must_come_with_a_new_version():
    stored = json.loads((DATA / "defaults.json").read_text().replace('"muon"', '"adam"'))  # which has taken its place
    for folder in ("v3", "v4"):
        stored |= json.loads((DATA / folder / "defaults.json").read_text())
    for version in range(1, CONFIG_VERSION + 1):
        defaults = make_config({"version": version}).to_dict()
        assert defaults == apply_overrides(defaults, stored[str(version)].items())
        assert defaults["ppo"]["learned_share"] == (1 if version < 4 else 0.5)  # a later key, which was as good as off
    assert defaults == stored[str(CONFIG_VERSION)]


def recipe(name, **changes):
    return make_config(apply_overrides(read_toml(find_recipe(name), "a config"), changes.items())).to_dict()


def test_the_default_is_the_strong_recipe_and_the_last_one_is_exploit():
    assert TrainConfig().to_dict() == recipe("strong") == recipe("ppo")
    assert TrainConfig(algo="dqn").to_dict() == recipe("dqn-strong") == recipe("dqn")
    assert TrainConfig(version=3).to_dict()["ppo"] == recipe("exploit")["ppo"]
    for key in ("objective", "observation", "tables", "opponents", "network", "validation"):
        assert TrainConfig(version=3).to_dict()[key] == recipe("exploit")[key] != recipe("strong")[key]


def test_one_more_opponent_joins_those_of_the_configs_version():
    assert make_config({"opponents.crowd": 1, "version": 3}).opponents == {"greedy": 1, "crowd": 1}
    assert make_config({"version": 3, "opponents": {"self": 1}}).opponents == {"self": 1}


def test_named_opponents_are_the_panel():
    assert (TrainConfig().panel, TrainConfig(opponents={"greedy": 1}).panel) == (["expert"], ["greedy"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r'out = "runs\first"', r"out = .* holds a form feed.*single quotes"),
        (r'opponents = {"runs\best" = 1}', "holds a backspace"),
        (r'validation.panel = ["runs\new"]', "holds a line break"),
        (r'out = "C:\Users"', "not valid TOML.*single quotes"),
        (r'out = "runs\second"', "not valid TOML.*single quotes"),
        ("algo = “dqn”", "smart quotes, such as “"),
    ],
)
def test_windows_paths_and_smart_quotes_are_explained(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_toml(tmp_path / "a.toml", "a config")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "café", "Müller’s run", "a"])
def test_short_files_read_rightly_in_each_encoding(tmp_path, encoding, name):
    (tmp_path / "a.toml").write_text(f'out = "{name}"', encoding)
    assert read_toml(tmp_path / "a.toml", "a config") == {"out": name}


@pytest.mark.parametrize("name", ["runs/λ0.5", "runs/ppo→dqn", "runs/5€run", "runs/lrη"])
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, name):
    (tmp_path / "a.toml").write_text(f'out = "{name}"', "utf-8")
    assert read_toml(tmp_path / "a.toml", "a config") == {"out": name}


@pytest.mark.parametrize(
    ("dotted", "nested"),
    [
        (("ppo.learning_rate", 0.003), ("ppo", {"learning_rate": 0.003})),
        (("network.options.heads", 2), ("network", {"options": {"heads": 2}})),
        (("network.options.heads", 2), ("network.options", {"heads": 2})),
    ],
)
def test_changing_one_setting_keeps_the_others_however_it_is_written(dotted, nested):
    recipe = {"ppo": {"epochs": 3}, "network": {"width": 16, "options": {"heads": 1, "layers": 5}}}
    changed = make_config(apply_overrides(recipe, [nested]))
    assert changed == make_config(apply_overrides(recipe, [dotted])) != make_config(recipe)
    assert (changed.ppo.epochs, changed.network.width, changed.network.options["layers"]) == (3, 16, 5)


def test_one_more_opponent_joins_the_algorithms_own():
    changes = [("opponents.crowd", 1), ("algo", "distill"), ("teacher", "expert")]
    assert make_config(apply_overrides({}, changes)).opponents == {"self": 1, "crowd": 1}
    assert make_config(dict(changes)).opponents == {"self": 1, "crowd": 1}
    assert TrainConfig(algo="distill", teacher="expert").opponents == {"self": 1}
    assert make_config(apply_overrides({"opponents": {"self": 1}}, [("opponents", {"crowd": 1})])).opponents == {
        "crowd": 1
    }


def test_one_house_rule_keeps_the_presets_that_it_changes():
    config = make_config(apply_overrides({"rules": ["club", "standard"]}, [("rules.gin_bonus", 20)]))
    assert [(each.gin_bonus, each.winning_score) for each in config.rule_sets] == [(20, 150), (20, 100)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set ray=x", "unknown config key 'ray'"),
        ("--set callback=x", "unknown config key 'callback'"),
        ("--set opponents=3 --set opponents.self=1", "opponents should be a table"),
        ("--set rules=3 --set rules.gin_bonus=3", "unknown rules preset 3"),
        ("--config ~nobody-at-all/a.toml", "cannot read a config"),
        ("--seed 1 --set seed=2", "seed is given by its own flag and by --set"),
        (f"--resume {DATA}/v2/ppo --set init=champion", "takes no --init"),
        ("--set steps=" + "9" * 5000, "steps should be a valid integer"),
    ],
    ids=lambda text: text[:20],
)
def test_a_setting_that_cannot_take_effect_is_refused(cli, arguments, message):
    status, _, errors = cli("train", *arguments.split())
    assert status == 2 and message in errors


def test_a_config_object_refuses_an_unknown_key():
    with pytest.raises(ValueError, match="minuets"):
        TrainConfig(minuets=1)
