"""Sets of cards are 64-bit words, and deals come from counter-based random numbers.

Each suit has a 16-bit lane. The three spare bits keep shifts from running into the next suit:

    bit   63..61 60......48 47..45 44......32 31..29 28......16 15..13 12.......0
           ---   K clubs  A  ---   K diam.  A  ---   K hearts A  ---   K spades A

A *card* is the public index 0-51, a *place* is its bit's position, and a *bit* is `1 << place`.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from gin_env.compiler.jit import kernel

LANE = 0x1FFF
COLUMN = 0x0001_0001_0001_0001  # the four aces; shift by a rank for that rank's cards
DECK = LANE * COLUMN
as_int = cast(Callable[[Any], int], np.int64)  # in a kernel, `int` would leave a narrow field narrow


@intrinsic
def count(typing_context: Any, word: Any) -> Any:
    """Return the number of bits set."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_place(typing_context: Any, word: Any) -> Any:
    """Return the position of the lowest bit set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic
def highest_place(typing_context: Any, word: Any) -> Any:
    """Return the position of the highest bit set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zeros = builder.ctlz(args[0], context.get_constant(types.boolean, False))
        return builder.sub(context.get_constant(types.int64, 63), zeros)

    return types.int64(types.int64), generate


@kernel
def place_of(card: int) -> int:
    return card + 3 * (card // 13)


@kernel
def bit_of(card: int) -> int:
    return 1 << place_of(card)


@kernel
def card_at(place: int) -> int:
    return place - 3 * (place >> 4)


@kernel
def value_at(place: int) -> int:
    return min((place & 15) + 1, 10)


@kernel
def mix(key: int, counter: int) -> int:
    """Return the `counter`-th output of the SplitMix64 stream that starts at `key`."""
    word = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return as_int(word ^ (word >> np.uint64(31)))


@kernel
def below(noise: int, bound: int) -> int:
    """Turn a random word into a number in `range(bound)`, for a bound of up to 32,768."""
    return (((noise >> 16) & 0xFFFF_FFFF_FFFF) * bound) >> 48


@kernel
def nth_card(cards: int, index: int) -> int:
    for _ in range(index):
        cards &= cards - 1
    return card_at(lowest_place(cards))


@kernel
def sum_of(per_card: np.ndarray, cards: int) -> float:
    """Return the sum over these cards of their entries, which are by place."""
    total = 0.0
    while cards:
        total += per_card[lowest_place(cards) & 63]
        cards &= cards - 1
    return total
