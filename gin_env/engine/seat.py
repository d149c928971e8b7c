"""A seat that remembers. Two snapshots in a row show what happened between them, so it keeps the true history."""

import numpy as np

from gin_env.engine.bits import as_int, bit_of, card_at, count, lowest_place
from gin_env.engine.checks import hand_problem, past_move_problem
from gin_env.engine.jit import kernel, subroutine
from gin_env.engine.problems import SOUND
from gin_env.engine.rules import NUMBERED_RULES, RULE_RANGES
from gin_env.engine.snapshots import HISTORY, SNAPSHOT, agrees, make_up_view, snapshot_problem
from gin_env.engine.state import DISCARD, FORCED_DRAW, ME, NONE, OFFER, OPPONENT, PASS, STOCK, TAKE, VIEW, Record
from gin_env.engine.view import see_move

# All zeros is a seat that remembers nothing.
SEAT = np.dtype(
    [
        ("given", SNAPSHOT),  # the caller fills this in
        ("last", SNAPSHOT),
        ("seen", VIEW),  # the view of the last snapshot
        ("remembers", "i2"),
        ("played", "i2"),  # the action that the seat is said to have made since, or NONE
        ("trial", VIEW),  # the rest is working space
        ("pile", "u1", (64,)),
        ("history", HISTORY),
        ("rules", NUMBERED_RULES, (2,)),
    ],
    align=True,
)
_MOST_MOVES, _MOST_DRAWS = 7, 4  # between snapshots: two passes, a turn each, and this seat's next draw


@kernel
def _same_hand(seat: Record) -> bool:
    """By all that stays the same within one. A later snapshot need not repeat the upcard, the limit or the dealer."""
    given, last, view = seat.given, seat.last, seat.seen
    seat.rules[0].fields, seat.rules[1].fields = given.rules, last.rules
    same = seat.remembers != 0
    for at in range(len(RULE_RANGES)):
        same &= seat.rules[0].numbers[at] == seat.rules[1].numbers[at]
    same &= (given.score[ME] == last.score[ME]) & (given.score[OPPONENT] == last.score[OPPONENT])
    same &= (agrees(given.upcard, last.upcard) or given.upcard == view.upcard) and agrees(given.limit, view.limit)
    return same and (agrees(given.dealer, last.dealer) or given.dealer == view.dealer)


@kernel
def _has_arrived(seat: Record, held: int, pile_size: int) -> bool:
    """`held` is this seat's cards, but for any that it drew from the stock."""
    given, view = seat.given, seat.trial
    same = pile_size == given.pile_size and held & ~given.hand == 0 and hand_problem(view)[0] == SOUND
    for at in range(pile_size):
        same = same and seat.pile[at] == given.pile[at]
    same &= agrees(given.just_taken, view.just_taken) and given.known & ~view.known[OPPONENT] == 0
    return same and (view.phase == given.phase or (given.phase == NONE and view.phase != OFFER))


@kernel
def _discard_between(seat: Record, held: int, pile_size: int) -> int:
    """The card that the player to move must have discarded, or NONE."""
    given, view = seat.given, seat.trial
    if view.my_turn and held & ~given.hand:
        return card_at(lowest_place(held & ~given.hand))
    if view.my_turn and 0 <= seat.played < 52 and given.pile_size < pile_size + 2 and count(given.hand) == 10:
        return as_int(seat.played)  # it threw the card that it drew, and the opponent took it
    if pile_size < given.pile_size:
        return as_int(given.pile[pile_size])
    if given.just_taken != NONE:
        return as_int(given.just_taken)
    return card_at(lowest_place(given.hand & ~held)) if count(given.hand & ~held) == 1 else NONE


@subroutine
def _moves_to_arrive(seat: Record, takes: int) -> int:
    """Play on in the trial view, taking at each draw whose bit is set in `takes`. More than _MOST_MOVES means never."""
    view, held, unknown, pile_size = seat.trial, seat.last.hand, 0, as_int(seat.last.pile_size)
    seat.trial = seat.seen
    view.hand = seat.given.hand
    for at in range(pile_size):
        seat.pile[at] = seat.last.pile[at]
    for made in range(_MOST_MOVES + 1):
        if count(held) + unknown == count(view.hand) and _has_arrived(seat, held, pile_size):
            return made
        if view.phase == DISCARD:
            action = _discard_between(seat, held, pile_size)
        elif view.phase == FORCED_DRAW:
            action = STOCK
        else:
            action, takes = TAKE if takes & 1 else PASS if view.phase == OFFER else STOCK, takes >> 1
        if action == NONE or past_move_problem(view, action) or (action == TAKE and pile_size == 0):
            break
        if action == TAKE:
            held, pile_size = held | bit_of(view.top) * (view.my_turn != 0), pile_size - 1
        elif action == STOCK:
            unknown += view.my_turn
        elif action != PASS:
            seat.pile[pile_size], pile_size = action, pile_size + 1
            if view.my_turn:
                held, unknown = held & ~bit_of(action), unknown - (held & bit_of(action) == 0)
        see_move(view, action)
    return _MOST_MOVES + 1


@kernel
def _follows(seat: Record) -> bool:
    """If the given snapshot follows from the last, leave its view as the trial one, by the fewest moves."""
    best, fewest = 0, _MOST_MOVES + 1
    for takes in range(1 << _MOST_DRAWS if _same_hand(seat) else 0):
        made = _moves_to_arrive(seat, takes)
        if made < fewest:
            best, fewest = takes, made
    return fewest <= _MOST_MOVES and _moves_to_arrive(seat, best) == fewest


@subroutine
def take_snapshot(seat: Record) -> tuple[int, int]:
    """Make `seat.seen` the view of `seat.given`. Returns (problem, its number); after one, the memory is as it was."""
    problem, number = snapshot_problem(seat.given)
    if not problem and not _follows(seat):
        problem = make_up_view(seat.given, seat.history, seat.trial)
    if not problem:
        seat.seen, seat.last, seat.remembers, seat.played = seat.trial, seat.given, True, NONE
    return problem, number


@kernel
def take_snapshot_in(seats: np.ndarray) -> tuple[int, int]:
    """For Python, which can pass a record with overlapping fields only inside an array."""
    return take_snapshot(seats[0])
