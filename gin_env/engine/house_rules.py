"""This module holds the table of house rules.

`Rules`, the engine's record, the checks and JavaScript's names all follow from it.

A new field goes last, and its default is the present game, so that stored files keep their meaning.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

NONE = -1  # no card, no seat, or a rule that is off
NEXT_DEALERS = ("winner", "loser", "alternate")
WINNER_DEALS, LOSER_DEALS, ALTERNATE = range(3)
OPENINGS = ("offer", "draw", "eleven")
OPENS_WITH_OFFER, OPENS_WITH_DRAW, OPENS_WITH_ELEVEN = range(3)
TIES = ("undercut", "nobody")
TIE_UNDERCUTS, TIE_SCORES_NOTHING = range(2)
WALL = 2  # the usual `stock_wall`


class RuleField(NamedTuple):
    """The engine keeps a number from `low` to `high`: a choice as its index, and None as NONE."""

    name: str
    default: Any
    meaning: str
    low: int
    high: int
    choices: tuple[Any, ...]


def _number(default: int | None, low: int, high: int, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"meaning": meaning, "low": low, "high": high, "choices": ()})


def _choice(choices: tuple[Any, ...], meaning: str) -> Any:
    metadata = {"meaning": meaning, "low": 0, "high": len(choices) - 1, "choices": choices}
    return dataclasses.field(default=choices[0], metadata=metadata)


@dataclass(frozen=True, repr=False)
class RuleValues:
    knock_limit: int | None = _number(None, 0, 10, "A fixed knock limit, or none for the upcard's value.")
    ace_means_gin: bool = _choice((False, True), "An ace as the upcard makes the limit 0.")
    spades_double: bool = _choice((False, True), "A spade as the upcard doubles the hand's points.")
    gin_bonus: int = _number(25, 0, 1000, "What gin scores, on top of the defender's deadwood.")
    undercut_bonus: int = _number(10, 0, 1000, "What an undercut scores, on top of the difference.")
    big_gin_bonus: int | None = _number(None, 0, 1000, "Replaces the gin bonus if all eleven cards meld.")
    winning_score: int = _number(101, 1, 10_000, "The least score that wins the match.")
    next_dealer: str = _choice(NEXT_DEALERS, "Who deals after a hand that somebody won.")
    opening: str = _choice(
        OPENINGS, "The upcard is offered; or the non-dealer just draws; or it is dealt eleven cards."
    )
    rediscard: bool = _choice((False, True), "The card just taken from the pile may be discarded.")
    tie: str = _choice(TIES, "With equal deadwood the knocker is undercut, or nobody scores.")
    stock_wall: int = _number(WALL, 0, WALL, "The cards left in the stock when a hand is drawn.")


RULE_FIELDS = tuple(RuleField(each.name, each.default, **each.metadata) for each in dataclasses.fields(RuleValues))
ORIGINAL_FIELDS = 8  # those that every release knows; the others are written out only where they differ
RULES = np.dtype([(field.name, "i2") for field in RULE_FIELDS], align=True)
RULE_RANGES = np.array([(NONE if field.default is None else field.low, field.high) for field in RULE_FIELDS])
# The same record, by name or by position.
NUMBERED_RULES = np.dtype(
    {"names": ["fields", "numbers"], "formats": [RULES, ("i2", len(RULE_FIELDS))], "offsets": [0, 0]}, align=True
)
