"""Do `look_ahead` for all eleven discards of a hand at once, one in each vector lane.

Most cards are *spare*: in no possible meld, and not the worst such card either. Discarding a spare card lowers the
hand's costs by just its own, so one search serves them all, and only the other cards need a search each.
"""

import numpy as np
from numpy import float32 as f32

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import COLUMN, count, highest_place, lowest_place, value_at
from gin_env.engine.melds import NO_COST, least_cost, least_cost_after_discard, meld_partners, meldable_cards, ranks_of
from gin_env.engine.state import Record
from gin_env.observations.outlook import Outlook

SLOTS = 11
_LANES = 16  # the compiler vectorises no shorter loop; the lanes past the last slot are never used

DISCARDS = np.dtype(
    [
        ("places", "i8", (_LANES,)),  # of the card that each slot discards; the caller fills them in
        ("partners", "i8", (_LANES,)),  # the meld partners of the ten cards left
        ("card_cost", "i4", (_LANES,)),
        ("cost_after", "i4", (64, _LANES)),  # by the place of a draw: the cost after it and the best discard
        ("opened", "i4", (_LANES,)),  # the outs that the draw being tried opens in its turn
        *((name, "f4", (_LANES,)) for name in Outlook._fields),
    ],
    align=True,
)


@kernel
def _spare_cards(cards: int) -> int:
    idle = cards & ~meldable_cards(cards)
    worst = idle & COLUMN << highest_place(ranks_of(idle) | 1)
    return idle ^ (worst & -worst)


@kernel
def _assume_no_outs(cards: int, odds: Record, limit: int, ahead: Record) -> None:
    """Start as if no draw could meld, so that it can only replace the worst card."""
    spare = _spare_cards(cards)
    whole_cost = least_cost(cards)
    best_cost = least_cost_after_discard(cards)
    for slot in range(SLOTS):
        place = ahead.places[slot] & 63
        ahead.card_cost[slot] = card_cost = 16 * value_at(place) + 1
        cost = whole_cost - card_cost
        of_nine = (best_cost - card_cost) >> 4
        if not spare >> place & 1:
            cost = least_cost(cards ^ 1 << place)
            of_nine = least_cost_after_discard(cards ^ 1 << place) >> 4
        ahead.deadwood[slot] = cost >> 4
        ahead.loose[slot] = cost & 15
        ahead.deadwood_of_nine[slot] = of_nine
        ahead.expected_drop[slot] = odds.saving[min(max((cost >> 4) - of_nine, 0), 10)]
        ahead.knock_chance[slot] = max(odds.at_most[min(max(limit - of_nine, 0), 10)], f32(cost >> 4 <= limit))
        ahead.partners[slot] = meld_partners(cards ^ 1 << place)
    for slot in range(_LANES):
        ahead.gin_chance[slot] = f32(ahead.loose[slot] == f32(0))
        ahead.one_loose_chance[slot] = f32(ahead.loose[slot] <= f32(1))
        ahead.two_loose_chance[slot] = f32(ahead.loose[slot] <= f32(2))
        ahead.outs[slot] = ahead.outs_held[slot] = ahead.outs_worth[slot] = ahead.meld_chance[slot] = 0
        ahead.expected_loose_drop[slot] = ahead.follow_ups[slot] = 0


@kernel
def _try_draw(cards: int, live: int, place: int, ahead: Record) -> None:
    drawn = cards | 1 << place
    to_search = 0
    costs = ahead.cost_after[place]
    spare = _spare_cards(drawn)
    best_cost = least_cost_after_discard(drawn)
    for slot in range(_LANES):
        discard = ahead.places[slot] & 63
        partners = ahead.partners[slot]
        melds = partners >> place & 1
        cost = best_cost - ahead.card_cost[slot]
        costs[slot] = cost if melds else NO_COST
        ahead.opened[slot] = count(meld_partners(drawn ^ 1 << discard) & live & ~partners)
        to_search |= (melds & ~spare >> discard) << slot
    to_search &= (1 << SLOTS) - 1
    while to_search:
        slot = lowest_place(to_search) & 15
        to_search &= to_search - 1
        costs[slot] = least_cost_after_discard(drawn ^ 1 << ahead.places[slot])


@kernel
def _count_draw(odds: Record, place: int, limit: f32, ahead: Record) -> None:
    likelihood = odds.chance[place]
    held = odds.held[place]
    value = f32(value_at(place))
    costs = ahead.cost_after[place]
    for slot in range(_LANES):
        after = f32(np.int32(costs[slot] >> 4))
        loose_after = f32(np.int32(costs[slot] & 15))
        unmelded = min(ahead.deadwood[slot], ahead.deadwood_of_nine[slot] + value)
        loose = ahead.loose[slot]
        helps = f32(after < unmelded)
        chance = likelihood * helps
        ahead.outs[slot] += helps
        ahead.outs_held[slot] += held * helps
        ahead.outs_worth[slot] += chance * value
        ahead.meld_chance[slot] += chance
        ahead.expected_drop[slot] += chance * (unmelded - after)
        ahead.expected_loose_drop[slot] += chance * (loose - loose_after)
        ahead.follow_ups[slot] += chance * f32(ahead.opened[slot])
        ahead.knock_chance[slot] += chance * f32((after <= limit) & (limit < unmelded))
        ahead.gin_chance[slot] += chance * f32(loose_after == f32(0))
        ahead.one_loose_chance[slot] += chance * f32((loose_after <= f32(1)) & (loose > f32(1)))
        ahead.two_loose_chance[slot] += chance * f32((loose_after <= f32(2)) & (loose > f32(2)))


@kernel
def look_ahead_by_discard(cards: int, draws: int, odds: Record, limit: int, ahead: Record) -> None:
    """`cost_after` is worked out for the meld partners among `draws`, which must include the live cards."""
    _assume_no_outs(cards, odds, limit, ahead)
    rest = meld_partners(cards) & draws
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        _try_draw(cards, odds.live, place, ahead)
        if odds.live >> place & 1:
            _count_draw(odds, place, f32(limit), ahead)
