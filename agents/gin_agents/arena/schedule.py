"""Decide a tournament's terms, who meets whom, and on which deals."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gin_agents.loading.loader import MOVE_SECONDS
from gin_env.io.arguments import flag, known_keys, whole_number
from gin_env.io.errors import InputError, brief, option
from gin_env.positions.rules import as_rules
from gin_env.positions.settlement import Bonuses

DEFAULT_MATCHES = 2000
MAX_GAMES = 10**9
MAX_PLAYERS = 64
_PAIRING_STRIDE = 1 << 40
Meeting = tuple[int, int]


@dataclass(frozen=True)
class Terms:
    """Every pairing of a tournament is played on these. They are `evaluate`'s arguments, in JSON's types."""

    hands: int | None = None
    matches: int | None = None
    seed: int = 0
    rules: Any = "oklahoma"
    sequential: bool = False
    luck_adjusted: bool = False
    settle: bool | dict[str, Any] = False
    move_seconds: float = MOVE_SECONDS

    @property
    def pairs(self) -> int:
        return max(((self.hands or self.matches or 0) + 1) // 2, 2)  # an interval needs two pairs

    @property
    def bonuses(self) -> Bonuses | None:
        if isinstance(self.settle, dict):
            return Bonuses(**self.settle)
        return Bonuses() if self.settle else None


def agree_terms(given: Mapping[str, Any], earlier: Terms | None) -> Terms:
    """What is given as None takes its default, or its value in the results that are being extended."""
    checked = {name: _checked(name, value) for name, value in given.items() if value is not None}
    if {"hands", "matches"} <= checked.keys():
        raise InputError("give hands or matches, not both")
    if earlier is None:
        terms = Terms(**checked if "hands" in checked else {"matches": DEFAULT_MATCHES} | checked)
        if terms.bonuses and terms.hands:
            raise InputError("only whole matches can be settled, so give matches and not hands")
        return terms
    if earlier.sequential:
        raise InputError("a sequential test shares its error among the pairings that it began with, so it cannot grow")
    for name, value in checked.items():
        if getattr(earlier, name) != value:
            unit = "hands" if earlier.hands else "matches"
            stored = unit if name in ("hands", "matches") else name
            raise InputError(
                f"the results were played with {stored} {brief(getattr(earlier, stored))}, so they cannot be extended "
                f"with {name} {brief(value)}: leave {option(name)} out"
            )
    return earlier


def _checked(name: str, value: Any) -> Any:
    match name:
        case "hands" | "matches":
            return whole_number(name, value, 1, MAX_GAMES)
        case "seed":
            return whole_number(name, value, 0, (1 << 63) - 1)
        case "rules":
            return as_rules(value).to_json()
        case "settle" if isinstance(value, Mapping):
            return known_keys("bonus", value, ("box_bonus", "game_bonus", "shutout"))
        case "move_seconds":
            return value
    return flag(name, value)


def meetings_of(players: Sequence[int], opponents: Sequence[int], field: Sequence[int]) -> set[Meeting]:
    """Pair each player with each opponent. A member of the field comes second, and otherwise the later entrant."""
    pairs = (sorted(pair, key=lambda index: (index in field, index)) for pair in itertools.product(players, opponents))
    return {(first, second) for first, second in pairs if first != second and first not in field}


def first_deal(meeting: Meeting, field: Sequence[int]) -> int:
    """Each pairing has deals of its own, so that ratings combine independent results. Late entries keep them."""
    first, second = meeting
    if second in field:
        place_among_entrants = first - sum(member < first for member in field)
        number = place_among_entrants * MAX_PLAYERS + field.index(second)
    else:
        number = second * (second - 1) // 2 + first + (MAX_PLAYERS**2 if field else 0)
    return number * _PAIRING_STRIDE
