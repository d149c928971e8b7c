"""Oklahoma Gin: the game, and its Gymnasium and PettingZoo environments."""

from typing import Any

import gymnasium

from gin_env.game.cards import CARDS, MOVES
from gin_env.game.match import Game, HandRecord, HandResult
from gin_env.game.position import Position
from gin_env.game.record import read_records, write_records
from gin_env.game.rules import Rules
from gin_env.game.showdown import Showdown, Spread, arrange, deadwood, score_knock
from gin_env.observations import get_encoding

__all__ = [
    "CARDS",
    "MOVES",
    "Game",
    "HandRecord",
    "HandResult",
    "Position",
    "Rules",
    "Showdown",
    "Spread",
    "aec_env",
    "arrange",
    "deadwood",
    "get_encoding",
    "read_records",
    "score_knock",
    "write_records",
]

# The version in the id changes with behaviour, never with speed.
gymnasium.register(
    "OklahomaGin-v0",
    entry_point="gin_env.envs.single:OklahomaGinEnv",
    vector_entry_point="gin_env.envs.vector:OklahomaGinVectorEnv",
)


def aec_env(**options: Any) -> Any:
    """The PettingZoo form, with the options of `OklahomaGin-v0` that do not concern an opponent."""
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from gin_env.envs.aec import OklahomaGinAECEnv

    return OrderEnforcingWrapper(OklahomaGinAECEnv(**options))
