"""Find the best melds, and so the exact deadwood.

Runs never compete with each other, so only the choice of sets is searched.

A *cost* is `16 * deadwood + number of unmelded cards`: one comparison settles both.
"""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import COLUMN, DECK, LANE, count, lowest_place, value_at

NO_COST = 1 << 13  # above the cost of any hand


def _suit_costs() -> tuple[np.ndarray, np.ndarray]:
    """Tabulate, for every holding in one suit, its cost with runs alone and the change from its best discard."""
    suits = np.arange(LANE + 1)
    starts = suits & (suits >> 1) & (suits >> 2)
    loose = suits & ~(starts | starts << 1 | starts << 2)
    cost = np.sum([(loose >> rank & 1) * (16 * min(rank + 1, 10) + 1) for rank in range(13)], axis=0)
    less_one = [np.where(suits >> rank & 1, cost[suits ^ (1 << rank)], NO_COST) for rank in range(13)]
    return cost.astype(np.int16), (np.min(less_one, axis=0) - cost).astype(np.int16)


SUIT_COST, _DISCARD_CHANGE = _suit_costs()
# Both in one word, the change above the cost: a sum then gives the total cost, and a minimum the best change.
_SUIT_PAIRS = _DISCARD_CHANGE.astype(np.int32) << 16 | SUIT_COST
_POWERS_OF_THREE = 3 ** np.arange(14)


@kernel
def deadwood_of(cost: int) -> int:
    return cost >> 4


@kernel
def run_cards(cards: int) -> int:
    starts = cards & (cards >> 1) & (cards >> 2)
    return starts | starts << 1 | starts << 2


@kernel
def set_ranks(cards: int) -> int:
    """Return the ranks held three or four times, as one lane."""
    spades = cards
    hearts = cards >> 16
    diamonds = cards >> 32
    clubs = cards >> 48
    return ((spades & hearts & (diamonds | clubs)) | (diamonds & clubs & (spades | hearts))) & LANE


@kernel
def ranks_of(cards: int) -> int:
    """Return the ranks held at all, as one lane."""
    return (cards | cards >> 16 | cards >> 32 | cards >> 48) & LANE


@kernel
def _uncontested_sets(cards: int) -> int:
    """Return the cards of sets that no run competes for.

    They are always worth melding, so the search can leave them out.
    """
    return cards & (set_ranks(cards) & ~ranks_of(run_cards(cards))) * COLUMN


@kernel
def meldable_cards(cards: int) -> int:
    """Return those of `cards` that are in some meld among them."""
    return run_cards(cards) | cards & set_ranks(cards) * COLUMN


@kernel
def _paired_ranks(cards: int) -> int:
    """Return the ranks held twice or more, as one lane."""
    spades = cards
    hearts = cards >> 16
    diamonds = cards >> 32
    clubs = cards >> 48
    return ((spades & hearts) | (diamonds & clubs) | ((spades | hearts) & (diamonds | clubs))) & LANE


@kernel
def meld_partners(cards: int) -> int:
    """Return every other card that forms a meld with two of `cards`."""
    above = (cards << 1) & DECK
    under = (cards >> 1) & DECK
    runs = (above & under) | (above & (above << 1)) | (under & (under >> 1))
    return (_paired_ranks(cards) * COLUMN | runs) & DECK & ~cards


@kernel
def paired_cards(cards: int) -> int:
    """Return those of `cards` that one more card would meld with another of them."""
    return cards & (_paired_ranks(cards) * COLUMN | cards << 1 | cards >> 1 | cards << 2 | cards >> 2)


@kernel
def possible_gin_outs(ten: int) -> int:
    """Rule out most draws without a search. To give gin, a draw must meld all but one of the cards in no meld."""
    idle = ten & ~meldable_cards(ten)
    below = idle >> 1 | idle >> 2
    above = idle << 1 | idle << 2
    outs = meld_partners(ten)
    if count(idle) >= 2:
        outs &= below | above | ranks_of(idle) * COLUMN
    if count(idle) >= 3:
        outs &= below & above | meld_partners(idle)
    return outs


@kernel
def count_set_choices(cards: int) -> int:
    """Three of a rank are a set or not; four are no set, one set of four, or one of four sets of three."""
    return _POWERS_OF_THREE[count(cards & cards >> 16 & cards >> 32 & cards >> 48)] << count(set_ranks(cards))


