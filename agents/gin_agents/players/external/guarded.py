"""Other people's players. They are given positions only, and whatever goes wrong costs them just the hand."""

import contextlib
from typing import Any

import numpy as np

from gin_agents.players.base import FAULT, Player, PlayerError
from gin_env import Position
from gin_env.envs.opponents import ask, is_player
from gin_env.errors import brief
from gin_env.events import Event
from gin_env.game.position import legal_action, to_positions


class GuardedPlayer(Player):
    slow = True

    def ask(self, position: Position) -> Any:
        """The player's answer, unchecked. Raises PlayerError if there is none."""
        raise NotImplementedError

    def _ask_all(self, positions: list[Position]) -> list[Any]:
        """An answer, or the PlayerError in its place, for each position."""
        answers = []
        for position in positions:
            try:
                answers.append(self.ask(position))
            except PlayerError as error:
                answers.append(error)
        return answers

    def _checked(self, views: np.ndarray) -> list[int | PlayerError]:
        positions, actions = to_positions(views), list[int | PlayerError]()
        for position, answer in zip(positions, self._ask_all(positions), strict=True):
            try:
                actions.append(answer if isinstance(answer, PlayerError) else legal_action(position, answer))
            except ValueError as error:
                actions.append(PlayerError(str(error)))
        return actions

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        for action in (actions := self._checked(views)):
            if isinstance(action, PlayerError):
                raise action
        return np.array(actions)

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions = np.full(len(views), FAULT)
        for row, action in enumerate(self._checked(views)):
            if isinstance(action, PlayerError):
                self._note_fault(action, views[row : row + 1])
            else:
                actions[row] = action
        return actions


def _crash(error: BaseException) -> PlayerError:
    crash = PlayerError(f"crashed with {type(error).__name__}: {error}")
    crash.__cause__ = error
    return crash


class ObjectPlayer(GuardedPlayer):
    """Any object with `move` or `moves`, in this process and so with no time limit."""

    def __init__(self, inner: Any) -> None:
        super().__init__(str(getattr(inner, "name", type(inner).__name__)))
        self.inner = inner
        batched = inner._defines("moves") if isinstance(inner, Player) else callable(getattr(inner, "moves", None))
        self._batched, self.slow = batched, not batched or self.remembers or getattr(inner, "slow", False)

    def ask(self, position: Position) -> Any:
        try:
            return ask(self.inner, [position])[0]
        except (Exception, SystemExit) as error:
            raise _crash(error) from error

    def _ask_all(self, positions: list[Position]) -> list[Any]:
        if self._batched and len(positions) > 1:
            with contextlib.suppress(Exception, SystemExit):  # one by one, only the hands at fault are forfeited
                return ask(self.inner, positions)
        return super()._ask_all(positions)


class RememberingObjectPlayer(ObjectPlayer):
    """After a crash it hears no more of that hand, and starts the next one from a `match` event."""

    _match: Event | None = None
    _crashed = False
    _unreported: PlayerError | None = None

    def observe(self, event: Event) -> None:
        events = [event]
        if event["event"] == "match":
            self._match, self._crashed = event, False
        elif self._crashed and event["event"] == "hand" and self._match:
            events, self._crashed = [self._match, event], False
        try:
            for each in () if self._crashed else events:
                self.inner.observe(each)
        except (Exception, SystemExit) as error:
            self._crashed, self._unreported = True, _crash(error)

    def ask(self, position: Position) -> Any:
        if fault := self._unreported:
            self._unreported = None
            raise fault
        try:
            return super().ask(position)
        except PlayerError:
            self._crashed = True
            raise


def guard(player: Any) -> Player:
    """A built-in player as it is, and any other object with `move` or `moves` behind a guard."""
    if isinstance(player, Player) and not player.reads_positions:
        return player
    if not is_player(player):
        raise ValueError(f"a player is a name, a path or an object with move(position), not {brief(player)}")
    return (RememberingObjectPlayer if callable(getattr(player, "observe", None)) else ObjectPlayer)(player)
