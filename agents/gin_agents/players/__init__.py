"""This package holds whoever plays: heuristics, exported bots and outside programs."""

from gin_env.game.player import Player as Player, PlayerError as PlayerError
