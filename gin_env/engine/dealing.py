"""Shuffle, hand out the cards and open a hand, and deal again what a seat cannot see."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import as_int, below, bit_of, card_at, count, lowest_place, mix
from gin_env.engine.house_rules import OPENS_WITH_ELEVEN, OPENS_WITH_OFFER
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.scoring import knock_limit, multiplier, upcard_sets_limit
from gin_env.engine.state import (
    DISCARD,
    DRAW,
    MAX_MOVES,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    STOCK_SIZE,
    UPCARD_AT,
    Record,
)

# A hand's random stream: counters 0-51 shuffle, and those after pick the first dealer and seed the players' choices.
_DEALER_COUNTER = 52
_NOISE_COUNTER = 53


@kernel
def shows_upcard(rules: Record) -> bool:
    """An eleventh card is dealt face up only if the rules need to see it."""
    return rules.opening != OPENS_WITH_ELEVEN or upcard_sets_limit(rules) or rules.spades_double != 0


@kernel
def open_view(view: Record, upcard: int, dealer: bool) -> None:
    """Start a hand. The caller fills in the rules first, and the hand and the score."""
    view.upcard = view.top = upcard
    view.pile = bit_of(upcard)
    view.dealer = dealer
    view.my_turn = not dealer
    view.phase = OFFER if view.rules.opening == OPENS_WITH_OFFER else DRAW
    view.just_taken = NONE
    view.limit = knock_limit(view.rules, upcard)
    view.multiplier = multiplier(view.rules, upcard)
    view.stock_left = STOCK_SIZE
    view.turns = view.move_count = 0
    for at in range(MAX_MOVES):  # the last hand's are public, but a view should be a function of its position
        view.moves[at] = 0
    for who in (ME, OPPONENT):
        view.known[who] = view.discarded[who] = view.refused[who] = 0
    if view.rules.opening == OPENS_WITH_ELEVEN:  # the upcard is the non-dealer's eleventh card
        view.phase = DISCARD
        view.top = NONE
        view.pile = 0
        if shows_upcard(view.rules):
            view.known[OPPONENT if dealer else ME] = bit_of(upcard)
        else:
            view.upcard = NONE


@kernel
def set_keys(tables: np.ndarray, rows: np.ndarray, key: int, numbers: np.ndarray) -> None:
    for at in range(len(rows)):
        tables[rows[at]].key = mix(key, numbers[at])
        tables[rows[at]].hand_number = -1


@kernel
def start_match(table: Record, dealer: int) -> None:
    """Clear the score and deal. A dealer of NONE is chosen at random."""
    table.scores[0] = table.scores[1] = 0
    table.scoreless_hands = table.match_over = 0
    table.match_winner = NONE
    table.first_hand = table.hand_number + 1
    coin = below(mix(mix(table.key, table.hand_number + 1), _DEALER_COUNTER), 2)
    table.dealer = coin if dealer == NONE else dealer
    deal_next_hand(table)


@kernel
def deal_next_hand(table: Record) -> None:
    table.hand_number += 1
    hand_key = mix(table.key, table.hand_number)
    # One output can be run backwards to the key, and so to the deck. Two mixed together cannot.
    table.noise_key = mix(hand_key, _NOISE_COUNTER) ^ mix(hand_key, _NOISE_COUNTER + 1)
    deck = table.deck
    for card in range(52):
        other = below(mix(hand_key, card), card + 1)
        deck[card] = deck[other]
        deck[other] = card
    hand_out_deck(table)


@kernel
def hand_out_deck(table: Record) -> None:
    table.hand_over = table.redealt[0] = table.redealt[1] = False
    table.to_move = 1 - table.dealer
    for seat in range(2):
        view = table.views[seat]
        view.rules = table.rules
        view.score[ME] = table.scores[seat]
        view.score[OPPONENT] = table.scores[1 - seat]
        view.hand = 0
        if table.rules.opening == OPENS_WITH_ELEVEN and seat != table.dealer:
            view.hand = bit_of(table.deck[UPCARD_AT])
        for at in range(10 * seat, 10 * seat + 10):
            view.hand |= bit_of(table.deck[at])
        open_view(view, table.deck[UPCARD_AT], seat == table.dealer)


@kernel
def table_from_view(table: Record, view: Record) -> None:
    """Finish a table whose two views are copies of `view`, with that seat as seat 0. `deal_hidden` must follow."""
    other = table.views[1]
    table.rules = view.rules
    table.dealer = 1 - view.dealer
    table.to_move = 0
    table.match_winner = NONE
    table.hand_over = table.match_over = table.scoreless_hands = 0
    table.redealt[0] = True
    other.dealer = 1 - view.dealer
    other.my_turn = False
    for who in (ME, OPPONENT):
        table.scores[who] = other.score[1 - who] = view.score[who]
        other.known[1 - who] = view.known[who]
        other.discarded[1 - who] = view.discarded[who]
        other.refused[1 - who] = view.refused[who]


@kernel
def deal_hidden(table: Record, key: int, held: int) -> None:
    """Give the waiting seat the cards `held`, or with none a uniform hand, and shuffle the rest into the stock.

    The outcome depends on the mover's view and the key alone. Later deals are hidden too, so they follow the key.
    """
    view = table.views[table.to_move]
    other = table.views[1 - table.to_move]
    deck = table.deck
    cards = unseen_cards(view) & ~held
    other.hand = view.known[OPPONENT] | held
    # The stock's places at the end of the deck hold a uniform sample so far; what falls out of it goes to the hand.
    first = 52 - view.stock_left
    size = as_int(view.stock_left)
    for seen in range(count(cards)):
        card = card_at(lowest_place(cards))
        at = below(mix(key, seen), seen + 1)
        cards &= cards - 1
        moved = card
        if at < min(seen, size):
            moved = as_int(deck[first + at])
            deck[first + at] = card
        if seen < size:
            deck[first + seen] = moved
        else:
            other.hand |= bit_of(moved)
    table.redealt[1 - table.to_move] = True
    # The shuffle used the counters below 64, so later deals and the players' noise take the next ones.
    table.key = mix(key, 64)
    table.noise_key = mix(key, 65) ^ mix(key, 66)


@kernel
def tables_from_views(tables: np.ndarray, views: np.ndarray) -> None:
    for row in range(len(tables)):
        tables[row].views[0] = views[row]
        tables[row].views[1] = views[row]
        table_from_view(tables[row], views[row])


@kernel
def redeal_tables(tables: np.ndarray, keys: np.ndarray, held: np.ndarray) -> None:
    for row in range(len(tables)):
        if not tables[row].hand_over:
            deal_hidden(tables[row], keys[row], held[row])
