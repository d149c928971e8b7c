"""A table: deals, moves, and the match around them. The only code that sees both hands."""

import numpy as np

from gin_env.engine.bits import below, bit_of, mix
from gin_env.engine.jit import kernel
from gin_env.engine.melds import least_deadwood
from gin_env.engine.rules import ALTERNATE, OPENS_WITH_ELEVEN, WINNER_DEALS
from gin_env.engine.scoring import forfeit_points, score_showdown
from gin_env.engine.state import (
    DRAWN,
    FORFEIT,
    HAND_OVER,
    KNOCK,
    MAX_SCORELESS_HANDS,
    ME,
    NONE,
    OPPONENT,
    STOCK,
    TAKE,
    UNDERCUT,
    UPCARD_AT,
    Record,
)
from gin_env.engine.view import open_view, see_move, write_mask

# A hand's random stream: counters 0-51 shuffle, and those after pick the first dealer and seed the players' choices.
_DEALER_COUNTER, _NOISE_COUNTER = 52, 53


@kernel
def set_keys(tables: np.ndarray, rows: np.ndarray, key: int, numbers: np.ndarray) -> None:
    for at in range(len(rows)):
        tables[rows[at]].key, tables[rows[at]].hand_number = mix(key, numbers[at]), -1


@kernel
def start_match(table: Record, dealer: int) -> None:
    """Clear the score and deal. A dealer of NONE is chosen at random."""
    table.scores[0] = table.scores[1] = 0
    table.scoreless_hands = table.match_over = 0
    table.match_winner, table.first_hand = NONE, table.hand_number + 1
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
        view.score[ME], view.score[OPPONENT] = table.scores[seat], table.scores[1 - seat]
        view.hand = 0
        if table.rules.opening == OPENS_WITH_ELEVEN and seat != table.dealer:
            view.hand = bit_of(table.deck[UPCARD_AT])
        for at in range(10 * seat, 10 * seat + 10):
            view.hand |= bit_of(table.deck[at])
        open_view(view, table.deck[UPCARD_AT], seat == table.dealer)


@kernel
def move_noise(table: Record) -> int:
    """A random word for the mover, fixed by the deal and the move's number so that batching cannot change it."""
    return mix(table.noise_key, table.views[0].move_count)


@kernel
def apply_move(table: Record, action: int) -> None:
    """Play a legal move. A finished hand stays on the table until `deal_next_hand`."""
    seat = table.to_move
    mover, other = table.views[seat], table.views[1 - seat]
    before = mover.hand
    if action == STOCK:
        mover.hand |= bit_of(table.deck[52 - mover.stock_left])
    elif action == TAKE:
        mover.hand |= bit_of(mover.top)
    elif action < STOCK:
        mover.hand ^= bit_of(action % KNOCK)
    see_move(mover, action)
    see_move(other, action)
    if KNOCK <= action < STOCK:
        ending, points = score_showdown(table.rules, mover.hand, other.hand, least_deadwood(before) == 0)
        winner = NONE if ending == DRAWN else 1 - seat if ending == UNDERCUT else seat
        _end_hand(table, ending, winner, points * mover.multiplier)
    elif mover.phase == HAND_OVER:
        _end_hand(table, DRAWN, NONE, 0)
    elif other.my_turn:
        table.to_move = 1 - seat


@kernel
def forfeit_hand(table: Record) -> None:
    _end_hand(table, FORFEIT, 1 - table.to_move, forfeit_points(table.rules))


@kernel
def _end_hand(table: Record, ending: int, winner: int, points: int) -> None:
    table.hand_over = True
    table.ending, table.hand_winner, table.points = ending, winner, points
    table.scoreless_hands = 0 if points else table.scoreless_hands + 1
    table.match_over = table.scoreless_hands == MAX_SCORELESS_HANDS
    if winner != NONE:
        table.scores[winner] += points
        if table.scores[winner] >= table.rules.winning_score:
            table.match_over, table.match_winner = True, winner
        if table.rules.next_dealer == ALTERNATE:
            table.dealer = 1 - table.dealer
        else:
            table.dealer = winner if table.rules.next_dealer == WINNER_DEALS else 1 - winner
    for seat in range(2):
        view = table.views[seat]
        view.phase, view.my_turn = HAND_OVER, False
        view.score[ME], view.score[OPPONENT] = table.scores[seat], table.scores[1 - seat]


@kernel
def copy_views(tables: np.ndarray, rows: np.ndarray, seat: int, views: np.ndarray, noise: np.ndarray) -> None:
    """Copy out what a seat may know at each of these tables. A seat of NONE is the one to move."""
    for at in range(len(rows)):
        table = tables[rows[at]]
        views[at] = table.views[table.to_move if seat == NONE else seat]
        noise[at] = move_noise(table)


@kernel
def write_mover_masks(tables: np.ndarray, rows: np.ndarray, masks: np.ndarray) -> None:
    for at in range(len(rows)):
        table = tables[rows[at]]
        write_mask(table.views[table.to_move], masks[at])
