"""Make a player of a user's own model. Nothing here imports torch, which a user with a torch model has done already."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.sampling import SampledPlayer
from gin_agents.players.scoring import ScoringPlayer
from gin_env import MOVES, get_encoding
from gin_env.game.player import Player
from gin_env.io.arguments import check_seed, flag
from gin_env.io.errors import InputError, brief


@contextlib.contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Turn dropout and the like off, and then leave each part of a torch module as it was."""
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


class ModelPlayer(ScoringPlayer):
    """This is what `model_player` gives."""

    is_users_code = True
    why_not_finite = "that is what the model gave"

    def __init__(self, model: Callable[..., Any], observation: str, name: str | None, sure_wins: bool) -> None:
        super().__init__(str(name or getattr(model, "__name__", type(model).__name__)))
        self.is_named = bool(name)
        self.model = model
        self.encoding = get_encoding(observation)
        self.sure_wins = sure_wins

    @property
    def is_torch(self) -> bool:
        torch = sys.modules.get("torch")
        return torch is not None and isinstance(self.model, torch.nn.Module)

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        output = self._call(observations, masks.copy())
        rows = len(masks)
        paired = isinstance(output, tuple | list) and len(output) == 2 and np.ndim(_as_array(output[0])) != 1
        scores, values = map(_as_array, output if paired else (output, np.full(rows, np.nan)))
        if scores.shape != (rows, len(MOVES)):
            raise InputError(f"the model {self.name} gave scores of shape {scores.shape}, not {(rows, len(MOVES))}")
        if values.shape not in ((rows,), (rows, 1)):
            raise InputError(f"the model {self.name} gave values of shape {values.shape}, not {(rows,)}")
        # However low a legal move's score is, an illegal one's must be lower.
        return np.where(masks, np.maximum(scores, ILLEGAL_SCORE / 2), np.float32(ILLEGAL_SCORE)), values.reshape(rows)

    def _call(self, observations: np.ndarray, masks: np.ndarray) -> Any:
        if not self.is_torch:
            return self.model(observations, masks)
        torch = sys.modules["torch"]
        module = self.model
        like = next(module.parameters(), torch.zeros(0))  # type: ignore[attr-defined]
        with torch.no_grad(), evaluating(module):
            return module(torch.from_numpy(observations).to(like), torch.from_numpy(masks).to(like.device))


def _as_array(output: Any) -> np.ndarray:
    try:
        return np.asarray(output.detach().float().cpu() if hasattr(output, "detach") else output, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"a model must give scores, or (scores, values), not {brief(output)}") from None


def model_player(
    model: Callable[..., Any],
    observation: str = "lookahead",
    *,
    name: str | None = None,
    sure_wins: bool = False,
    temperature: float = 0.0,
    seed: int | None = None,
) -> Player:
    """Make a player whose move is the legal one that `model(observations, masks)` scores highest.

    The model gives scores of shape (batch, 107), or (scores, values in points). A torch module is handed tensors, and
    any other callable numpy arrays. With `sure_wins`, the player never declines one, like the bots trained here.
    With a `temperature` above 0, it draws its moves from the softmax of the scores divided by that.
    """
    if isinstance(model, type) or not callable(model):
        raise InputError(f"a model is a torch module or a function of (observations, masks), not {brief(model)}")
    if isinstance(temperature, bool) or not isinstance(temperature, Real) or not 0 <= float(temperature) <= 1000:
        raise InputError(f"temperature must be a number from 0 to 1,000, not {brief(temperature)}")
    player = ModelPlayer(model, observation, name, flag("sure_wins", sure_wins))
    return SampledPlayer(player.name, player, float(temperature), check_seed(seed)) if temperature else player
