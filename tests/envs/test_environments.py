import copy
import itertools
import random
import re
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from bots import Cheats, Plain
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import python
from pettingzoo.test import api_test, render_test, seed_test

import gin_env
from gin_agents import load_player

ID = "gin_env:OklahomaGin-v0"
VARIANTS = [
    {"observation": observation, "episode": episode, "reward": reward, "rules": rules}
    for (observation, episode, reward), rules in zip(
        itertools.product(["planes", "lookahead"], ["hand", "match"], ["points", "win"]),
        itertools.cycle(["oklahoma", "club", "standard"]),
    )
] + [{"observation": "insight", "episode": "match", "reward": "points", "rules": "club"}]
pytestmark = pytest.mark.filterwarnings("ignore:illegal action")


def legal_choice(masks, random):
    return (masks * random.random(masks.shape)).argmax(-1)


def play_episode(env, player, seed):
    env.reset(seed=seed)
    rewards, done = [], False
    while not done:
        _, reward, done, truncated, _ = env.step(gin_env.MOVES.index(player.move(env.unwrapped.position())))
        assert not truncated
        rewards.append(reward)
    return rewards


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_gymnasium_accepts_every_variant(options):
    env = gymnasium.make(ID, **options).unwrapped
    check_env(env)
    observation, info = env.reset(seed=0)
    assert observation in env.observation_space
    assert info["action_mask"].dtype == np.int8 and env.action_masks().dtype == bool
    assert np.array_equal(info["action_mask"], env.action_masks())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", VARIANTS[::3], ids=str)
def test_pettingzoo_accepts_the_two_seat_form(options):
    api_test(gin_env.aec_env(**options), num_cycles=300)
    seed_test(lambda: gin_env.aec_env(**options))
    assert gin_env.aec_env(**options).possible_agents == ["player_0", "player_1"]


@pytest.mark.parametrize("reward", ["points", "win"])
def test_the_two_seat_form_plays_the_same_match_as_game(reward):
    env, game, player = gin_env.aec_env(episode="match", reward=reward), gin_env.Game(seed=4), load_player("expert")
    env.reset(seed=4)
    totals = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        _, earned, done, _, _ = env.last()
        totals[agent] += earned
        if not done:
            assert env.unwrapped.position() == game.position()
            game.play(move := player.move(game.position()))
        env.step(None if done else gin_env.MOVES.index(move))
    lead = (game.scores[0] - game.scores[1]) / 100 if reward == "points" else 1 - 2 * game.winner
    assert list(totals.values()) == pytest.approx([lead, -lead])


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_rewards_follow_the_score(options):
    env, player = gymnasium.make(ID, **options), load_player("greedy", seed=0)
    for seed in range(8):
        rewards = play_episode(env, player, seed)
        mine, theirs = env.unwrapped._episodes.simulator.scores[0]
        if options["reward"] == "points":
            assert sum(rewards) == pytest.approx((mine - theirs) / 100)
        else:
            assert rewards == [0] * (len(rewards) - 1) + [np.sign(mine - theirs)]
        if options["episode"] == "match":
            assert max(mine, theirs) >= gin_env.Rules.preset(options["rules"]).winning_score


@pytest.mark.parametrize("observation", ["planes", "lookahead", "insight", "glimpse", "foresight", "history"])
def test_redealing_the_hidden_cards_changes_nothing_that_the_seat_sees(observation):
    envs = gymnasium.make_vec(ID, 32, observation=observation, episode="match", critic=True)
    numbers, critic_changed = np.random.default_rng(0), 0
    _, info = envs.reset(seed=0)
    for _ in range(40):
        observations, _, _, _, info = envs.step(legal_choice(info["action_mask"], numbers))
        twin = copy.deepcopy(envs)
        twin._episodes.simulator.redeal(0)
        seen, twin_info = twin._observe(info["illegal_move"])
        assert np.array_equal(seen, observations)
        assert all(np.array_equal(twin_info[key], info[key]) for key in info if key != "critic")
        critic_changed += not np.array_equal(twin_info["critic"], info["critic"])
    assert critic_changed == 40
    assert set(gymnasium.make(ID).reset(seed=0)[1]) == {"action_mask", "illegal_move"}


