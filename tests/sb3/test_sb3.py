"""Users' own stable-baselines3 scripts."""

import gymnasium
import numpy as np
import pytest
from helpers import TINY, positions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, StopTrainingOnMaxEpisodes
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

import gin_agents
from gin_env import MOVES, action_masks, get_encoding
from gin_env.positions.position import legal_masks, to_views

ID = "gin_env:OklahomaGin-v0"
pytestmark = [pytest.mark.filterwarnings("ignore:illegal action"), pytest.mark.slow]


def strict_env():
    return gymnasium.make(ID, illegal="raise")


@pytest.mark.parametrize("observation", ["planes", "lookahead"])
def test_sb3_accepts_the_environment(observation):
    env = gymnasium.make(ID, observation=observation)
    check_env(env)
    assert env.observation_space.shape == (get_encoding(observation).size,)


@pytest.mark.parametrize(
    "make",
    [
        strict_env,
        lambda: DummyVecEnv([strict_env] * 2),
        lambda: SubprocVecEnv([lambda: gymnasium.make(ID, illegal="raise")] * 2, start_method="spawn"),
        lambda: gin_agents.make_vec_env(4, illegal="raise"),
    ],
    ids=["single", "dummy", "subprocess", "native"],
)
def test_maskable_ppo_trains_unchanged(make):
    model = MaskablePPO("MlpPolicy", env := make(), n_steps=64, n_epochs=1, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(256)
    env.close()
    assert model.num_timesteps >= 256 and not np.array_equal(model.policy.parameters_to_vector(), before)


def test_the_native_vec_env_restarts_in_the_same_step():
    env, single = gin_agents.make_vec_env(3, seed=1), gymnasium.make(ID)
    env.reset(), single.reset(seed=1)
    done = False
    while not done:
        actions = env.action_masks().argmax(1)
        observations, rewards, dones, infos = env.step(actions)
        last, reward, done, _, _ = single.step(actions[0])
    assert dones[0] and rewards[0] == pytest.approx(reward) and infos[0]["episode"]["r"] == pytest.approx(reward)
    assert np.array_equal(infos[0]["terminal_observation"], last) and np.array_equal(observations[0], single.reset()[0])


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_users_model_plays_legally_and_only_when_asked_for_by_name(algorithm, tmp_path, capsys):
    algorithm(
        "MlpPolicy", gymnasium.make(ID, observation="lookahead"), **({"buffer_size": 9} if algorithm is DQN else {})
    ).save(tmp_path / "m.zip")
    with pytest.raises(ValueError, match="would unpickle"):
        gin_agents.load_player(tmp_path / "m.zip")
    (pairing,) = gin_agents.evaluate([f"sb3:{tmp_path / 'm.zip'}", "greedy"], hands=20).pairings
    assert pairing.faults == (0, 0) and "unpickles" in capsys.readouterr().err


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_an_exported_zip_works_with_sb3s_own_tools(runs, algo, tmp_path):
    path, sample = gin_agents.export(runs[algo], tmp_path / "bot.zip"), positions(200)
    env = gin_agents.make_vec_env(2, observation="lookahead", illegal="raise", seed=0)
    model, views = MaskablePPO.load(path, env), to_views(sample)
    actions, _ = model.predict(
        get_encoding("lookahead").encode(views), action_masks=legal_masks(views), deterministic=True
    )
    moves = gin_agents.load_player(runs[algo]).moves(sample)
    assert np.mean([MOVES[action] == move for action, move in zip(actions, moves, strict=True)]) > 0.97  # ties aside
    one_table = gin_agents.make_vec_env(1, observation="lookahead", seed=3)
    single, rewards = gymnasium.make(ID, observation="lookahead"), []
    for episode in range(4):
        (observation, info), done = single.reset(seed=None if episode else 3), False
        while not done:
            observation, reward, done, _, info = single.step(
                model.predict(observation, action_masks=info["action_mask"], deterministic=True)[0]
            )
        rewards.append(reward)
    assert evaluate_policy(model, one_table, 4, return_episode_rewards=True)[0] == pytest.approx(rewards)
    assert model.learn(128).num_timesteps == 128


def test_a_model_trained_under_vec_normalize_plays_with_its_statistics_or_is_refused(tmp_path):
    env = VecNormalize(gin_agents.make_vec_env(8, seed=0))
    model, sample = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(512), positions(200)
    model.save(path := tmp_path / "model.zip")
    env.save(tmp_path / "statistics.pkl")
    with pytest.raises(ValueError, match=r"trained under VecNormalize.*model.zip:STATISTICS.pkl"):
        gin_agents.load_player(f"sb3:{path}")
    seen = env.normalize_obs(get_encoding("planes").encode(sample))
    actions, _ = model.predict(seen, action_masks=action_masks(sample), deterministic=True)
    moves = gin_agents.load_player(f"sb3:{path}:{tmp_path / 'statistics.pkl'}").moves(sample)
    assert np.mean(np.array(MOVES)[actions] == moves) > 0.98  # ties aside


def test_a_frame_stacked_model_is_told_so(tmp_path):
    MaskablePPO("MlpPolicy", VecFrameStack(gin_agents.make_vec_env(2), 3)).save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="3 stacked frames of planes"):
        gin_agents.load_player(f"sb3:{tmp_path / 'model.zip'}")


