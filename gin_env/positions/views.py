"""This is all that Python outside this folder may ask of a batch of the engine's views."""

from typing import Any

import numpy as np

from gin_env.engine.checks import first_unsound
from gin_env.engine.house_rules import NUMBERED_RULES
from gin_env.engine.legality import move_problem, write_masks
from gin_env.engine.problems import PROBLEMS
from gin_env.engine.state import ACTIONS, HAND_OVER, NONE, OPPONENT, VIEW, Record
from gin_env.io.errors import InputError, brief
from gin_env.positions.cards import CARDS, MOVES, from_flags, names, parse_cards, to_bits
from gin_env.positions.rules import Rules, unpack_rules
from gin_env.stepping.sure_wins import write_bot_masks


def checked_views(views: np.ndarray) -> np.ndarray:
    """Check a user's array of views, which kernels would trust blindly."""
    views = np.require(views, requirements=("C", "W", "A"))
    if (row := first_unsound(views, np.zeros(1, VIEW), np.zeros(1, NUMBERED_RULES))) != NONE:
        raise InputError(f"view {row} is not one that Simulator.views() could give")
    return views


def live_views(tables: np.ndarray, seat: int) -> np.ndarray:
    """Return a seat's views where they lie in the tables, for a kernel to read without a copy."""
    return tables["views"][:, seat]


def have_a_move(views: np.ndarray) -> np.ndarray:
    return views["my_turn"] != 0


def are_over(views: np.ndarray) -> np.ndarray:
    return views["phase"] == HAND_OVER


def rule_sets(views: np.ndarray) -> list[Rules]:
    """Return the different rules among these views."""
    return [unpack_rules(packed) for packed in dict.fromkeys(views["rules"].tolist())]


def legal_masks(views: np.ndarray) -> np.ndarray:
    masks = np.empty((len(views), ACTIONS), np.int8)
    write_masks(views, masks)
    return masks


def bot_masks(views: np.ndarray, sure_wins: bool) -> np.ndarray:
    """Return the moves that a trained bot chooses among."""
    masks = np.empty((len(views), ACTIONS), np.int8)
    write_bot_masks(views, sure_wins, masks)
    return masks


def describe_problem(problem: int, number: int, limit: int = 0) -> str:
    return PROBLEMS[problem].format(card=CARDS[number % len(CARDS)], number=number, limit=limit)


def why_illegal(view: Record, action: int) -> str:
    """Return the message for a move that the seat may not make."""
    if not 0 <= action < ACTIONS:
        return f"illegal action {action}: actions are 0 to {ACTIONS - 1}"
    return f"illegal move {MOVES[action]!r}: {describe_problem(*move_problem(view, int(action)), view['limit'])}"


def _are_flags(hands: Any) -> bool:
    if isinstance(hands, np.ndarray):
        return hands.shape[1:] == (len(CARDS),) and hands.dtype.kind in "biuf"
    rows = hands if isinstance(hands, list | tuple) else ()
    return bool(rows) and all(
        not isinstance(row, str) and np.asarray(row, object).shape == (len(CARDS),) for row in rows
    )


def opponent_bits(views: np.ndarray, hands: Any) -> np.ndarray:
    """Return a hand for the opponent of each view, once it is known to fit what that seat has seen."""
    if _are_flags(hands):
        if not np.isin(hands, (0, 1)).all():
            raise InputError("opponent_hands with 52 entries a hand must hold only 0 and 1, or False and True")
        bits = from_flags(np.asarray(hands, bool))
    elif isinstance(hands, list | tuple) or (isinstance(hands, np.ndarray) and hands.ndim):
        bits = np.array([to_bits(parse_cards(hand, "an opponent's hand")) for hand in hands], np.int64)
    else:
        raise InputError(f"opponent_hands must be a list of hands or an (n, 52) boolean array, not {brief(hands)}")
    if len(bits) != len(views):
        raise InputError(f"expected {len(views)} opponent hands, one for each position, not {len(bits)}")
    for cards, problem in (
        (bits & (views["hand"] | views["pile"]), "is in the mover's hand or in the pile"),
        (views["known"][:, OPPONENT] & ~bits, "was taken by the opponent, so it must be there"),
    ):
        for table in np.flatnonzero(cards):
            raise InputError(f"the opponent's hand at table {table} is impossible: {names(cards[table])[0]} {problem}")
    for table in np.flatnonzero(np.bitwise_count(bits) != 10):
        raise InputError(f"the opponent's hand at table {table} must have 10 cards, not {int(bits[table]).bit_count()}")
    return bits
