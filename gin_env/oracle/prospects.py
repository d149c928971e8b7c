"""A prospect is how a side would stand against the other's real hand, after one draw and a likely discard."""

import numpy as np

from gin_env.compiler.features import put
from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine.bits import count, lowest_place, sum_of
from gin_env.engine.melds import (
    NO_COST,
    after_layoffs,
    best_melds,
    gin_outs,
    least_cost,
    least_cost_after_discard,
    loose_value,
    meld_partners,
    open_layoffs,
    paired_cards,
)
from gin_env.engine.state import Record
from gin_env.oracle.hands import TIE, cards_up_to, urge_to_discard

_HAND_LEFT = (
    *("deadwood", "low_deadwood", "can_knock", "knock_margin", "undercut", "gin_margin"),
    *("loose_cards", "gin", "one_loose", "two_loose", "three_loose", "four_loose"),
    *("kept_deadwood", "deadwood_of_nine", "defence", "strong_defence", "low_draws_to_knock"),
    *("gin_outs_in_stock", "any_gin_out", "gin_outs_loose", "gin_outs_that_look_safe"),
    *("pair_outs_in_stock", "extensions_in_stock", "outs_loose", "outs_soon_thrown", "outs_that_look_dangerous"),
    *("outs_withheld", "gin_outs_withheld", "lone_deadwood"),
)
_CARDS_MOVED = (
    *("discard_helps", "discard_melds", "discard_gives_gin", "discard_lets_knock", "discard_danger"),
    *("draw_helps_other", "draw_melds_for_other", "draw_is_others_gin", "draw_helps", "draw_thrown"),
)
PROSPECT = _HAND_LEFT + _CARDS_MOVED


@kernel
def _likely_discard(hand: Record, eleven: int, loose: int, barred: int) -> int:
    """Return its bit."""
    options = loose & ~barred
    rest = options if options else eleven & ~barred
    best = 0
    most = -1.0 * NO_COST
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        urge = urge_to_discard(hand, loose, place) if options else -1.0 * least_cost(eleven ^ 1 << place)
        if urge > most + TIE:
            best = 1 << place
            most = urge
    return best


@kernel
def _write_hand_left(
    work: Record, other: Record, drawn: int, least: int, cards: int, melds: tuple[int, int], out: np.ndarray
) -> None:
    """`least` is the deadwood that it could have knocked with."""
    sets, runs = melds
    loose = cards ^ sets ^ runs
    stock = work.stock & ~drawn
    others_loose = other.loose & ~drawn
    pair_outs = meld_partners(loose) & ~cards
    extensions = open_layoffs(sets, runs) & ~cards
    outs = pair_outs | extensions
    for_gin = gin_outs(cards, stock | others_loose) if 0 < count(loose) <= 4 else 0
    of_nine = least_cost_after_discard(cards) >> 4
    can_knock = least <= work.limit
    margin = loose_value(after_layoffs(others_loose, sets, runs)) - least
    defence = loose_value(after_layoffs(loose, other.sets, other.runs))
    values = (
        least * 0.025,
        min(least, 20) * 0.05,
        can_knock,
        can_knock * max(margin, 0) * 0.04,
        can_knock and least > 0 and margin <= 0,
        (least == 0) * other.deadwood * 0.04,
        count(loose) * 0.2,
        least == 0,
        count(loose) <= 1,
        count(loose) <= 2,
        count(loose) <= 3,
        count(loose) <= 4,
        loose_value(loose) * 0.025,
        min(of_nine, 15) * (1 / 15),
        min(defence, 25) * 0.04,
        defence <= work.limit,
        0.0 if can_knock else count(cards_up_to(work.limit - of_nine) & stock) * work.per_card,
        count(for_gin & stock) * 0.3,
        for_gin & stock != 0,
        count(for_gin & others_loose) * 0.5,
        (count(for_gin) - sum_of(other.danger, for_gin)) * 0.3,
        count(pair_outs & stock) * 0.25,
        count(extensions & stock) * 0.3,
        count(outs & others_loose) * 0.4,
        sum_of(other.throws, outs) * 2,
        sum_of(other.danger, outs & (stock | others_loose)) * 0.4,
        count(loose & other.outs) * 0.5,
        count(loose & other.gin_outs) * 0.7,
        loose_value(loose & ~paired_cards(loose)) * 0.05,
    )
    put(out, 0, values)


@kernel
def _write_cards_moved(hand: Record, other: Record, drawn: int, discard: int, out: np.ndarray) -> None:
    values = (
        discard & other.outs != 0,
        discard & other.new_melds != 0,
        discard & other.gin_outs != 0,
        discard & other.knock_outs != 0,
        sum_of(hand.danger, discard),
        drawn & other.outs != 0,
        drawn & other.new_melds != 0,
        drawn & other.gin_outs != 0,
        drawn & hand.outs != 0,
        drawn & discard != 0,
    )
    put(out, len(_HAND_LEFT), values)


@subroutine
def write_prospect(work: Record, side: int, drawn: int, barred: int, out: np.ndarray) -> None:
    """`drawn` is a card's bit, or 0 for the hand as it stands. `barred` may not be discarded."""
    hand = work.hands[side]
    other = work.hands[1 - side]
    cards = hand.cards | drawn
    sets = hand.sets
    runs = hand.runs
    if drawn & meld_partners(hand.cards):
        sets, runs = best_melds(cards)
    least = least_cost_after_discard(cards) >> 4 if drawn else hand.deadwood
    discard = _likely_discard(hand, cards, cards ^ sets ^ runs, barred) if drawn else 0
    cards ^= discard
    if discard & (sets | runs):
        sets, runs = best_melds(cards)
    _write_hand_left(work, other, drawn, least, cards, (sets, runs), out)
    _write_cards_moved(hand, other, drawn, discard, out)