def trace(env, seed, disturb=False):
    numbers, (observation, info) = np.random.default_rng(0), env.reset(seed=seed)
    seen = [observation]
    for step in range(150):
        if disturb:
            np.random.seed(step)
            random.seed(step)
        observation, _, done, _, info = env.step(legal_choice(info["action_mask"], numbers))
        seen.append(observation)
        if np.ndim(done) == 0 and done:
            _, info = env.reset()
    return np.array(seen)


@pytest.mark.parametrize("make", [gymnasium.make, lambda *a, **k: gymnasium.make_vec(*a, 4, **k)])
def test_a_seed_fixes_the_games_and_options_survive_it(make):
    options = {"opponent": "random", "rules": "club", "episode": "match", "observation": "lookahead", "seat": "dealer"}
    env = make(ID, **options)
    first = trace(env, 5)
    assert not np.array_equal(trace(env, 6), first)
    assert np.array_equal(trace(env, 5, disturb=True), first)
    assert np.array_equal(trace(make(ID, **options), 5), first)
    assert not np.array_equal(trace(make(ID, **options | {"opponent": "greedy"}), 5), first)


def test_neighbouring_seeds_and_tables_share_no_deals():
    envs, decks = gymnasium.make_vec(ID, 64), []
    for seed in range(6):
        for hand in range(5):
            envs.reset(seed=None if hand else seed)
            decks += [hand.stock for hand in envs._episodes.simulator.records()]
    assert len(set(decks)) == len(decks)


@pytest.mark.parametrize("opponent", ["greedy", load_player("expert"), Plain()], ids=["compiled", "batched", "object"])
def test_the_vector_forms_first_table_is_the_single_environment(opponent):
    env, envs = gymnasium.make(ID, opponent=opponent), gymnasium.make_vec(ID, 3, opponent=opponent)
    numbers, done, endings = np.random.default_rng(0), False, 0
    env.reset(seed=2)
    _, infos = envs.reset(seed=2)
    for _ in range(120):
        actions = legal_choice(infos["action_mask"], numbers)
        observations, rewards, dones, _, infos = envs.step(actions)
        observation, reward, done = (env.reset()[0], 0, False) if done else env.step(actions[0])[:3]
        assert np.array_equal(observations[0], observation) and (rewards[0], dones[0]) == (reward, done)
        assert infos["action_mask"].any(axis=1).all()
        endings += done
    assert endings >= 3


def test_gymnasiums_vector_wrappers_work():
    envs = gymnasium.wrappers.vector.DictInfoToList(
        gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, 8))
    )
    numbers, (_, infos), returns = np.random.default_rng(0), envs.reset(seed=0), []
    for _ in range(60):
        *_, infos = envs.step(legal_choice(np.array([info["action_mask"] for info in infos]), numbers))
        returns += [info["episode"]["r"] for info in infos if "episode" in info]
    assert len(returns) > 8 and np.mean(returns) < -0.2


@pytest.mark.parametrize(("seat", "dealers"), [("random", {True, False}), ("dealer", {True}), ("non-dealer", {False})])
def test_either_seat(seat, dealers):
    env = gymnasium.make(ID, seat=seat).unwrapped
    assert {env.reset(seed=seed) and env.position().dealer for seed in range(20)} == dealers


@pytest.mark.parametrize(
    ("options", "worst"),
    [({}, -1.23), ({"rules": "club"}, -2.58), ({"episode": "match"}, -2.23), ({"reward": "win"}, -1)],
)
def test_a_forfeit_is_worse_than_any_legal_ending_and_warns_once(options, worst):
    env = gymnasium.make(ID, **options)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for action in (0, 500):
            env.reset(seed=0)
            _, reward, done, _, info = env.step(action)
            assert reward < worst and done and info["illegal_move"] is True
    assert sum("illegal action" in str(each.message) for each in caught) == 1


