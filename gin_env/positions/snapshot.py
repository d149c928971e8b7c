"""Read a snapshot of the table, as an app hands it to its bot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gin_env.engine.state import FORCED_DRAW, NONE, OFFER
from gin_env.io.arguments import choose, known_keys, true_or_false, whole_number
from gin_env.io.errors import InputError
from gin_env.positions.cards import CARDS, parse_card, parse_cards, to_bits
from gin_env.positions.rules import RulesLike, as_rules, pack_rules, parse_score
from gin_env.positions.views import describe_problem
from gin_env.snapshots.memory import SEAT, take_snapshot_in

SNAPSHOT_KEYS = (
    *("rules", "score", "dealer", "upcard", "knock_limit"),
    *("hand", "discard_pile", "just_took", "opponent_cards", "phase"),
)
CARD_KEYS = ("upcard", "hand", "discard_pile", "just_took", "opponent_cards")
# The last two follow from the hand, but an app may find it easiest to pass its own phase on.
_PHASES = {"offer": OFFER, "forced draw": FORCED_DRAW, "draw": NONE, "discard": NONE}


def is_snapshot(data: Mapping[Any, Any]) -> bool:
    keys = {str(key).strip().lower() for key in data}
    return "discard_pile" in keys and "moves" not in keys


def new_memory() -> np.ndarray:
    return np.zeros(1, SEAT)


def tidy_snapshot(data: Mapping[str, Any], usual_rules: RulesLike = "oklahoma") -> dict[str, Any]:
    """Check its values, and write each in one way, so that equal tables give equal snapshots. Null means left out."""
    data = {key: value for key, value in known_keys("snapshot key", data, SNAPSHOT_KEYS).items() if value is not None}
    for key in ("hand", "discard_pile"):
        if key not in data:
            raise InputError(f"the snapshot has no {key!r}")
    rules = as_rules(data.get("rules", usual_rules))
    hand = sorted(parse_cards(data["hand"]))
    tidy: dict[str, Any] = {"rules": rules, "hand": [CARDS[card] for card in hand]}
    tidy["discard_pile"] = [CARDS[card] for card in parse_cards(data["discard_pile"], "'discard_pile'")]
    if "phase" in data:
        phase = tidy["phase"] = choose("phase", data["phase"], _PHASES)
        if len(hand) in (10, 11) and (phase == "discard") != (len(hand) == 11):
            raise InputError(f"'phase' is {phase!r}, but the hand has {len(hand)} cards")
    if known := sorted(parse_cards(data.get("opponent_cards", ()), "'opponent_cards'")):
        tidy["opponent_cards"] = [CARDS[card] for card in known]
    tidy["score"] = list(parse_score(data.get("score", (0, 0)), rules))
    if "dealer" in data:
        tidy["dealer"] = true_or_false("dealer", data["dealer"])
    if "knock_limit" in data:
        tidy["knock_limit"] = whole_number("knock_limit", data["knock_limit"], 0, 10)
    return tidy | {key: CARDS[parse_card(data[key])] for key in ("upcard", "just_took") if key in data}


def packed(snapshot: Mapping[str, Any]) -> tuple[Any, ...]:
    """Return a tidy snapshot as a SNAPSHOT record."""
    pile = parse_cards(snapshot["discard_pile"])
    return (
        to_bits(parse_cards(snapshot["hand"])),
        to_bits(parse_cards(snapshot.get("opponent_cards", ()))),
        pack_rules(snapshot["rules"])[0],
        snapshot["score"],
        snapshot.get("dealer", NONE),
        parse_card(snapshot["upcard"]) if "upcard" in snapshot else NONE,
        snapshot.get("knock_limit", NONE),
        parse_card(snapshot["just_took"]) if "just_took" in snapshot else NONE,
        _PHASES.get(snapshot.get("phase", ""), NONE),
        len(pile),
        pile + [0] * (52 - len(pile)),
    )


def follow(snapshot: Mapping[str, Any], memory: np.ndarray) -> None:
    """Show a seat's memory a tidy snapshot."""
    memory["given"] = packed(snapshot)
    problem, number = take_snapshot_in(memory)
    if problem:
        raise InputError(describe_problem(problem, number))


def last_seen(snapshot: dict[str, Any], memory: np.ndarray) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return the view of the snapshot that the memory last followed, in an array of one.

    If they do not tell of cards just taken, which may not be discarded, the snapshot comes back too.
    """
    is_told = "just_took" in snapshot or snapshot["rules"].rediscard or memory["followed"][0]
    return memory["seen"].copy(), None if is_told else snapshot