@kernel
def chosen_sets(cards: int, choice: int) -> int:
    """Return the cards that go into sets under one of `range(count_set_choices(cards))`."""
    ranks = set_ranks(cards)
    sets = 0
    while choice:
        column = cards & (COLUMN << lowest_place(ranks))
        ranks &= ranks - 1
        if count(column) == 3:
            option = choice & 1
            choice = choice >> 1
        else:
            option = choice % 6
            choice = choice // 6
        if option == 1:
            sets |= column
        elif option > 1:
            sets |= column & ~(LANE << 16 * (option - 2))
    return sets


@kernel
def runs_cost(cards: int) -> int:
    low = SUIT_COST[cards & LANE] + SUIT_COST[cards >> 16 & LANE]
    return low + SUIT_COST[cards >> 32 & LANE] + SUIT_COST[cards >> 48 & LANE]


@kernel
def _runs_cost_after_discard(cards: int) -> int:
    spades = _SUIT_PAIRS[cards & LANE]
    hearts = _SUIT_PAIRS[cards >> 16 & LANE]
    diamonds = _SUIT_PAIRS[cards >> 32 & LANE]
    clubs = _SUIT_PAIRS[cards >> 48 & LANE]
    return ((spades + hearts + diamonds + clubs) & 0xFFFF) + (min(spades, hearts, diamonds, clubs) >> 16)


@kernel
def least_cost(cards: int) -> int:
    cards ^= _uncontested_sets(cards)
    best = runs_cost(cards)
    if set_ranks(cards):
        for choice in range(1, count_set_choices(cards)):
            best = min(best, runs_cost(cards ^ chosen_sets(cards, choice)))
    return best


@kernel
def least_cost_after_discard(cards: int) -> int:
    """Return the least cost over all discards. A discard out of a set is covered by the choice without that card."""
    if cards != meldable_cards(cards):  # or else the discard may have to come out of one of those sets
        cards ^= _uncontested_sets(cards)
    best = _runs_cost_after_discard(cards)
    if set_ranks(cards):
        for choice in range(1, count_set_choices(cards)):
            best = min(best, _runs_cost_after_discard(cards ^ chosen_sets(cards, choice)))
    return best


@kernel
def least_deadwood(cards: int) -> int:
    return deadwood_of(least_cost(cards))


@kernel
def gin_outs(ten: int, among: int) -> int:
    """Return the cards, `among` these, that would give gin."""
    outs = 0
    rest = possible_gin_outs(ten) & among
    while rest:
        card = rest & -rest
        rest ^= card
        outs |= card * (least_cost_after_discard(ten | card) == 0)
    return outs


@kernel
def total_value(cards: int) -> int:
    total = 0
    while cards:
        total += value_at(lowest_place(cards))
        cards &= cards - 1
    return total


@kernel
def loose_value(loose: int) -> int:
    """Loose cards hold no run, so this is their total value, without a loop."""
    return runs_cost(loose) >> 4


@kernel
def after_layoffs(cards: int, sets: int, runs: int) -> int:
    """Return those of the cards that can neither be laid off on these melds nor make a run."""
    # A chain of layoffs is one long run with the knocker's cards. A fourth card is free, yet may still link it.
    return cards & ~run_cards(cards | runs) & ~(set_ranks(sets) * COLUMN)


@kernel
def open_layoffs(sets: int, runs: int) -> int:
    """Return the cards that fit directly on these melds."""
    return (set_ranks(sets) * COLUMN | runs << 1 | runs >> 1) & DECK & ~(sets | runs)


@kernel
def best_melds(cards: int) -> tuple[int, int]:
    """Return (cards in sets, cards in runs) with the least deadwood, then the fewest and cheapest open layoffs."""
    uncontested = _uncontested_sets(cards)
    if not set_ranks(cards ^ uncontested):
        return uncontested, run_cards(cards)
    least = least_deadwood(cards)
    best_sets = 0
    best_exposure = 1 << 30
    for choice in range(count_set_choices(cards)):
        sets = chosen_sets(cards, choice)
        if deadwood_of(runs_cost(cards ^ sets)) == least:
            openings = open_layoffs(sets, run_cards(cards ^ sets)) & ~cards
            exposure = 256 * count(openings) + total_value(openings)
            if exposure < best_exposure:
                best_sets = sets
                best_exposure = exposure
    return best_sets, run_cards(cards ^ best_sets)
