"""Look one draw ahead, at what ten cards are likely to become."""

from typing import NamedTuple

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import count, lowest_place, value_at
from gin_env.engine.melds import least_cost, least_cost_after_discard, meld_partners
from gin_env.engine.state import Record

DRAW_ODDS = np.dtype(
    [
        ("live", "i8"),  # the cards that may come
        ("chance", "f4", (64,)),  # by place
        ("held", "f4", (64,)),  # the chance that the opponent has it
        ("at_most", "f4", (11,)),  # the chance of a value up to the index
        ("saving", "f4", (11,)),  # the deadwood saved, on average, by swapping a card worth the index for a lower draw
    ],
    align=True,
)


class Outlook(NamedTuple):
    deadwood: int
    loose: int  # unmelded cards
    deadwood_of_nine: int  # with the worst card gone
    outs: int  # how many live cards add to the melds
    outs_held: float  # how many of them the opponent is expected to hold
    outs_worth: float  # the expected value of the draw, counting only outs
    meld_chance: float
    expected_drop: float  # in deadwood, after the next draw and the best discard
    expected_loose_drop: float
    knock_chance: float
    gin_chance: float
    one_loose_chance: float  # of one unmelded card at most
    two_loose_chance: float
    follow_ups: float  # the expected number of outs that the draw opens in its turn


@kernel
def set_draw_odds(odds: Record, live: int, holds: np.ndarray) -> None:
    """A live card is as likely to be drawn as it is not to be in the opponent's hand."""
    odds.live = live
    for value in range(11):
        odds.at_most[value] = 0
    total = 1e-9
    for place in range(64):
        odds.chance[place] = np.float32(live >> place & 1) * (np.float32(1) - holds[place])
        odds.held[place] = holds[place]
    for rank in range(13):
        of_rank = odds.chance[rank] + odds.chance[16 + rank] + odds.chance[32 + rank] + odds.chance[48 + rank]
        odds.at_most[value_at(rank)] += of_rank
        total += of_rank
    scale = np.float32(1 / total)
    for place in range(64):
        odds.chance[place] *= scale
    odds.saving[0] = 0
    for value in range(1, 11):
        odds.at_most[value] = odds.at_most[value] * scale + odds.at_most[value - 1]
        odds.saving[value] = odds.saving[value - 1] + odds.at_most[value - 1]


@kernel
def look_ahead(cards: int, odds: Record, limit: int) -> Outlook:
    cost = least_cost(cards)
    deadwood = cost >> 4
    loose = cost & 15
    of_nine = least_cost_after_discard(cards) >> 4
    # First as if no draw could meld, so that it can only replace the worst card; then correct for those that can.
    drop = np.float64(odds.saving[min(max(deadwood - of_nine, 0), 10)])
    knock = 1.0 if deadwood <= limit else np.float64(odds.at_most[min(max(limit - of_nine, 0), 10)])
    gin = 1.0 * (loose == 0)
    one_loose = 1.0 * (loose <= 1)
    two_loose = 1.0 * (loose <= 2)
    outs = 0
    held = 0.0
    worth = 0.0
    melds = 0.0
    loose_drop = 0.0
    follow_ups = 0.0
    partners = meld_partners(cards)
    rest = partners & odds.live
    while rest:
        place = lowest_place(rest) & 63  # the mask spares numba its check for a negative index
        rest &= rest - 1
        drawn = cards | 1 << place
        after = least_cost_after_discard(drawn)
        unmelded = min(deadwood, of_nine + value_at(place))
        # Multiplying by `helps` is faster than branching on it.
        helps = after >> 4 < unmelded
        loose_after = after & 15
        chance = np.float64(odds.chance[place]) * helps
        outs += helps
        held += odds.held[place] * helps
        worth += chance * value_at(place)
        melds += chance
        drop += chance * (unmelded - (after >> 4))
        loose_drop += chance * (loose - loose_after)
        follow_ups += chance * count(meld_partners(drawn) & odds.live & ~partners)
        if loose_after <= 2 or after >> 4 <= limit:
            knock += chance * (after >> 4 <= limit < unmelded)
            gin += chance * (loose_after == 0)
            one_loose += chance * (loose_after <= 1 < loose)
            two_loose += chance * (loose_after <= 2 < loose)
    return Outlook(
        deadwood,
        loose,
        of_nine,
        outs,
        held,
        worth,
        melds,
        drop,
        loose_drop,
        knock,
        gin,
        one_loose,
        two_loose,
        follow_ups,
    )


@kernel
def worth_of(per_card: np.ndarray, cards: int) -> float:
    """Return the sum over these cards of their entries, each weighted by the card's value."""
    total = 0.0
    while cards:
        total += per_card[lowest_place(cards) & 63] * value_at(lowest_place(cards))
        cards &= cards - 1
    return total
