"""House rules and their presets."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from gin_env.arguments import choose, known_keys, whole_number
from gin_env.engine.state import NEXT_DEALERS, NONE, RULES
from gin_env.errors import brief

RANGES = {
    "knock_limit": (0, 10),
    "gin_bonus": (0, 1000),
    "undercut_bonus": (0, 1000),
    "big_gin_bonus": (0, 1000),
    "winning_score": (1, 10_000),
}
_OPTIONAL = ("knock_limit", "big_gin_bonus")


@dataclass(frozen=True)
class Rules:
    """The defaults are the `oklahoma` preset. docs/rules.md explains each field."""

    knock_limit: int | None = None
    ace_means_gin: bool = False
    spades_double: bool = False
    gin_bonus: int = 25
    undercut_bonus: int = 10
    big_gin_bonus: int | None = None
    winning_score: int = 101
    next_dealer: str = "winner"

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if getattr(self, name) is not None or name not in _OPTIONAL:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        for name in ("ace_means_gin", "spades_double"):
            if not isinstance(getattr(self, name), bool):
                raise ValueError(f"{name} must be true or false, not {brief(getattr(self, name))}")
        object.__setattr__(self, "next_dealer", choose("next_dealer", self.next_dealer, NEXT_DEALERS))

    @classmethod
    def preset(cls, name: str) -> "Rules":
        """`oklahoma`, `club` or `standard`."""
        return PRESETS[choose("rules preset", name, PRESETS)]

    def to_json(self) -> str | dict[str, Any]:
        """The preset's name if these rules are one, else every field."""
        return next((name for name, rules in PRESETS.items() if rules == self), None) or dataclasses.asdict(self)


RulesLike: TypeAlias = Rules | str | Mapping[str, Any]
FIELDS = tuple(field.name for field in dataclasses.fields(Rules))
PRESETS = {
    "oklahoma": Rules(),
    "club": Rules(ace_means_gin=True, spades_double=True, undercut_bonus=25, big_gin_bonus=31, winning_score=150),
    "standard": Rules(knock_limit=10, undercut_bonus=25, winning_score=100, next_dealer="alternate"),
}


def as_rules(rules: RulesLike) -> Rules:
    """Rules from a `Rules`, a preset's name, or a mapping of fields."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return Rules(**known_keys("rule", rules, FIELDS))
    return Rules.preset(rules)


@functools.lru_cache(maxsize=64)
def pack_rules(rules: Rules) -> np.ndarray:
    """The engine's record of these rules, in an array of one."""
    fields = dataclasses.asdict(rules) | {"next_dealer": NEXT_DEALERS.index(rules.next_dealer)}
    return np.array([tuple(NONE if fields[name] is None else fields[name] for name in FIELDS)], RULES)


@functools.lru_cache(maxsize=64)
def unpack_rules(values: tuple[int, ...]) -> Rules:
    fields: dict[str, Any] = {name: None if v == NONE else v for name, v in zip(FIELDS, values, strict=True)}
    fields |= {name: bool(fields[name]) for name in ("ace_means_gin", "spades_double")}
    fields["next_dealer"] = NEXT_DEALERS[fields["next_dealer"]]
    return Rules(**fields)
