"""Have OpenSpiel and RLCard do the same work. Each function runs for about `seconds` and returns a rate."""

import random
import time
from typing import Any

import gymnasium
import numpy as np
import pyspiel
import rlcard

GAME = pyspiel.load_game("gin_rummy", {"oklahoma": True})
MOVES_BEFORE_REDEAL = 12


def _deal_cards(state: Any) -> None:
    while state.is_chance_node():
        state.apply_action(random.choice(state.legal_actions()))


def openspiel_decisions(seconds: float) -> float:
    """Time random play, with an observation and a mask for each decision. Both seats' decisions count."""
    decisions = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        state = GAME.new_initial_state()
        _deal_cards(state)
        while not state.is_terminal():
            state.observation_tensor()
            state.legal_actions_mask()
            state.apply_action(random.choice(state.legal_actions()))
            _deal_cards(state)
            decisions += 1
    return decisions / (time.perf_counter() - began)


def openspiel_redeals(seconds: float) -> float:
    state = GAME.new_initial_state()
    _deal_cards(state)
    for _ in range(MOVES_BEFORE_REDEAL):
        state.apply_action(state.legal_actions()[-1])
        _deal_cards(state)
    sampler = pyspiel.UniformProbabilitySampler(0.0, 1.0)
    done = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        state.resample_from_infostate(state.current_player(), sampler)
        done += 1
    return done / (time.perf_counter() - began)


def rlcard_decisions(seconds: float) -> float:
    env = rlcard.make("gin-rummy")
    decisions = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        state, _ = env.reset()
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            decisions += 1
    return decisions / (time.perf_counter() - began)


def _simple_bot(seat: int) -> Any:
    return pyspiel.make_simple_gin_rummy_bot(GAME.get_parameters(), seat)


def openspiel_hands(seconds: float) -> float:
    bots = [_simple_bot(0), _simple_bot(1)]
    hands = 0
    began = time.perf_counter()
    while time.perf_counter() - began < seconds:
        pyspiel.evaluate_bots(GAME.new_initial_state(), bots, hands)
        hands += 1
    return hands / (time.perf_counter() - began)


class OpenSpielEnv(gymnasium.Env):
    """Seat 0 plays against OpenSpiel's simple bot, wrapped as a user would for MaskablePPO."""

    observation_space = gymnasium.spaces.Box(0, 1, (GAME.observation_tensor_size(),), np.float32)
    action_space = gymnasium.spaces.Discrete(GAME.num_distinct_actions())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self._state = GAME.new_initial_state()
        self._bot = _simple_bot(1)
        return self._observe(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        self._state.apply_action(int(action))
        return self._observe(), self._state.returns()[0] / 100, self._state.is_terminal(), False, {}

    def _observe(self) -> np.ndarray:
        _deal_cards(self._state)
        while self._state.current_player() == 1:
            self._state.apply_action(self._bot.step(self._state))
            _deal_cards(self._state)
        return np.array(self._state.observation_tensor(0), np.float32)

    def action_masks(self) -> np.ndarray:
        return np.array(self._state.legal_actions_mask(), bool)


def openspiel_training(seconds: float) -> float:
    """Time MaskablePPO's small default network, with our own cheap settings: one epoch, batches of 1,024."""
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    from gin_agents.models.compute import torch_threads

    with torch_threads(1):
        env = DummyVecEnv([OpenSpielEnv] * 64)
        model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=1024, n_epochs=1, device="cpu")
        model.learn(1)
        first = model.num_timesteps
        began = time.perf_counter()
        while time.perf_counter() - began < seconds:
            model.learn(1, reset_num_timesteps=False)
    return (model.num_timesteps - first) / (time.perf_counter() - began)
