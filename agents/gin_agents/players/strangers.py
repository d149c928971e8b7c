"""`stranger:NAME`: competent players of clearly different styles, for testing whether a bot's strength carries."""

from pathlib import Path

from gin_agents.players.book import BookPlayer, Habits
from gin_agents.players.crowd import AT_ONCE
from gin_agents.players.expert import ExpertPlayer, Weights
from gin_agents.players.exported import ExportedPlayer
from gin_agents.players.names import Name
from gin_env.game.player import Player
from gin_env.io.arguments import choose

Style = Weights | Habits | Path
MET: dict[str, Style] = {
    "early-knocker": Weights(urge=AT_ONCE, haste=0.6, gin_chance=20, knock_chance=20),
    "speculator": Weights(take_loose=2, take_melding=-8, urge=4),
    "defender": Weights(feeding=25, feeding_per_turn=1, layoff=1, urge=0),
    "undercutter": Weights(urge=-14, layoff=1),
    "gin-network": Path(__file__).with_name("gin-network.onnx"),
}
# No shipped bot or recipe may train on these, be fitted to their games, or be chosen by them.
HELD_OUT: dict[str, Style] = {
    "dumper": Habits(out=1.5, danger=0.0, safety=0.0, low_card=2),
    "baiter": Habits(bait=6.0),
    "late-knocker": Habits(out=6.0, danger=5.0, patience=18),
    "hand-network": Path(__file__).with_name("hand-network.onnx"),
}


def load(name: Name, _: object) -> Player:
    styles = MET | HELD_OUT
    own = choose("stranger", name.parts[0], styles)
    style, text = styles[own], f"stranger:{own}"
    if isinstance(style, Path):
        player = ExportedPlayer(text, style)
        player.trained_rules = ()  # it is there to play differently, so odd rules are worth no warning
        return player
    return BookPlayer(text, style) if isinstance(style, Habits) else ExpertPlayer(style, name=text)
