"""Dealing the cards that the seat to move cannot see."""

import numpy as np

from gin_env.engine.bits import as_int, below, bit_of, card_at, count, lowest_place, mix
from gin_env.engine.jit import kernel
from gin_env.engine.state import ME, NONE, OPPONENT, Record
from gin_env.engine.view import unseen_cards


@kernel
def seat_view(table: Record, view: Record) -> None:
    """Finish a table whose two views are copies of `view`, with that seat as seat 0. `deal_hidden` must follow."""
    other = table.views[1]
    table.rules = view.rules
    table.dealer, table.to_move, table.match_winner = 1 - view.dealer, 0, NONE
    table.hand_over = table.match_over = table.scoreless_hands = 0
    table.redealt[0] = True
    other.dealer, other.my_turn = 1 - view.dealer, False
    for who in (ME, OPPONENT):
        table.scores[who] = other.score[1 - who] = view.score[who]
        other.known[1 - who], other.discarded[1 - who] = view.known[who], view.discarded[who]
        other.refused[1 - who] = view.refused[who]


@kernel
def deal_hidden(table: Record, key: int, held: int) -> None:
    """Give the waiting seat the cards `held`, or with none a uniform hand, and shuffle the rest into the stock.

    The outcome depends on the mover's view and the key alone. Later deals are hidden too, so they follow the key.
    """
    view, other, deck = table.views[table.to_move], table.views[1 - table.to_move], table.deck
    cards, other.hand = unseen_cards(view) & ~held, view.known[OPPONENT] | held
    # The stock's places at the end of the deck hold a uniform sample so far; what falls out of it goes to the hand.
    first, size = 52 - view.stock_left, as_int(view.stock_left)
    for seen in range(count(cards)):
        card, at = card_at(lowest_place(cards)), below(mix(key, seen), seen + 1)
        cards &= cards - 1
        moved = card
        if at < min(seen, size):
            moved, deck[first + at] = as_int(deck[first + at]), card
        if seen < size:
            deck[first + seen] = moved
        else:
            other.hand |= bit_of(moved)
    table.redealt[1 - table.to_move] = True
    table.key, table.noise_key = mix(key, 64), mix(key, 65) ^ mix(key, 66)


@kernel
def seat_views(tables: np.ndarray, views: np.ndarray) -> None:
    for row in range(len(tables)):
        tables[row].views[0] = views[row]
        tables[row].views[1] = views[row]
        seat_view(tables[row], views[row])


@kernel
def redeal_tables(tables: np.ndarray, keys: np.ndarray, held: np.ndarray) -> None:
    for row in range(len(tables)):
        if not tables[row].hand_over:
            deal_hidden(tables[row], keys[row], held[row])