def test_evaluation_under_vec_normalize_reports_the_games_rewards():
    model = MaskablePPO("MlpPolicy", gin_agents.make_vec_env(2), seed=0)
    plain, scaled = (
        evaluate_policy(model, wrap(gin_agents.make_vec_env(2, seed=1)), 6, return_episode_rewards=True)
        for wrap in (lambda env: env, lambda env: VecNormalize(env, norm_obs=False))
    )
    assert plain == scaled and any(plain[0])


def test_the_native_vec_env_gives_frames_for_a_video():
    env = gin_agents.make_vec_env(2, render_mode="rgb_array", seed=0)
    env.reset()
    assert env.render().shape == (960, 720, 3) and env.metadata["render_fps"] > 0
    assert np.array_equal(env.step([105, 105])[0], env.encoding.encode(env.positions()))


def test_candidate_policy_learns_in_a_users_own_script_and_comes_back_from_a_zip(tmp_path):
    env = gin_agents.make_vec_env(256, observation="lookahead")
    settings = {"n_steps": 8, "batch_size": 512, "n_epochs": 1, "gamma": 1.0, "gae_lambda": 0.6, "learning_rate": 3e-3}
    model = MaskablePPO(gin_agents.CandidatePolicy, env, seed=0, policy_kwargs={"width": 16}, **settings)
    strength = []
    for steps in (0, 60_000):
        model.learn(steps).save(tmp_path / "model.zip")
        strength.append(
            gin_agents.evaluate([f"sb3:{tmp_path / 'model.zip'}", "greedy"], hands=600).pairings[0].points_per_hand
        )
    assert strength[1].low > strength[0].high + 10
    assert (
        MaskablePPO.load(tmp_path / "model.zip").policy.parameters_to_vector().tolist()
        == model.policy.parameters_to_vector().tolist()
    )


@pytest.mark.parametrize(("algo", "algorithm"), [("ppo", MaskablePPO), ("dqn", DQN)])
def test_sb3s_callbacks_fire_in_our_trainer_and_can_stop_it(algo, algorithm, tmp_path):
    heard = []

    class Listens(BaseCallback):
        def _on_training_start(self):
            heard.append("start")

        def _on_step(self):
            env, seen = self.training_env, self.locals["new_obs"]
            actions, _ = self.model.predict(seen, action_masks=env.action_masks(), deterministic=True)
            assert env.action_masks()[np.arange(16), actions].all() and self.model.predict(seen)[0].shape == (16,)
            heard.append(self.num_timesteps)
            return True

        def _on_training_end(self):
            heard.append("end")

    judged = gin_agents.make_vec_env(2, observation="lookahead", illegal="raise", seed=0)
    judging = MaskableEvalCallback(judged, eval_freq=20, n_eval_episodes=2)
    callbacks = [Listens(), judging, CheckpointCallback(30, str(tmp_path)), StopTrainingOnMaxEpisodes(3)]
    run = gin_agents.train(TINY, algo=algo, steps=100_000, out=tmp_path / "run", callback=callbacks)
    assert heard == ["start", *range(16, heard[-2] + 1, 16), "end"] and heard[-2] <= run.steps < heard[-2] + 256 < 5000
    assert "eval/mean_reward" in (run.folder / "metrics.csv").read_text()
    assert np.isfinite(judging.last_mean_reward)
    assert gin_agents.resume(run, steps=run.steps + 256).steps == run.steps + 256
    saved = algorithm.load(tmp_path / "rl_model_480_steps.zip")
    assert saved.num_timesteps == 480 and 0 <= saved.predict(np.zeros(667, np.float32))[0] < 107
