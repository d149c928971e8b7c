"""What a run shows as it goes: its curves, its score and its history."""

import itertools
import shutil

import numpy as np
import optuna
import pytest
from helpers import DATA, TINY
from safetensors.numpy import load_file
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, EvalCallback, EveryNTimesteps
from stable_baselines3.common.logger import KVWriter, TensorBoardOutputFormat
from tensorboard.summary.writer.event_file_writer import EventFileWriter

import gin_agents


def test_a_run_logs_from_step_0_and_between_checkpoints_through_tensorboards_writer(tmp_path, monkeypatch):
    events = []

    class Hooked(EventFileWriter):
        """Weights & Biases puts a subclass in this place."""

        def add_event(self, event):
            events.extend((event.step, value.tag) for value in event.summary.value)
            super().add_event(event)

    monkeypatch.setattr("torch.utils.tensorboard.writer.EventFileWriter", Hooked)
    rows = gin_agents.train(TINY, steps=256 * 30, out=tmp_path / "run").rows()
    assert rows[0]["steps"] == 0 and "points_per_hand/greedy" in rows[0]
    assert sum("validation/score" in row for row in rows) < 10 < sum("train/loss" in row for row in rows)
    assert sum("play/points_per_hand/greedy" in row for row in rows) > 10
    assert [step for step, tag in events if tag == "train/loss"] == [row["steps"] for row in rows[1:]]
    assert (0, "_hparams_/session_start_info") in events


class Watches(BaseCallback, KVWriter):
    def _on_training_start(self):
        assert any(isinstance(each, TensorBoardOutputFormat) for each in self.logger.output_formats)
        self.logger.output_formats.append(self)
        self.written = set()
        self.totals = [self.locals["total_timesteps"]]

    def _on_step(self):
        assert self.locals["total_timesteps"] == self.model._total_timesteps
        self.totals.append(self.model._total_timesteps)
        return True

    def write(self, key_values, key_excluded, step=0):
        self.written |= key_values.keys()

    def close(self):
        pass


@pytest.mark.parametrize("budget", [{"steps": 1024}, {"minutes": 0.03}])
def test_a_callback_sees_the_runs_log_and_its_true_total(budget, tmp_path):
    run = gin_agents.train(TINY, out=tmp_path / "run", callback=(callback := Watches()), **budget)
    assert {"train/loss", "validation/score"} <= callback.written
    assert callback.totals[-1] == pytest.approx(run.steps, rel=0.5) and max(callback.totals) < 1000 * run.steps
    assert "minutes" in budget or set(callback.totals) == {1024}


def test_an_evaluation_without_masks_or_on_other_observations_is_refused(tmp_path):
    def env(observation):
        return gin_agents.make_vec_env(4, observation=observation)

    for callback, said in (
        (EvalCallback(env("lookahead")), "without action masks"),
        ([CallbackList([EveryNTimesteps(5, EvalCallback(env("lookahead")))])], "without action masks"),
        (MaskableEvalCallback(env("lookahead"), use_masking=False), "without action masks"),
        (MaskableEvalCallback(env("planes")), "observation='lookahead'"),
    ):
        with pytest.raises(ValueError, match=said):
            gin_agents.train(TINY, steps=256, out=tmp_path / "run", callback=callback)
        assert not (tmp_path / "run").exists()


def test_the_score_is_the_best_checkpoints_validation(runs):
    for folder in (runs["ppo"], DATA / "v3" / "strong"):
        run = gin_agents.Run.load(folder)
        tops = [row["validation/score"] + row["validation/margin"] for row in run.rows() if "validation/score" in row]
        assert pytest.approx(run.score.high) in tops and run.score.high > run.score.mean >= run.score.low
    assert run.score.low == 0  # a share of matches


def test_on_status_prunes_an_optuna_trial(tmp_path):
    def objective(trial):
        def report(status):
            if status.score:
                trial.report(status.score.mean, status.steps)
                if trial.should_prune():
                    raise optuna.TrialPruned

        return gin_agents.train(TINY, steps=1536, out=tmp_path / "run", on_status=report).score.mean

    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(lower=500, n_warmup_steps=512))
    study.optimize(objective, n_trials=1)
    assert study.trials[0].state == optuna.trial.TrialState.PRUNED
    assert list(study.trials[0].intermediate_values) == [256, 512] and gin_agents.resume(tmp_path / "run").steps == 1536


def test_the_history_stays_at_even_steps_however_the_run_grows(tmp_path):
    run = gin_agents.train(TINY, steps=256 * 5, out=tmp_path / "run", checkpoints={"history": 5})
    for rollouts in (5, 7, 13):
        run = gin_agents.resume(run, steps=256 * rollouts)
        steps = [0, *(steps for steps, _ in run.history)]
        (gap,) = {later - earlier for earlier, later in itertools.pairwise(steps)}
        assert 3 <= len(run.history) <= 5 and run.steps - steps[-1] < gap
    assert all(name.startswith("network/") for name in load_file(run.history[0][1]))
    assert gin_agents.evaluate([run.history[0][1], "greedy"], hands=4).pairings[0].hands == 4
    assert not gin_agents.train(TINY, steps=512, out=tmp_path / "none", checkpoints={"history": 0}).history


def test_only_the_newest_checkpoint_holds_the_replay_and_an_older_one_still_resumes(runs, tmp_path):
    folder = shutil.copytree(runs["dqn"], tmp_path / "run")
    files = sorted(folder.glob("checkpoints/*"))
    assert [any("replay" in name for name in load_file(path)) for path in files] == [False, False, True]
    files[-1].unlink()
    assert np.isfinite(gin_agents.resume(folder, steps=1536).rows()[-1]["train/loss"])