def test_raising_on_an_illegal_action_changes_no_table():
    envs = gymnasium.make_vec(ID, 2, illegal="raise", seat="non-dealer")
    before, _ = envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"illegal move 'stock'.*table 1"):
        envs.step([105, 104])
    assert np.array_equal(envs._episodes.observe()[0], before)


def test_results_do_not_share_memory_between_steps():
    env = gymnasium.make(ID)
    first, first_info = env.reset(seed=0)
    second, *_, second_info = env.step(105)
    assert not np.shares_memory(first, second)
    assert not np.shares_memory(first_info["action_mask"], second_info["action_mask"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "gready"}, "did you mean 'greedy'"),
        ({"opponent": "expret"}, "did you mean 'expert'"),
        ({"opponent": 3}, "an opponent is"),
        ({"observation": "pixels"}, "unknown observation 'pixels'"),
        ({"episode": "game"}, "unknown episode 'game'"),
        ({"reward": "money"}, "unknown reward 'money'"),
        ({"illegal": "ignore"}, "unknown illegal 'ignore'"),
        ({"critic": "False"}, "critic must be True or False"),
        ({"threads": 0}, "threads must be"),
        ({"rule": "club"}, "did you mean 'rules'"),
        ({"opponent": Cheats(), "seat": "dealer"}, "the opponent made an illegal move 'knock AS'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(ID, **options).reset(seed=0)


def test_rendering_shows_the_hand_and_hides_the_opponents_until_a_knock():
    env = gymnasium.make(ID, render_mode="ansi", seat="non-dealer")
    env.reset(seed=1)
    text = re.sub(r"\x1b\[[\d;]*m", "", env.render())
    assert len(re.findall("[♠♥♦♣]", text)) == 11 and max(map(len, text.splitlines())) <= 80
    play_episode(env, load_player("greedy", seed=0), 1)
    assert (
        len(re.findall("[♠♥♦♣]", env.render())) == 21 and f"score{'s' * env.unwrapped.result().winner} " in env.render()
    )
    env = gymnasium.make(ID, render_mode="rgb_array")
    frames = [env.reset(seed=seed) and env.render() for seed in (1, 2)]
    assert frames[0].shape == (480, 720, 3) and frames[0].dtype == np.uint8 and not np.array_equal(*frames)


def test_the_game_imports_neither_torch_nor_the_agents():
    code = f"import sys, gymnasium; gymnasium.make({ID!r}).reset(); print({{'torch', 'gin_agents'}} & set(sys.modules))"
    assert python(code).stdout.strip() == "set()"


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_option_given_to_reset_is_sent_to_make(make):
    with pytest.raises(ValueError, match="not 'seat': give it when making"):
        make(ID).reset(options={"seat": "dealer"})


def test_threads_change_nothing():
    one, three = (trace(gymnasium.make_vec(ID, 200, observation="lookahead", threads=count), 1) for count in (1, 3))
    assert np.array_equal(one, three)


def test_a_player_can_answer_the_vector_forms_positions():
    envs, player, endings = gymnasium.make_vec(ID, 16, illegal="raise"), load_player("expert"), 0
    observations, info = envs.reset(seed=0)
    for _ in range(40):
        positions = envs.positions()
        assert np.array_equal(envs.encoding.encode(positions), observations)
        assert np.array_equal(gin_env.action_masks(positions), info["action_mask"])
        observations, _, done, _, info = envs.step([gin_env.MOVES.index(move) for move in player.moves(positions)])
        assert [position.phase == "over" for position in envs.positions()] == done.tolist()
        endings += done.sum()
    assert endings > 16


def test_the_native_vector_form_keeps_gymnasiums_contracts_as_its_own_does():
    def play(envs):
        numbers, seen = np.random.default_rng(0), []
        _, info = envs.reset(seed=[5, 9, 2])
        for step in range(60):
            if step == 30:
                observations, _ = envs.reset(seed=[1, 2, None], options={"reset_mask": np.array([True, False, True])})
                info = {
                    "action_mask": np.array(envs.call("action_masks") if hasattr(envs, "envs") else envs.action_masks())
                }
                seen.append(observations.copy())
            *outcome, info = envs.step(legal_choice(info["action_mask"], numbers))
            seen += outcome
        return seen

    native = play(gymnasium.make_vec(ID, 3, max_episode_steps=11, illegal="raise"))
    theirs = play(gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(ID, max_episode_steps=11)] * 3))
    assert all(np.array_equal(ours, other) for ours, other in zip(native, theirs, strict=True))
    assert any(truncated.any() for truncated in native[3:120:4])


