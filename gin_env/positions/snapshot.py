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


def read_snapshot(
    data: Mapping[str, Any], memory: np.ndarray, usual_rules: RulesLike = "oklahoma"
) -> tuple[np.ndarray, dict[str, Any] | None]:
    """Return its view, in an array of one, with the history that it and the seat's `memory` show. Null means left out.

    If they do not tell of cards just taken, which may not be discarded, the snapshot comes back too, tidied.
    """
    data = {key: value for key, value in known_keys("snapshot key", data, SNAPSHOT_KEYS).items() if value is not None}
    for key in ("hand", "discard_pile"):
        if key not in data:
            raise InputError(f"the snapshot has no {key!r}")
    rules = as_rules(data.get("rules", usual_rules))
    hand = parse_cards(data["hand"])
    pile = parse_cards(data["discard_pile"], "'discard_pile'")
    phase = data.get("phase")
    if phase is not None:
        phase = choose("phase", phase, _PHASES)
        if len(hand) in (10, 11) and (phase == "discard") != (len(hand) == 11):
            raise InputError(f"'phase' is {phase!r}, but the hand has {len(hand)} cards")
    memory["given"] = (
        to_bits(hand),
        to_bits(parse_cards(data.get("opponent_cards", ()), "'opponent_cards'")),
        pack_rules(rules)[0],
        parse_score(data.get("score", (0, 0)), rules),
        true_or_false("dealer", data["dealer"]) if "dealer" in data else NONE,
        parse_card(data["upcard"]) if "upcard" in data else NONE,
        whole_number("knock_limit", data["knock_limit"], 0, 10) if "knock_limit" in data else NONE,
        parse_card(data["just_took"]) if "just_took" in data else NONE,
        _PHASES.get(phase or "", NONE),
        len(pile),
        pile + [0] * (52 - len(pile)),
    )
    problem, number = take_snapshot_in(memory)
    if problem:
        raise InputError(describe_problem(problem, number))
    if "just_took" in data or rules.rediscard or memory["followed"][0]:
        return memory["seen"].copy(), None
    cards = {"hand": [CARDS[card] for card in hand], "discard_pile": [CARDS[card] for card in pile]}
    return memory["seen"].copy(), data | cards | {"rules": rules}
