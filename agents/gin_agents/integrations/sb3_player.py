"""`sb3:` players: models from users' own stable-baselines3 scripts."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file

from gin_agents.models.compute import torch_threads
from gin_agents.players.scoring import ILLEGAL_SCORE, ScoringPlayer
from gin_env.engine.state import ACTIONS
from gin_env.observations import ENCODINGS


class SB3Player(ScoringPlayer):
    """Plays the policy's favourite legal move, whether or not it was trained with masks. Its value is not in points."""

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name)
        if not path.is_file():
            raise ValueError(f"no such stable-baselines3 model: {path}")
        print(f"Loading {path} unpickles it, which can run code. Use sb3: only for files you trust.", file=sys.stderr)
        try:
            self._policy = _load_policy(path)
        except Exception as error:  # a pickle can raise anything
            raise ValueError(f"cannot load {path} as a stable-baselines3 model: {error}") from None
        shape, actions = self._policy.observation_space.shape, getattr(self._policy.action_space, "n", None)
        fitting = [each for versions in ENCODINGS.values() for each in versions.values() if (each.size,) == shape]
        if not fitting or actions != ACTIONS:
            raise ValueError(
                f"{path} was not trained on OklahomaGin: it has observations {shape} and {actions} actions"
            )
        self.encoding = fitting[0]
        self.scores_are_logits = hasattr(self._policy, "get_distribution")
        if not (self.scores_are_logits or hasattr(self._policy, "q_net")):
            raise ValueError(f"{path} holds a {type(self._policy).__name__}, which gives neither logits nor Q-values")

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.no_grad(), torch_threads(1):
            if self.scores_are_logits:
                scores = self._policy.get_distribution(torch.from_numpy(observations)).distribution.logits
            else:
                scores = self._policy.q_net(torch.from_numpy(observations))
        return np.where(masks, scores.numpy(), np.float32(ILLEGAL_SCORE)), np.full(len(masks), np.nan)


def _load_policy(path: Path) -> Any:
    """The policy alone. An algorithm's own `load` would have to be guessed, and reseeds every global generator."""
    data, parameters, _ = load_from_zip_file(path, device="cpu")
    assert data
    if hasattr(data["policy_class"], "_process_sequence"):
        raise ValueError("recurrent policies need a memory that a position does not carry")
    arguments = data.get("policy_kwargs", {})
    policy = data["policy_class"](data["observation_space"], data["action_space"], lambda _: 0.0, **arguments)
    policy.load_state_dict(parameters["policy"])
    return policy.eval()
