"""This is the game of Oklahoma Gin, with its simulator and its Gymnasium and PettingZoo environments."""

from typing import Any

import gymnasium

from gin_env.engine.state import ENDINGS
from gin_env.envs.arrays import Arrays, to_arrays
from gin_env.game.match import Game
from gin_env.game.record import read_records, write_records
from gin_env.game.simulator import Outcomes, Simulator
from gin_env.observations import Encoding, get_encoding
from gin_env.observations.custom import register_encoding
from gin_env.positions.cards import CARDS, MOVES
from gin_env.positions.defence import Defence, defend
from gin_env.positions.hands import HandRecord, HandResult
from gin_env.positions.position import Position, action_masks
from gin_env.positions.rules import Rules
from gin_env.positions.seat import Seat
from gin_env.positions.settlement import settle
from gin_env.positions.showdown import Showdown, Spread, arrange, deadwood, score_knock
from gin_env.render.words import describe
from gin_env.stepping.baselines import BASELINES

__version__ = "0.4.0"
__all__ = [
    "BASELINES",
    "CARDS",
    "ENDINGS",
    "MOVES",
    "Arrays",
    "Defence",
    "Encoding",
    "Game",
    "HandRecord",
    "HandResult",
    "Outcomes",
    "Position",
    "Rules",
    "Seat",
    "Showdown",
    "Simulator",
    "Spread",
    "action_masks",
    "aec_env",
    "arrange",
    "deadwood",
    "defend",
    "describe",
    "get_encoding",
    "read_records",
    "register_encoding",
    "score_knock",
    "settle",
    "to_arrays",
    "write_records",
]

# The version in the id changes with behaviour, never with speed.
gymnasium.register(
    "OklahomaGin-v0",
    entry_point="gin_env.envs.single:OklahomaGinEnv",
    vector_entry_point="gin_env.envs.vector:OklahomaGinVectorEnv",
)


def aec_env(**options: Any) -> Any:
    """Make the PettingZoo form, with the options of `OklahomaGin-v0` that do not concern an opponent."""
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from gin_env.envs.aec import OklahomaGinAECEnv

    return OrderEnforcingWrapper(OklahomaGinAECEnv(**options))
