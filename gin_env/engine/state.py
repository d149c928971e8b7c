"""Kernels work on these records. They never reach a file, so their layout is free to change."""

from typing import Any, TypeAlias

import numpy as np

from gin_env.engine.house_rules import NONE as NONE, RULES

Record: TypeAlias = Any  # one element of a structured array, as numba presents it

# Actions: 0-51 discard that card, 52-103 knock with it.
KNOCK = 52
STOCK = 104
TAKE = 105
PASS = 106
ACTIONS = 107
# Phases.
OFFER, FORCED_DRAW, DRAW, DISCARD, HAND_OVER = range(5)
# Endings.
ENDINGS = ("draw", "knock", "gin", "undercut", "forfeit")
DRAWN, KNOCKED, GIN, UNDERCUT, FORFEIT = range(5)

ME, OPPONENT = 0, 1  # indices of a view's paired fields
STOCK_SIZE = 31
MAX_TURNS = 100
MAX_MOVES = 2 + 2 * MAX_TURNS
MAX_SCORELESS_HANDS = 50

# All that one seat knows: a position, and what follows from it.
VIEW = np.dtype(
    [
        ("hand", "i8"),
        ("pile", "i8"),
        ("known", "i8", (2,)),  # taken from the pile and still held
        ("discarded", "i8", (2,)),
        ("refused", "i8", (2,)),  # on offer and not taken
        ("rules", RULES),
        ("score", "i4", (2,)),
        ("dealer", "i2"),
        ("my_turn", "i2"),
        ("phase", "i2"),
        ("upcard", "i2"),  # NONE if it was dealt face down, as an eleventh card
        ("top", "i2"),  # the card on offer; NONE from a take to the next discard
        ("just_taken", "i2"),
        ("limit", "i2"),
        ("multiplier", "i2"),
        ("stock_left", "i2"),
        ("turns", "i2"),
        ("move_count", "i2"),
        ("moves", "u1", (MAX_MOVES,)),
    ],
    align=True,
)

TABLE = np.dtype(
    [
        ("key", "i8"),  # from the seed and the table's number
        ("number", "i8"),
        ("hand_number", "i8"),
        ("first_hand", "i8"),  # the number of the match's first hand
        ("noise_key", "i8"),
        ("rules", RULES),
        ("scores", "i4", (2,)),
        ("dealer", "i2"),
        ("to_move", "i2"),
        ("first_dealer", "i2"),  # of each match; NONE for a coin toss
        ("whole_match", "i2"),  # deal on when a hand ends
        ("baselines", "i2", (2,)),  # the compiled player in each seat, or NONE for the caller
        ("redealt", "i1", (2,)),  # the deck no longer says how the seat came by its cards
        ("scoreless_hands", "i2"),
        ("match_over", "i2"),
        ("match_winner", "i2"),
        ("hand_over", "i2"),
        ("ending", "i2"),  # these three describe the hand that ended last
        ("hand_winner", "i2"),
        ("points", "i2"),
        ("deck", "u1", (52,)),  # seat 0's ten cards, seat 1's, the upcard, the stock
        ("views", VIEW, (2,)),
    ],
    align=True,
)
UPCARD_AT = 20


def aligned_record(dtype: np.dtype) -> np.ndarray:
    """Return an array of one record of zeros that starts a cache line, so that no vector in it straddles two."""
    space = np.zeros(dtype.itemsize + 64, np.uint8)
    start = -space.ctypes.data % 64
    return space[start : start + dtype.itemsize].view(dtype)
