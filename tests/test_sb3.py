"""Users' own stable-baselines3 scripts."""

import gymnasium
import numpy as np
import pytest
from helpers import positions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

import gin_agents
from gin_env import MOVES, get_encoding
from gin_env.game.position import legal_masks, to_views

ID = "gin_env:OklahomaGin-v0"
pytestmark = pytest.mark.filterwarnings("ignore:illegal action")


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
    env = VecMonitor(gin_agents.make_vec_env(2, observation="lookahead", illegal="raise", seed=0))
    model, views = MaskablePPO.load(path, env), to_views(sample)
    actions, _ = model.predict(
        get_encoding("lookahead").encode(views), action_masks=legal_masks(views), deterministic=True
    )
    moves = gin_agents.load_player(runs[algo]).moves(sample)
    assert np.mean([MOVES[action] == move for action, move in zip(actions, moves, strict=True)]) > 0.97  # ties aside
    assert -1.25 < evaluate_policy(model, env, n_eval_episodes=4)[0] < 1.25
    assert model.learn(128).num_timesteps == 128
