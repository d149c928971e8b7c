"""A stable-baselines3 callback gets what SB3 would give it, and what it sets takes effect or is refused."""

import numpy as np
import pytest
import torch
from helpers import TINY
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import HParam, Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import gin_agents
from gin_agents.models.weights import read_weights
from gin_env import Simulator


class Does(BaseCallback):
    def __init__(self, at_start=None, at_step=None):
        super().__init__()
        self.at_start, self.at_step = at_start, at_step

    def _on_training_start(self):
        self.at_start and self.at_start(self.model)

    def _on_step(self):
        self.at_step and self.at_step(self)
        return True


def weights_after(folder, algo, changes, **settings):
    callback = Does(lambda model: [setattr(model, name, value) for name, value in changes.items()])
    run = gin_agents.train(
        TINY | settings, ppo={"batch_size": 64}, algo=algo, steps=1024, out=folder, callback=callback
    )
    return torch.cat([each.flatten() for each in read_weights(max(run.folder.glob("checkpoints/*"))).tensors.values()])


@pytest.mark.parametrize(
    ("algo", "changes"),
    [
        ("ppo", {"ent_coef": 1.0, "vf_coef": 0.0, "clip_range": lambda _: 1e-4, "target_kl": 1e-12, "n_epochs": 3}),
        ("ppo", {"gae_lambda": 0.1, "batch_size": 32, "max_grad_norm": 1e-9, "normalize_advantage": False}),
        ("dqn", {"tau": 0.01, "gradient_steps": 1, "batch_size": 8, "exploration_schedule": lambda _: 1.0}),
    ],
)
@pytest.mark.slow
def test_each_hyperparameter_that_a_callback_sets_changes_the_weights(algo, changes, tmp_path):
    usual = weights_after(tmp_path / "usual", algo, {})
    assert torch.equal(usual, weights_after(tmp_path / "again", algo, {}))
    for name, value in changes.items():
        assert not torch.equal(usual, weights_after(tmp_path / name, algo, {name: value})), name


@pytest.mark.parametrize(("algo", "workers"), [("ppo", 1), ("dqn", 1), ("ppo", 2)])
@pytest.mark.slow
def test_a_learning_rate_of_nothing_freezes_the_weights(algo, workers, tmp_path):
    seen = []
    note = Does(
        lambda model: setattr(model, "lr_schedule", lambda _: 0.0),
        lambda call: seen.append(torch.nn.utils.parameters_to_vector(call.model.policy.parameters()).detach()),
    )
    gin_agents.train(TINY, algo=algo, steps=2048, workers=workers, out=tmp_path / "run", callback=note)
    assert torch.equal(seen[0], seen[-1])


@pytest.mark.parametrize("name", ["gamma", "n_steps", "learning_rate"])
def test_a_setting_that_cannot_take_effect_gets_a_warning(name, tmp_path):
    with pytest.warns(UserWarning, match=f"changed model.{name}, which has no effect"):
        weights_after(tmp_path / "run", "ppo", {name: 1e-3 if name != "n_steps" else 8})


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_arrays_that_a_callback_keeps_stay_as_they_were(algo, tmp_path):
    kept, endings = [], []

    def keep(call):
        arrays = [call.locals[name] for name in ("new_obs", "actions", "rewards", "dones", "action_masks")]
        kept.extend((array, array.copy()) for array in arrays)
        endings.extend(info for info, done in zip(call.locals["infos"], call.locals["dones"], strict=True) if done)

    gin_agents.train(TINY, algo=algo, steps=1024, out=tmp_path / "run", callback=Does(at_step=keep))
    assert all(np.array_equal(*pair) for pair in kept)
    assert endings and all(info["terminal_observation"].shape == kept[0][0].shape[1:] for info in endings)


def test_whatever_a_callback_logs_reaches_tensorboard_or_gets_a_warning(tmp_path):
    logged = {"number": np.float32(2), "spread": torch.arange(9.0), "remark": "again", "odd": {1}}
    logged |= {"picture": Image(np.zeros((3, 4, 4)), "CHW"), "settings": HParam({"a": 1}, {"mine/number": 0})}

    def log(call):
        for name, value in logged.items():
            call.logger.record(f"mine/{name}", value)

    with pytest.warns(UserWarning, match="logged 'mine/odd' as a set"):
        gin_agents.train(TINY, steps=512, out=tmp_path / "run", callback=Does(at_step=log))
    tags = str(EventAccumulator(str(tmp_path / "run" / "tensorboard")).Reload().Tags())
    assert all(f"mine/{name}" in tags for name in ("number", "spread", "remark", "picture"))
    assert b"_hparams_" in next((tmp_path / "run" / "tensorboard").iterdir()).read_bytes()


def test_a_dqn_run_saves_and_loads_its_replay_and_its_zip_takes_masks(tmp_path):
    run = gin_agents.train(TINY, algo="dqn", steps=512, out=tmp_path / "run", callback=(callback := Does()))
    buffer = callback.model.replay_buffer
    callback.model.save_replay_buffer(tmp_path / "replay.pkl")
    stored, buffer.arrays["actions"][:] = buffer.arrays["actions"].copy(), 0
    callback.model.load_replay_buffer(tmp_path / "replay.pkl")
    assert stored.any() and np.array_equal(buffer.arrays["actions"], stored)
    tables, model = Simulator(20, seed=0), MaskablePPO.load(gin_agents.export(run, tmp_path / "bot.zip"))
    actions, _ = model.predict(tables.observe("lookahead"), action_masks=tables.action_masks(), deterministic=True)
    assert np.array_equal(actions, gin_agents.load_player(run).act(tables))
