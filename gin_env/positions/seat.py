"""Follow one player through the snapshots that an app gives."""

from collections.abc import Mapping

from gin_env.positions.cards import parse_move
from gin_env.positions.position import Position, PositionLike, as_position
from gin_env.positions.rules import RulesLike, as_rules
from gin_env.positions.snapshot import is_snapshot, new_memory, read_snapshot


class Seat:
    """A seat follows one player through successive snapshots, and works out the moves between them.

    A snapshot that does not follow from the last, as after a new deal or an undo, starts afresh. One that shows
    the pile to be upside down or incomplete raises ValueError. `rules` are for snapshots and positions that give none.
    """

    def __init__(self, rules: RulesLike = "oklahoma") -> None:
        self._rules = as_rules(rules)
        self._memory = new_memory()

    def position(self, snapshot: PositionLike) -> Position:
        """Return the position, with all the history that the snapshots show.

        A bad one raises ValueError, and is forgotten.
        """
        if isinstance(snapshot, Mapping) and is_snapshot(snapshot):
            return Position(*read_snapshot(snapshot, self._memory, self._rules))
        lacks_rules = isinstance(snapshot, Mapping) and "rules" not in (str(key).strip().lower() for key in snapshot)
        return as_position({"rules": self._rules, **snapshot} if lacks_rules else snapshot)

    def played(self, move: str | int) -> None:
        """Note the seat's own move. If the next snapshot shows another, that one counts."""
        self._memory["played"] = parse_move(move)
