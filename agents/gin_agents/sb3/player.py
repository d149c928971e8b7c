"""`sb3:` players are models from users' own stable-baselines3 scripts."""

import math
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from gin_agents.models.compute import torch_threads
from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.scoring import ScoringPlayer
from gin_env import MOVES
from gin_env.io.errors import InputError
from gin_env.observations import ENCODINGS, Encoding


class SB3Player(ScoringPlayer):
    """It plays the policy's favourite legal move, whether or not it was trained with masks.

    Its value is not in points.
    """

    def __init__(self, name: str, path: Path, statistics: Path | None = None) -> None:
        super().__init__(name)
        for file in filter(None, (path, statistics)):
            if not file.is_file():
                raise InputError(f"no such stable-baselines3 model: {file}")
        print(f"Loading {path} unpickles it, which can run code. Use sb3: only for files you trust.", file=sys.stderr)
        try:
            self._policy, normalised = _load_policy(path)
            self._scaler = statistics and pickle.loads(statistics.read_bytes())
        except Exception as error:  # a pickle can raise anything
            raise InputError(f"cannot load {name} as a stable-baselines3 model: {error}") from None
        self.encoding = _encoding_of(self._policy, path)
        self.sure_wins = getattr(self._policy, "sure_wins", False)
        if normalised and not statistics:
            raise InputError(
                f"{path} was trained under VecNormalize, so it needs the statistics that VecNormalize.save wrote: "
                f"write sb3:{path}:STATISTICS.pkl"
            )
        if statistics and not (
            isinstance(self._scaler, VecNormalize) and self._scaler.observation_space.shape == (self.encoding.size,)
        ):
            raise InputError(f"{statistics} does not hold VecNormalize's statistics for the observations of {path}")
        self.scores_are_logits = hasattr(self._policy, "get_distribution")
        if not (self.scores_are_logits or hasattr(self._policy, "q_net")):
            raise InputError(f"{path} holds a {type(self._policy).__name__}, which gives neither logits nor Q-values")

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._scaler:
            observations = self._scaler.normalize_obs(observations)
        with torch.no_grad(), torch_threads(1):
            if self.scores_are_logits:
                scores = self._policy.get_distribution(torch.from_numpy(observations)).distribution.logits
            else:
                scores = self._policy.q_net(torch.from_numpy(observations))
        return np.where(masks, scores.numpy(), np.float32(ILLEGAL_SCORE)), np.full(len(masks), np.nan)


def _encoding_of(policy: Any, path: Path) -> Encoding:
    own = getattr(policy, "encoding", None)
    if isinstance(own, Encoding):
        return own
    shape = policy.observation_space.shape or ()
    actions = getattr(policy.action_space, "n", None)
    known = [each for versions in ENCODINGS.values() for each in versions.values() if actions == len(MOVES)]
    for encoding in known:
        if shape == (encoding.size,):
            return encoding
    for encoding in known:
        if shape and shape[-1] % encoding.size == 0:
            frames = math.prod(shape) // encoding.size
            raise InputError(f"{path} was trained on {frames} stacked frames of {encoding.name}, but a position is one")
    raise InputError(f"{path} was not trained on OklahomaGin: it has observations {shape} and {actions} actions")


def _load_policy(path: Path) -> tuple[Any, bool]:
    """Return the policy, and whether its observations were normalised.

    An algorithm's own `load` would have to be guessed, and reseeds every global generator.
    """
    data, parameters, _ = load_from_zip_file(path, device="cpu")
    assert data
    if hasattr(data["policy_class"], "_process_sequence"):
        raise InputError("recurrent policies need a memory that a position does not carry")
    arguments = data.get("policy_kwargs", {})
    policy = data["policy_class"](data["observation_space"], data["action_space"], lambda _: 0.0, **arguments)
    policy.load_state_dict(parameters["policy"])
    # SB3 keeps `_last_original_obs` under any VecNormalize. Only one that scales observations makes them negative.
    last = data.get("_last_obs")
    scaled = data.get("_last_original_obs") is not None and isinstance(last, np.ndarray) and last.min() < 0
    return policy.eval(), bool(scaled)
