"""`history`: the hand, the counters, and the hand's public moves in order, for a network that reads sequences.

Each token is a pair, (kind / 9, (card + 1) / 52), and the padding after the last is zeros.
"""

import numpy as np

from gin_env.engine.bits import card_at, lowest_place
from gin_env.engine.jit import kernel
from gin_env.engine.state import KNOCK, MAX_MOVES, PASS, STOCK, TAKE, Record
from gin_env.game.cards import CARDS
from gin_env.observations import counters
from gin_env.observations.counters import COUNTERS, write_counters
from gin_env.observations.layout import Block, Compiled, Encoding

KINDS = (
    *("padding", "upcard", "my_pass", "my_stock", "my_take", "my_discard"),
    *("opponent_pass", "opponent_stock", "opponent_take", "opponent_discard"),
)
_UPCARD, _MINE, _THEIRS = 1, 2, 6
_TOKENS, _TOKENS_AT = 1 + MAX_MOVES, 52 + counters.SIZE
_PER_KIND, _PER_CARD = np.float32(1 / (len(KINDS) - 1)), np.float32(1 / 52)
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
    theirs, top = view.dealer != 0, np.int64(view.upcard)
    out[_TOKENS_AT], out[_TOKENS_AT + 1] = _UPCARD * _PER_KIND, np.float32(top + 1) * _PER_CARD
    for at in range(view.move_count):
        action, token = view.moves[at], np.uint64(_TOKENS_AT + 2 + 2 * at)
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
