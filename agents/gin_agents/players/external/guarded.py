"""Guard other people's players. They are given positions only, and whatever goes wrong costs them just the hand."""

import contextlib
from typing import Any

import numpy as np

from gin_env import Position, Rules
from gin_env.game.events import Event
from gin_env.game.player import Decisions, NoAnswerError, Player, PlayerError, answers_of, is_player, overrides
from gin_env.io.errors import InputError, brief
from gin_env.positions.position import legal_action, to_positions


class GuardedPlayer(Player):
    slow = True
    is_users_code = True
    _rethinks_its_draws = False
    batched = False  # whether it gains from being asked about many positions at once

    def ask(self, position: Position) -> Any:
        """Return the player's answer, unchecked. Raises PlayerError if there is none."""
        raise NotImplementedError

    def ask_together(self, positions: list[Position]) -> list[Any] | None:
        """Return an answer, or a PlayerError in its place, for each position; or None, to be asked one by one."""
        return None

    def _ask_alone(self, position: Position) -> Any:
        try:
            return self.ask(position)
        except PlayerError as error:
            return error

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        positions = to_positions(views)
        actions = np.zeros(len(views), np.int64)
        faults = dict[int, PlayerError]()
        answers = (self.ask_together(positions) if len(positions) > 1 else None) or map(self._ask_alone, positions)
        for row, (position, answer) in enumerate(zip(positions, answers, strict=True)):
            try:
                if isinstance(answer, PlayerError):
                    faults[row] = answer
                else:
                    actions[row] = legal_action(position, answer)
            except InputError as error:
                faults[row] = PlayerError(str(error))
        return Decisions(actions, faults)


def _crash(error: BaseException) -> PlayerError:
    if isinstance(error, NoAnswerError):  # from a text player inside it
        return error
    crash = PlayerError(f"crashed with {type(error).__name__}: {error}")
    crash.__cause__ = error
    return crash


class ObjectPlayer(GuardedPlayer):
    """It guards any object with `move` or `moves`, in this process and so with no time limit."""

    def __init__(self, inner: Any) -> None:
        super().__init__(str(getattr(inner, "name", type(inner).__name__)))
        self.inner = inner
        self.is_named = self.name != type(inner).__name__
        batched = (
            overrides(type(inner), "moves") if isinstance(inner, Player) else callable(getattr(inner, "moves", None))
        )
        self.batched = batched
        self.slow = not batched or self.remembers or getattr(inner, "slow", False)

    def check_rules(self, rules: Rules) -> None:
        if isinstance(self.inner, Player):
            self.inner.check_rules(rules)

    def ask(self, position: Position) -> Any:
        try:
            return answers_of(self.inner, [position])[0]
        except (Exception, SystemExit) as error:
            raise _crash(error) from error

    def ask_together(self, positions: list[Position]) -> list[Any] | None:
        if self.batched:
            with contextlib.suppress(Exception, SystemExit):  # one by one, only the hands at fault are forfeited
                return answers_of(self.inner, positions)
        return None


class RememberingObjectPlayer(ObjectPlayer):
    """After a crash it hears no more of that hand, and starts the next one from a `match` event."""

    _match: Event | None = None
    _crashed = False
    _unreported: PlayerError | None = None

    def observe(self, event: Event) -> None:
        events = [event]
        if event["event"] == "match":
            self._match = event
            self._crashed = False
        elif self._crashed and event["event"] == "hand" and self._match:
            events = [self._match, event]
            self._crashed = False
        try:
            for each in () if self._crashed else events:
                self.inner.observe(each)
        except (Exception, SystemExit) as error:
            self._crashed = True
            self._unreported = _crash(error)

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
    """Return a built-in player as it is, and any other object with `move` or `moves` behind a guard."""
    if isinstance(player, Player) and not player.reads_positions:
        return player
    if not is_player(player):
        raise InputError(f"a player is a name, a path or an object with move(position), not {brief(player)}")
    return (RememberingObjectPlayer if callable(getattr(player, "observe", None)) else ObjectPlayer)(player)
