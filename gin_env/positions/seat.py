"""Follow one player through the snapshots that an app gives. web/library/seat.mjs does the same in JavaScript."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gin_env.engine.state import NONE
from gin_env.io.arguments import true_or_false
from gin_env.io.errors import InputError, brief
from gin_env.io.versions import check_version
from gin_env.positions.cards import CARDS, MOVES, parse_card, parse_move
from gin_env.positions.position import Position, PositionLike, as_position, to_views
from gin_env.positions.rules import RulesLike, as_rules
from gin_env.positions.snapshot import follow, is_snapshot, last_seen, new_memory, packed, tidy_snapshot

STATE_VERSION = 1
_KEPT = 2  # a turn has at most two decisions, and an app may run it twice


class _Sighting(NamedTuple):
    snapshot: dict[str, Any]  # tidy
    memory: np.ndarray  # once it had been followed


class Seat:
    """A seat follows one player through successive snapshots, and works out the moves between them.

    A snapshot that does not follow from the last, as after a new deal, starts afresh. One that shows the pile to be
    upside down or incomplete raises ValueError. `rules` are for snapshots and positions that give none, and `state`
    is what another seat's `save` gave, in Python or in JavaScript.
    """

    def __init__(self, rules: RulesLike = "oklahoma", state: Mapping[str, Any] | None = None) -> None:
        self._rules = as_rules(rules)
        self._seen = [] if state is None else _read_state(state)

    @property
    def started_afresh(self) -> bool:
        """Tell whether the last snapshot did not follow from an earlier one, so that its history is made up."""
        return not (self._seen and self._seen[-1].memory["followed"][0])

    def position(self, snapshot: PositionLike) -> Position:
        """Return the position, with all the history that the snapshots show.

        A bad one raises ValueError, and is forgotten.
        """
        if isinstance(snapshot, Mapping) and is_snapshot(snapshot):
            self._see(tidy_snapshot(snapshot, self._rules))
            return Position(*last_seen(*self._seen[-1]))
        lacks_rules = isinstance(snapshot, Mapping) and "rules" not in (str(key).strip().lower() for key in snapshot)
        return as_position({"rules": self._rules, **snapshot} if lacks_rules else snapshot)

    def _see(self, snapshot: dict[str, Any]) -> None:
        for count, earlier in enumerate(self._seen, 1):
            if earlier.snapshot == snapshot:  # the app has gone back to it
                del self._seen[count:]
                return
        memory = self._seen[-1].memory.copy() if self._seen else new_memory()
        follow(snapshot, memory)
        self._seen = [*self._seen, _Sighting(snapshot, memory)][-_KEPT:]

    def played(self, move: str | int) -> None:
        """Note the seat's own move. If the next snapshot shows another, that one counts."""
        action = parse_move(move)
        if self._seen:
            self._seen[-1].memory["played"] = action

    def save(self) -> dict[str, Any]:
        """Return all that it remembers, in JSON's types."""
        return {"version": STATE_VERSION, "seen": [_written(*each) for each in self._seen]}


def _written(snapshot: dict[str, Any], memory: np.ndarray) -> dict[str, Any]:
    position = Position(memory["seen"].copy())
    cards = {key: " ".join(snapshot[key]) for key in ("hand", "discard_pile", "opponent_cards") if key in snapshot}
    history: dict[str, Any] = {"dealer": position.dealer, "upcard": position.upcard, "moves": ",".join(position.moves)}
    if position.rules != snapshot["rules"]:  # a table that its own rules cannot explain is given others
        history["rules"] = position.rules.to_json()
    played = int(memory["played"][0])
    told_upcard = int(memory["told_upcard"][0])
    return {
        "snapshot": snapshot | cards | {"rules": snapshot["rules"].to_json()},
        "history": history,
        "followed": bool(memory["followed"][0]),
        "guessed_upcard": bool(memory["guessed_upcard"][0]),
        "told_upcard": None if told_upcard == NONE else CARDS[told_upcard],
        "played": None if played == NONE else MOVES[played],
    }


def _read_state(state: Mapping[str, Any]) -> list[_Sighting]:
    if not isinstance(state, Mapping) or "version" not in state:
        raise InputError(f"state must be what a seat's save() gave, not {brief(state)}")
    check_version("the seat's state", state["version"], STATE_VERSION)
    try:
        return [_read_sighting(each) for each in state["seen"][-_KEPT:]]
    except (InputError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"the seat's state is damaged: {error}") from None


def _read_sighting(stored: Mapping[str, Any]) -> _Sighting:
    snapshot = tidy_snapshot(stored["snapshot"])
    table = {key: snapshot[key] for key in ("rules", "score", "hand")}
    memory = new_memory()
    position = Position.from_dict(table | stored["history"])
    if not position.my_turn:
        raise InputError("it is not the seat's turn")
    memory["seen"] = to_views([position])
    memory["last"] = packed(snapshot)
    memory["remembers"] = True
    for key in ("followed", "guessed_upcard"):
        memory[key] = true_or_false(key, stored[key])
    memory["told_upcard"] = NONE if stored["told_upcard"] is None else parse_card(stored["told_upcard"])
    memory["played"] = NONE if stored["played"] is None else parse_move(stored["played"])
    return _Sighting(snapshot, memory)