@pytest.mark.parametrize("make", [lambda: gymnasium.make(ID).unwrapped, lambda: gymnasium.make_vec(ID, 2)])
def test_deals_follow_np_random(make):
    unseeded = make()
    first = unseeded.reset()[0]
    assert np.array_equal(make().reset(seed=unseeded.np_random_seed)[0], first)
    dealt = []
    for seed in (1, 1, 2):
        unseeded.np_random = np.random.default_rng(seed)
        dealt.append([unseeded.reset()[0] for _ in range(2)])
    assert np.array_equal(dealt[0], dealt[1]) and not np.array_equal(dealt[0], dealt[2])
    assert not np.array_equal(*dealt[0])


def test_human_rendering_prints_by_itself(capsys):
    render_test(gin_env.aec_env)
    capsys.readouterr()
    env = gymnasium.make(ID, render_mode="human")
    env.reset(seed=0)
    assert "You: deadwood" in capsys.readouterr().out and env.render() is None


@pytest.mark.filterwarnings("ignore")
def test_torchrl_can_wrap_the_environment():
    from torchrl.envs import GymEnv

    rollout = GymEnv(ID, categorical_action_encoding=True).rollout(3)
    assert rollout["observation"].shape[1:] == (384,) and rollout["observation"].dtype == torch.float32


def test_after_the_opponent_raises_a_reset_is_demanded():
    class RaisesOnce(Plain):
        raised = False

        def move(self, position):
            if len(position["moves"]) > 3 and not self.raised:
                self.raised = True
                raise KeyError("oops")
            return super().move(position)

    envs = gymnasium.make_vec(ID, 2, opponent=RaisesOnce(), illegal="raise")
    with pytest.raises(KeyError):
        trace(envs, 0)
    with pytest.raises(RuntimeError, match="call reset"):
        envs.step([104, 104])
    assert np.array_equal(trace(envs, 0), trace(gymnasium.make_vec(ID, 2, opponent=Plain()), 0))


def test_reset_puts_up_with_minaris_option_and_refuses_our_own():
    for env in (gymnasium.make(ID), gymnasium.make_vec(ID, 2)):
        assert np.array_equal(env.reset(seed=1, options={"minari_autoseed": False})[0], env.reset(seed=1)[0])
    with pytest.raises(ValueError, match="give it when making the environment"):
        gin_env.aec_env().reset(options={"rules": "club"})


@pytest.mark.parametrize("mode", list(gymnasium.vector.AutoresetMode))
@pytest.mark.parametrize("limit", [None, 7])
def test_each_autoreset_mode_steps_as_gymnasiums_own_vector_form(mode, limit):
    options = {"critic": True, "max_episode_steps": limit}
    native = gymnasium.make_vec(ID, 3, autoreset_mode=mode.value, **options)
    stock = gymnasium.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **options)
    info, endings = native.reset(seed=[1, 2, 3])[1], 0
    stock.reset(seed=[1, 2, 3])
    for _ in range(80):
        actions = info["action_mask"].argmax(1)
        ours, theirs = native.step(actions), stock.step(actions)
        assert data_equivalence(ours, theirs) and native.metadata["autoreset_mode"] is mode
        info, ended = ours[4], ours[2] | ours[3]
        endings += ended.sum()
        if ended.any() and mode is gymnasium.vector.AutoresetMode.DISABLED:
            with pytest.raises(ValueError, match="has ended"):
                native.step(actions)
            info = native.reset(options={"reset_mask": ended})[1]
            stock.reset(options={"reset_mask": ended})
    assert endings > 5
