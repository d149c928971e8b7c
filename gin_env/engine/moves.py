"""Apply a legal move to each seat's view and to the table, and end the hand."""

from gin_env.compiler.jit import kernel
from gin_env.engine import state
from gin_env.engine.bits import bit_of
from gin_env.engine.house_rules import ALTERNATE, WINNER_DEALS
from gin_env.engine.melds import least_deadwood
from gin_env.engine.scoring import forfeit_points, score_showdown
from gin_env.engine.state import (
    Record,
)


@kernel
def next_card(table: Record) -> int:
    """Return the top of the stock, which no player may be shown. An empty stock gives its last card again."""
    return table.deck[52 - max(table.views[0].stock_left, 1)]


@kernel
def see_move(view: Record, action: int) -> None:
    """Apply the public side of a legal move. The seat's own cards are the caller's business."""
    who = state.ME if view.my_turn else state.OPPONENT
    view.moves[view.move_count] = action
    view.move_count += 1
    if action == state.PASS:
        view.refused[who] |= bit_of(view.top)
        view.phase = state.OFFER if view.move_count == 1 else state.FORCED_DRAW
        view.my_turn = not view.my_turn
    elif action == state.STOCK:
        view.refused[who] |= bit_of(view.top)
        view.stock_left -= 1
        view.phase = state.DISCARD
    elif action == state.TAKE:
        view.known[who] |= bit_of(view.top)
        view.pile ^= bit_of(view.top)
        view.just_taken = view.top
        view.top = state.NONE
        view.phase = state.DISCARD
    else:
        card = action % state.KNOCK
        view.known[who] &= ~bit_of(card)
        view.discarded[who] |= bit_of(card)
        view.pile |= bit_of(card)
        view.just_taken = state.NONE
        view.top = card
        view.turns += 1
        ended = action >= state.KNOCK or view.stock_left == view.rules.stock_wall or view.turns == state.MAX_TURNS
        view.phase = state.HAND_OVER if ended else state.DRAW
        view.my_turn = not view.my_turn and not ended


@kernel
def apply_move(table: Record, action: int) -> None:
    """Play a legal move. A finished hand stays on the table until `deal_next_hand`."""
    seat = table.to_move
    mover = table.views[seat]
    other = table.views[1 - seat]
    before = mover.hand
    if action == state.STOCK:
        mover.hand |= bit_of(next_card(table))
    elif action == state.TAKE:
        mover.hand |= bit_of(mover.top)
    elif action < state.STOCK:
        mover.hand ^= bit_of(action % state.KNOCK)
    see_move(mover, action)
    see_move(other, action)
    if state.KNOCK <= action < state.STOCK:
        ending, points = score_showdown(table.rules, mover.hand, other.hand, least_deadwood(before) == 0)
        winner = state.NONE if ending == state.DRAWN else 1 - seat if ending == state.UNDERCUT else seat
        _end_hand(table, ending, winner, points * mover.multiplier)
    elif mover.phase == state.HAND_OVER:
        _end_hand(table, state.DRAWN, state.NONE, 0)
    elif other.my_turn:
        table.to_move = 1 - seat


@kernel
def forfeit_hand(table: Record) -> None:
    _end_hand(table, state.FORFEIT, 1 - table.to_move, forfeit_points(table.rules))


@kernel
def _end_hand(table: Record, ending: int, winner: int, points: int) -> None:
    table.hand_over = True
    table.ending = ending
    table.hand_winner = winner
    table.points = points
    table.scoreless_hands = 0 if points else table.scoreless_hands + 1
    table.match_over = table.scoreless_hands == state.MAX_SCORELESS_HANDS
    if winner != state.NONE:
        table.scores[winner] += points
        if table.scores[winner] >= table.rules.winning_score:
            table.match_over = True
            table.match_winner = winner
        if table.rules.next_dealer == ALTERNATE:
            table.dealer = 1 - table.dealer
        else:
            table.dealer = winner if table.rules.next_dealer == WINNER_DEALS else 1 - winner
    for seat in range(2):
        view = table.views[seat]
        view.phase = state.HAND_OVER
        view.my_turn = False
        view.score[state.ME] = table.scores[seat]
        view.score[state.OPPONENT] = table.scores[1 - seat]
