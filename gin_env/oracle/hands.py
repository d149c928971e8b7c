"""Study one side's ten cards: what they need, and which of them that side is likely to discard."""

import numpy as np
from numpy import float32 as f32

from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine.bits import COLUMN, DECK, count, lowest_place, value_at
from gin_env.engine.melds import best_melds, least_cost_after_discard, meld_partners, ranks_of, total_value
from gin_env.engine.state import Record

TIE = 1e-4  # processors round differently, and that must not decide between equal urges
HAND = np.dtype(
    [
        *((name, "i8") for name in ("cards", "sets", "runs", "loose", "deadwood", "shown")),
        # The cards that would add to its melds, make it a new meld, give it gin, and let it knock.
        *((name, "i8") for name in ("outs", "new_melds", "gin_outs", "knock_outs")),
        ("hoped", "i8"),  # the cards that, for all it knows, are in the stock
        ("feared", "f4", (68,)),  # by place, after two zeros: its guess that the other side holds the card
        ("danger", "f4", (64,)),  # its guess that a discard would meld for the other side
        ("throws", "f4", (64,)),  # the chance that this is the next card that it lets go
        ("order", "i8", (10,)),  # the places of its loose cards, the likeliest discard first
        ("urges", "f4", (10,)),
    ],
    align=True,
)


@kernel
def _guess_danger(view: Record, who: int, hand: Record) -> None:
    """Use a rule of thumb, since a belief network for each side would cost more than all the rest of the oracle."""
    known = view.known[1 - who]
    shed = view.discarded[1 - who] | view.refused[1 - who]
    shed_ranks = ranks_of(shed) * COLUMN
    discarded_ranks = ranks_of(view.discarded[1 - who]) * COLUMN
    beside_shed = shed << 1 | shed >> 1
    near_known = known << 1 | known >> 1 | known << 2 | known >> 2 | ranks_of(known) * COLUMN
    feared = hand.feared
    for place in range(64):
        guess = f32(hand.hoped >> place & 1) * (f32(0.33) + f32(0.2) * f32(near_known >> place & 1))
        guess *= f32(1) - f32(0.3) * f32(beside_shed >> place & 1)
        guess *= f32(1) - f32(0.25) * f32(shed_ranks >> place & 1)
        feared[place + 2] = max(guess, f32(known >> place & 1))
    for place in range(64):
        under = feared[place + 1]
        over = feared[place + 3]
        hand.danger[place] = under * (feared[place] + over) + over * feared[place + 4]
    for place in range(64):
        second = feared[(place + 16 & 63) + 2]
        third = feared[(place + 32 & 63) + 2]
        fourth = feared[(place + 48 & 63) + 2]
        as_set = (second * (third + fourth) + third * fourth) * (f32(1) - f32(0.7) * f32(discarded_ranks >> place & 1))
        hand.danger[place] = min(hand.danger[place] + as_set, f32(1))


@kernel
def urge_to_discard(hand: Record, loose: int, place: int) -> float:
    kept = loose ^ 1 << place
    worth_of_an_out = 1.2 if count(kept) <= 3 else 0.6  # with so few left, an out is gin
    return worth_of_an_out * count(meld_partners(kept) & hand.hoped) + 0.12 * value_at(place) - 1.5 * hand.danger[place]


@kernel
def _order_discards(hand: Record) -> None:
    rest = hand.loose
    for listed in range(count(hand.loose)):
        place = lowest_place(rest) & 63
        rest &= rest - 1
        urge = urge_to_discard(hand, hand.loose, place)
        at = listed
        while at and hand.urges[at - 1] < urge - TIE:
            hand.urges[at] = hand.urges[at - 1]
            hand.order[at] = hand.order[at - 1]
            at -= 1
        hand.urges[at] = urge
        hand.order[at] = place
    for place in range(64):
        hand.throws[place] = 0
    total = 0.7  # for the card that it draws, which it often throws at once
    for at in range(count(hand.loose)):
        hand.throws[hand.order[at] & 63] = 1 / (1 + 1.2 * (hand.urges[0] - hand.urges[at])) ** 2
        total += hand.throws[hand.order[at] & 63]
    for at in range(count(hand.loose)):
        hand.throws[hand.order[at] & 63] /= total


@kernel
def cards_up_to(value: int) -> int:
    ranks = 13 if value >= 10 else max(value, 0)
    return ((1 << ranks) - 1) * COLUMN


@kernel
def _find_outs(limit: int, hand: Record) -> None:
    of_nine = least_cost_after_discard(hand.cards) >> 4
    hand.outs = hand.new_melds = hand.gin_outs = 0
    hand.knock_outs = DECK if hand.deadwood <= limit else cards_up_to(limit - of_nine)
    rest = meld_partners(hand.cards)
    while rest:
        bit = rest & -rest
        rest ^= bit
        after = least_cost_after_discard(hand.cards | bit)
        hand.outs |= bit * (after >> 4 < min(hand.deadwood, of_nine + value_at(lowest_place(bit))))
        hand.new_melds |= bit * (after & 15 <= count(hand.loose) - 2)
        hand.gin_outs |= bit * (after == 0)
        hand.knock_outs |= bit * (after >> 4 <= limit)


@subroutine
def study_hand(view: Record, who: int, cards: int, hand: Record) -> None:
    """`who` holds the `cards`, and is ME or OPPONENT in the view. `hand` must start as zeros."""
    hand.cards = cards
    hand.sets, hand.runs = best_melds(cards)
    hand.loose = cards ^ hand.sets ^ hand.runs
    hand.deadwood = total_value(hand.loose)
    hand.shown = view.known[who]
    hand.hoped = DECK & ~(cards | view.pile | view.known[1 - who])
    _find_outs(view.limit, hand)
    _guess_danger(view, who, hand)
    _order_discards(hand)
