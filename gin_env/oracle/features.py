"""Describe a position to the oracle, as a draw is due. It is told both hands, but not the order of the stock."""

import numpy as np
from numpy import float32 as f32

from gin_env.compiler.features import put
from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine.bits import DECK, bit_of, count, lowest_place, sum_of, value_at
from gin_env.engine.knowledge import usual_stock
from gin_env.engine.melds import after_layoffs, meld_partners
from gin_env.engine.state import FORCED_DRAW, ME, NONE, OPPONENT, Record
from gin_env.observations import counters
from gin_env.observations.counters import write_counters
from gin_env.observations.stakes import rough_equity, stake
from gin_env.oracle.hands import HAND, study_hand
from gin_env.oracle.prospects import PROSPECT, write_prospect

PROSPECT_SIZE = len(PROSPECT)
_LIKELY_GIFTS = 4  # of the other side's loose cards
_LISTED_CARDS = 6
_PER_CARD = 14
_TOTALS = 6
_EMPHASIS = f32(4)  # an average draw changes a prospect only a little

# For each side: its prospect as it stands, the change from the stock, and the change from the other side's discards;
# then its loose cards and its totals. After both come the change from the card on offer, and the state of play.
_FROM_STOCK_AT = PROSPECT_SIZE
_FROM_GIFTS_AT = 2 * PROSPECT_SIZE
_CARDS_AT = 3 * PROSPECT_SIZE
_TOTALS_AT = _CARDS_AT + _LISTED_CARDS * _PER_CARD
_PER_SIDE = _TOTALS_AT + _TOTALS
_OFFER_AT = 2 * _PER_SIDE
_COUNTERS_AT = _OFFER_AT + PROSPECT_SIZE
_STAKES_AT = _COUNTERS_AT + counters.SIZE
_CLOCK_AT = _STAKES_AT + 6
SIZE = _CLOCK_AT + 8

STUDY = np.dtype(
    [
        ("features", "f4", (SIZE,)),
        ("prospect", "f4", (PROSPECT_SIZE,)),
        ("hands", HAND, (2,)),  # the drawer's, and the other's
        ("stock", "i8"),
        ("per_card", "f8"),  # the chance of drawing any one card of the stock
        ("limit", "i8"),
    ],
    align=True,
)


@kernel
def _add_change(work: Record, side: int, drawn: int, barred: int, weight: float, at: int) -> None:
    write_prospect(work, side, drawn, barred, work.prospect[:])
    standing = work.features[side * _PER_SIDE :]
    out = work.features[at:]
    for each in range(PROSPECT_SIZE):
        out[each] += f32(weight) * (work.prospect[each] - standing[each])


@kernel
def _write_loose_card(work: Record, hand: Record, other: Record, listed: int, out: np.ndarray) -> None:
    place = hand.order[listed] & 63
    bit = 1 << place
    outs = meld_partners(hand.loose) & ~meld_partners(hand.loose ^ bit)  # those that would go with it
    values = (
        1,
        value_at(place) * 0.1,
        hand.danger[place],
        hand.throws[place] * 2,
        bit & hand.shown != 0,
        bit & other.outs != 0,
        bit & other.new_melds != 0,
        bit & other.gin_outs != 0,
        bit & other.knock_outs != 0,
        bit & after_layoffs(hand.loose, other.sets, other.runs) == 0,
        count(outs & work.stock) * 0.4,
        count(outs & other.loose) * 0.5,
        count(outs & hand.hoped) * 0.3,
        sum_of(other.danger, outs & (work.stock | other.loose)) * 0.6,
    )
    put(out, listed * _PER_CARD, values)


@kernel
def _write_side(work: Record, side: int) -> None:
    hand = work.hands[side]
    other = work.hands[1 - side]
    start = side * _PER_SIDE
    write_prospect(work, side, 0, 0, work.features[start:])
    rest = work.stock
    while rest:
        _add_change(work, side, 1 << lowest_place(rest), 0, _EMPHASIS * work.per_card, start + _FROM_STOCK_AT)
        rest &= rest - 1
    for listed in range(min(count(other.loose), _LIKELY_GIFTS)):
        place = other.order[listed] & 63
        if (hand.outs | hand.knock_outs) >> place & 1:
            _add_change(work, side, 1 << place, 1 << place, 2 * other.throws[place], start + _FROM_GIFTS_AT)
    for listed in range(min(count(hand.loose), _LISTED_CARDS)):
        _write_loose_card(work, hand, other, listed, work.features[start + _CARDS_AT :])
    totals = (
        count(hand.shown) * 0.2,
        count(hand.sets) * 0.1,
        count(hand.outs & work.stock) * 0.15,
        count(hand.outs & hand.hoped) * 0.15,
        count(hand.outs & (other.sets | other.runs)) * 0.4,
        count(hand.knock_outs & work.stock) * work.per_card,
    )
    put(work.features, start + _TOTALS_AT, totals)


@kernel
def _write_state_of_play(view: Record, out: np.ndarray) -> None:
    write_counters(view, out, _COUNTERS_AT)
    now, price = rough_equity(view)
    gin = view.rules.gin_bonus + 10.0
    results = (5.0, 15.0, gin, -5.0, -15.0, -gin)
    for at in range(len(results)):
        out[_STAKES_AT + at] = min(max(stake(view, now, price, results[at]), -3.0), 3.0)  # wild rules go far past
    left = usual_stock(view)
    clock = (left <= 3, left <= 4, left <= 5, left <= 6, 3 / left, left & 1, 4 / (4 + view.turns), view.turns == 0)
    put(out, _CLOCK_AT, clock)


@subroutine
def describe(view: Record, other_cards: int, work: Record) -> None:
    """Write the `features` of the drawer's `view`. `work` must start as zeros."""
    for at in range(SIZE):
        work.features[at] = 0
    work.stock = DECK & ~(view.hand | other_cards | view.pile)
    work.per_card = 1 / count(work.stock)
    work.limit = view.limit
    study_hand(view, ME, view.hand, work.hands[ME])
    study_hand(view, OPPONENT, other_cards, work.hands[OPPONENT])
    for side in range(2):
        _write_side(work, side)
    if view.top != NONE and view.phase != FORCED_DRAW:
        _add_change(work, ME, bit_of(view.top), bit_of(view.top), 1.0, _OFFER_AT)
    _write_state_of_play(view, work.features[:])


@subroutine
def write_surprise(work: Record, card: int) -> None:
    """After `describe`, make `prospect` the drawer's with this card, less its mean over the stock."""
    write_prospect(work, ME, bit_of(card), 0, work.prospect[:])
    for each in range(PROSPECT_SIZE):
        work.prospect[each] -= work.features[each] + work.features[_FROM_STOCK_AT + each] / _EMPHASIS
