"""Other people's players. They are given positions only, and whatever goes wrong costs them just the hand."""

from abc import abstractmethod
from typing import Any

import numpy as np

from gin_agents.players.base import FAULT, Fault, Player, PlayerError
from gin_env.engine.view import is_legal
from gin_env.errors import brief
from gin_env.game.cards import parse_move
from gin_env.game.position import Position, to_positions, why_illegal


class GuardedPlayer(Player):
    slow = True

    @abstractmethod
    def ask(self, position: Position) -> Any:
        """The player's answer, unchecked. Raises PlayerError if there is none."""

    def _checked_action(self, view: np.void, position: Position) -> int:
        try:
            action = parse_move(self.ask(position))
        except ValueError as error:
            raise PlayerError(str(error)) from None
        if not is_legal(view, action):
            raise PlayerError(why_illegal(view, action))
        return action

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return np.array([self._checked_action(*each) for each in zip(views, to_positions(views), strict=True)])

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.full(len(views), FAULT)
        for row, position in enumerate(to_positions(views)):
            try:
                actions[row] = self._checked_action(views[row], position)
            except PlayerError as error:
                self.faults += 1
                self.first_fault = self.first_fault or Fault(str(error), position.to_dict())
        return actions


class ObjectPlayer(GuardedPlayer):
    """Any object with `move(position)`, in this process and so with no time limit."""

    def __init__(self, inner: Any) -> None:
        if isinstance(inner, type) or not callable(getattr(inner, "move", None)):
            raise ValueError(f"a player is a name, a path or an object with move(position), not {brief(inner)}")
        super().__init__(str(getattr(inner, "name", type(inner).__name__)))
        self.inner = inner

    def ask(self, position: Position) -> Any:
        try:
            return self.inner.move(position)
        except Exception as error:
            raise PlayerError(f"crashed with {type(error).__name__}: {error}") from error
