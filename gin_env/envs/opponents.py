"""An environment's opponent, whatever kind of object it is."""

from typing import Any

import numpy as np

from gin_env.game.events import Event
from gin_env.game.player import Decisions, Player, answers_of, is_player
from gin_env.game.position import legal_action, to_positions
from gin_env.game.rules import Rules
from gin_env.io.errors import InputError, brief


class _PlainOpponent(Player):
    """Any object with `move` or `moves`. It is part of the user's own experiment, so its mistakes are raised."""

    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    @property
    def remembers(self) -> bool:
        return callable(getattr(self.inner, "observe", None))

    def observe(self, event: Event) -> None:
        self.inner.observe(event)

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        positions = to_positions(views)
        answers = answers_of(self.inner, positions)
        try:
            return Decisions(np.array(list(map(legal_action, positions, answers))))
        except InputError as error:
            reason = error if "illegal" in str(error) else f"illegal move: {error}"
            raise InputError(f"the opponent made an {reason}") from None


def as_opponent(player: Any, rules: Rules) -> Player:
    if isinstance(player, Player):
        player.check_rules(rules)
        return player
    if not is_player(player):
        raise InputError(f"an opponent is a baseline's name or an object with move(position), not {brief(player)}")
    return _PlainOpponent(player)
