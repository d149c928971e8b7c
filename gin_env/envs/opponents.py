"""An environment's opponent, whatever kind of object it is."""

from typing import Any

import numpy as np

from gin_env.errors import brief
from gin_env.events import Followers
from gin_env.game.position import Position, legal_action
from gin_env.game.rules import Rules
from gin_env.simulator import Simulator


def is_player(player: Any) -> bool:
    return not isinstance(player, type) and any(callable(getattr(player, name, None)) for name in ("move", "moves"))


def ask(player: Any, positions: list[Position]) -> list[Any]:
    """An object's answers, unchecked: in one batch if it has `moves`."""
    if not callable(getattr(player, "moves", None)):
        return [player.move(position) for position in positions]
    if len(answers := list(player.moves(positions))) != len(positions):
        raise ValueError(f"moves() gave {len(answers)} moves for {len(positions)} positions")
    return answers


class _PlainOpponent:
    """Gives an object with `move` or `moves` the two calls of a `gin_agents.Player` that environments use."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        self._followers = Followers() if callable(getattr(inner, "observe", None)) else None

    def act(self, simulator: Simulator, rows: np.ndarray, forfeit: bool) -> list[int]:
        positions = simulator.positions(rows=rows)
        if self._followers:
            followers = (self._followers.catch_up(self._inner, simulator, row, 1) for row in rows)
            answers = [ask(follower, [position])[0] for follower, position in zip(followers, positions, strict=True)]
        else:
            answers = ask(self._inner, positions)
        try:
            return list(map(legal_action, positions, answers))
        except ValueError as error:
            raise ValueError(
                f"the opponent made an {'illegal move: ' * ('illegal' not in str(error))}{error}"
            ) from None

    def watch(self, simulator: Simulator, rows: np.ndarray, seat: int) -> None:
        for row in rows if self._followers else ():
            self._followers.catch_up(self._inner, simulator, row, seat)  # type: ignore[union-attr]


def as_opponent(player: Any, rules: Rules) -> Any:
    if hasattr(player, "act_on_views") and not isinstance(player, type):
        player.check_rules(rules)
        return player
    if not is_player(player):
        raise ValueError(f"an opponent is a baseline's name or an object with move(position), not {brief(player)}")
    return _PlainOpponent(player)
