"""`planes` shows where each card is known to be, and the counters."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import bit_of, card_at, lowest_place
from gin_env.engine.state import ME, NONE, OPPONENT, Record
from gin_env.observations.counters import COUNTERS, write_counters
from gin_env.observations.layout import Block, Compiled, Encoding

_NAMES = ("hand", "in_play", "pile", "opponent_holds", "opponent_discarded", "opponent_refused", "shown_to_opponent")
_COUNTERS_AT = 52 * len(_NAMES)


@kernel
def write_planes(view: Record, weights: Record, work: Record, out: np.ndarray) -> None:
    for at in range(_COUNTERS_AT):
        out[at] = 0
    in_play = view.just_taken if view.top == NONE else view.top
    planes = (
        view.hand,
        0 if in_play == NONE else bit_of(in_play),
        view.pile,
        view.known[OPPONENT],
        view.discarded[OPPONENT],
        view.refused[OPPONENT],
        view.known[ME],
    )
    start = 0
    for cards in planes:
        while cards:
            out[np.uint64(start + card_at(lowest_place(cards)))] = 1
            cards &= cards - 1
        start += 52
    write_counters(view, out, _COUNTERS_AT)


PLANES = Encoding(
    "planes", 1, {"planes": Block((len(_NAMES), 52), _NAMES), "counters": COUNTERS}, Compiled(write_planes)
)
