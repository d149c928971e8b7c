import pytest
from helpers import ROOT

from gin_agents import TrainConfig
from gin_agents.distributed.sweeps.plan import read_plan
from gin_agents.training.config import apply_overrides, make_config, parse_override, read_toml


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
        ({"ppo": 3}, "ppo should be a table"),
        ({"algo": "sac"}, "unknown algo 'sac'"),
        ({"rules": ["club", {"gin_bonus": -1}]}, "gin_bonus must be"),
        ({"opponents": {"greedy": 0}}, "opponents needs a weight above 0"),
        ({"observation": "planes"}, "needs observation 'lookahead'"),
        ({"version": 2, "novelty": 1}, "format version 2, newer"),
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
        {"greedy": 1, "py:a.py:Bot": 2},
    )
    assert (config.steps, config.minutes, TrainConfig().minutes) == (10, None, 5)


def test_a_written_config_reads_back_the_same(tmp_path):
    config = make_config({"rules": ["club", {"gin_bonus": 20}], "opponents": {'exec:sh "a b"': 1}})
    (tmp_path / "a.toml").write_text(config.to_toml())
    assert make_config(read_toml(tmp_path / "a.toml", "a config")).to_dict() == config.to_dict()


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.name)
def test_shipped_recipes_are_valid(path):
    configs = (
        [run.config for run in read_plan(path).runs]
        if "sweep" in path.name
        else [make_config(read_toml(path, "a config"))]
    )
    assert all(config.minutes or config.steps for config in configs)


def test_the_manual_lists_every_setting():
    manual, settings = (ROOT / "docs" / "training.md").read_text(), TrainConfig().to_dict()
    sections = {key: value for key, value in settings.items() if isinstance(value, dict) and key != "opponents"}
    keys = [
        *(settings.keys() - sections.keys()),
        *(f"{name}.{key}" for name, values in sections.items() for key in values),
    ]
    assert [key for key in keys if f"`{key}`" not in manual] == []
