"""`history` has the hand, the counters, and the hand's public moves in order, for a network that reads sequences.

Each token is a pair, (kind / 9, (card + 1) / 52), and the padding after the last is zeros.
"""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import card_at, lowest_place
from gin_env.engine.state import KNOCK, MAX_MOVES, PASS, STOCK, TAKE, Record
from gin_env.observations import counters
from gin_env.observations.counters import COUNTERS, write_counters
from gin_env.observations.layout import Block, Compiled, Encoding
from gin_env.positions.cards import CARDS

KINDS = (
    *("padding", "upcard", "my_pass", "my_stock", "my_take", "my_discard"),
    *("opponent_pass", "opponent_stock", "opponent_take", "opponent_discard"),
)
_UPCARD = 1
_MINE = 2
_THEIRS = 6
_TOKENS = 1 + MAX_MOVES
_TOKENS_AT = 52 + counters.SIZE
_PER_KIND = np.float32(1 / (len(KINDS) - 1))
_PER_CARD = np.float32(1 / 52)
# By action: how far its kind is from that of a pass.
_OFFSETS = np.array([3] * STOCK + [{STOCK: 1, TAKE: 2, PASS: 0}[action] for action in range(STOCK, PASS + 1)], np.uint8)


@kernel
def write_history(view: Record, weights: Record, work: Record, out: np.ndarray) -> None:
    for at in range(len(out)):
        out[at] = 0
    cards = view.hand
    while cards:
        out[np.uint64(card_at(lowest_place(cards)))] = 1
        cards &= cards - 1
    write_counters(view, out, 52)
    # The card on offer goes with a take, and also with a pass or a draw from the stock, which refuse it.
    theirs = view.dealer != 0
    top = np.int64(view.upcard)
    out[_TOKENS_AT] = _UPCARD * _PER_KIND
    out[_TOKENS_AT + 1] = np.float32(top + 1) * _PER_CARD
    for at in range(view.move_count):
        action = view.moves[at]
        token = np.uint64(_TOKENS_AT + 2 + 2 * at)
        top = action - KNOCK * (action >= KNOCK) if action < STOCK else top
        out[token] = np.float32((_THEIRS if theirs else _MINE) + _OFFSETS[action]) * _PER_KIND
        out[token + np.uint64(1)] = np.float32(top + 1) * _PER_CARD
        theirs ^= (action < STOCK) | (action == PASS)


HISTORY = Encoding(
    "history",
    1,
    {"hand": Block((52,), CARDS), "counters": COUNTERS, "moves": Block((_TOKENS, 2), ("kind", "card"))},
    Compiled(write_history),
)
