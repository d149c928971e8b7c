"""These players have other styles: the strangers test whether strength carries, and the crowd is trained against."""

from pathlib import Path

import numpy as np

from gin_agents.players.expert import ExpertPlayer, Weights
from gin_agents.players.exported import ExportedPlayer
from gin_agents.players.rules_of_thumb import Habits, RulesOfThumbPlayer
from gin_env.game.player import Player
from gin_env.io.arguments import choose

_MEMBERS = 1000
_SPREAD = 0.5  # of the logarithm of each weight
_KNOCK_AT_ONCE = 0.5  # the share of members who do, as most people and most hand-written bots do
AT_ONCE = 1e6  # an urge that nothing outweighs
Style = Weights | Habits | Path
# No shipped bot or recipe may train on these, be fitted to their games, or be chosen by them.
HELD_OUT: dict[str, Style] = {
    "dumper": Habits(out=1.5, danger=0.0, safety=0.0, low_card=2),
    "baiter": Habits(bait=6.0),
    "late-knocker": Habits(out=6.0, danger=5.0, patience=18),
    "hand-network": Path(__file__).with_name("hand-network.onnx"),
}


def _member(random: np.random.Generator) -> Weights:
    varied = Weights(*(np.array(Weights()) * random.lognormal(0, _SPREAD, len(Weights._fields))).tolist())
    return varied._replace(
        urge=AT_ONCE if random.random() < _KNOCK_AT_ONCE else random.normal(0, 8),
        haste=random.random() * (random.random() < 0.7),
        take_melding=random.uniform(-8, 2),
        take_loose=random.uniform(1, 14),
        feeding_per_turn=varied.feeding_per_turn * random.uniform(0, 2),
        feeding=varied.feeding * random.uniform(0, 2),
    )


def load_crowd() -> ExpertPlayer:
    random = np.random.default_rng(0)
    return ExpertPlayer(*(_member(random) for _ in range(_MEMBERS)), name="crowd")


MET: dict[str, Style] = {
    "early-knocker": Weights(urge=AT_ONCE, haste=0.6, gin_chance=20, knock_chance=20),
    "speculator": Weights(take_loose=2, take_melding=-8, urge=4),
    "defender": Weights(feeding=25, feeding_per_turn=1, layoff=1, urge=0),
    "undercutter": Weights(urge=-14, layoff=1),
    "gin-network": Path(__file__).with_name("gin-network.onnx"),
}


def load_stranger(name: str) -> Player:
    styles = MET | HELD_OUT
    own = choose("stranger", name, styles)
    style = styles[own]
    text = f"stranger:{own}"
    if isinstance(style, Path):
        player = ExportedPlayer(text, style)
        player.trained_rules = ()  # it is there to play differently, so odd rules are worth no warning
        return player
    return RulesOfThumbPlayer(text, style) if isinstance(style, Habits) else ExpertPlayer(style, name=text)
