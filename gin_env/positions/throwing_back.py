"""Keep a bot that is shown bare snapshots from discarding the card that it has just taken, which is illegal.

Such a snapshot does not say which card came from the pile. But the bot can ask itself which it would have taken.
"""

import contextlib
from collections.abc import Callable
from typing import Any

from gin_env.io.errors import InputError
from gin_env.positions.position import Position, bare_snapshot
from gin_env.positions.showdown import deadwood

FirstChoice = Callable[[Position], str]


def safe_move(position: Position, move: str, first_choice: FirstChoice) -> str:
    """Return `move`, or another if it could throw a card back or lead to that."""
    snapshot = bare_snapshot(position)
    if snapshot is None or move in ("stock", "pass"):
        return move
    if move != "take":
        return _safe_discard(position, snapshot, move, first_choice)
    *pile, card = snapshot["discard_pile"]
    after = snapshot | {"hand": [*snapshot["hand"], card], "discard_pile": pile, "phase": None}
    discarding = Position.from_dict(after)
    if not _safe_discard(discarding, after, first_choice(discarding), first_choice).endswith(card):
        return move
    return "pass" if position.phase == "offer" else "stock"


def _safe_discard(position: Position, snapshot: dict[str, Any], move: str, first_choice: FirstChoice) -> str:
    """Discard a card that it would not have taken; or return `move`, if it would have taken any of the eleven."""

    def would_take(discard: str) -> bool:
        card = discard[-2:]
        hand = [each for each in snapshot["hand"] if each != card]
        before = snapshot | {"hand": hand, "discard_pile": [*snapshot["discard_pile"], card]}
        positions = [Position.from_dict(before | {"phase": None})]
        with contextlib.suppress(InputError):  # as it is too late in the hand for an offer
            positions.append(Position.from_dict(before | {"phase": "offer"}))
        return any(first_choice(each) == "take" for each in positions)

    def merit(other: str) -> tuple[int, bool]:
        return deadwood(set(position.hand) - {other[-2:]}), other.startswith("knock") != move.startswith("knock")

    if not would_take(move):
        return move
    others = sorted((each for each in position.legal_moves() if each[-2:] != move[-2:]), key=merit)
    return next((each for each in others if not would_take(each)), move)
