"""This module holds house rules and their presets. The fields themselves are listed in `engine/house_rules.py`."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from gin_env.engine.house_rules import NONE, ORIGINAL_FIELDS, RULE_FIELDS, RULES, RuleField, RuleValues
from gin_env.io.arguments import choose, known_keys, true_or_false, whole_number
from gin_env.io.errors import InputError, brief


@dataclass(frozen=True, repr=False)
class Rules(RuleValues):
    """This is a set of house rules. The defaults are the `oklahoma` preset, whose knock limit is the upcard's value."""

    def __post_init__(self) -> None:
        for field in RULE_FIELDS:
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def preset(cls, name: str) -> "Rules":
        """Return the rules of `oklahoma`, `club` or `standard`."""
        return PRESETS[choose("rules preset", name, PRESETS)]

    def to_json(self) -> str | dict[str, Any]:
        """Return the preset's name if these rules are one, else their fields."""
        return next((name for name, rules in PRESETS.items() if rules == self), None) or written_fields(self)

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value!r}' for name, value in written_fields(self).items())})"


def written_fields(rules: Rules) -> dict[str, Any]:
    """A later field is left out where it has its default, so that programs which do not know it go on working."""
    values = [(field, getattr(rules, field.name)) for field in RULE_FIELDS]
    return {
        field.name: value for at, (field, value) in enumerate(values) if at < ORIGINAL_FIELDS or value != field.default
    }


def _checked(field: RuleField, value: Any) -> Any:
    if isinstance(field.default, str):
        return choose(field.name, value, field.choices)
    if field.choices:
        return true_or_false(field.name, value)
    return None if value is None and field.default is None else whole_number(field.name, value, field.low, field.high)


RulesLike: TypeAlias = Rules | str | Mapping[str, Any]
PRESETS = {
    "oklahoma": Rules(),
    "club": Rules(ace_means_gin=True, spades_double=True, undercut_bonus=25, big_gin_bonus=31, winning_score=150),
    "standard": Rules(knock_limit=10, undercut_bonus=25, winning_score=100, next_dealer="alternate"),
}
_KEYS = ("base", *(field.name for field in RULE_FIELDS))


def as_rules(rules: RulesLike) -> Rules:
    """Make rules from a `Rules`, a preset's name, or a mapping of the fields that differ from the preset `base`."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        fields = known_keys("rule", rules, _KEYS)
        return Rules(**vars(Rules.preset(fields.pop("base", "oklahoma"))) | fields)
    return Rules.preset(rules)


def parse_score(score: Any, rules: Rules) -> tuple[int, int]:
    if not isinstance(score, list | tuple) or len(score) != 2:
        raise InputError(f"score must be two numbers, not {brief(score)}")
    first, second = (whole_number("a score in a running match", s, 0, rules.winning_score - 1) for s in score)
    return first, second


@functools.lru_cache(maxsize=64)
def pack_rules(rules: Rules) -> np.ndarray:
    """Return the engine's record of these rules, in an array of one."""
    values = [(field.choices, getattr(rules, field.name)) for field in RULE_FIELDS]
    return np.array(
        [tuple(NONE if value is None else choices.index(value) if choices else value for choices, value in values)],
        RULES,
    )


@functools.lru_cache(maxsize=64)
def unpack_rules(numbers: tuple[int, ...]) -> Rules:
    pairs = zip(RULE_FIELDS, numbers, strict=True)
    values: list[Any] = [
        None if number == NONE else field.choices[number] if field.choices else number for field, number in pairs
    ]
    return Rules(*values)
