"""A seat remembers the last snapshot.

Two snapshots in a row show what happened between them, so it keeps the true history.
"""

import numpy as np

from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine import problems
from gin_env.engine.bits import as_int, bit_of, card_at, count, lowest_place
from gin_env.engine.checks import hand_problem, past_move_problem, replay_moves
from gin_env.engine.dealing import open_view
from gin_env.engine.house_rules import NUMBERED_RULES, RULE_RANGES
from gin_env.engine.moves import see_move
from gin_env.engine.problems import SOUND
from gin_env.engine.state import DISCARD, FORCED_DRAW, ME, NONE, OFFER, OPPONENT, PASS, STOCK, TAKE, VIEW, Record
from gin_env.snapshots.history import (
    HISTORY,
    SNAPSHOT,
    agrees,
    cards_shown,
    guess_upcard,
    make_up_view,
    snapshot_problem,
)

# All zeros is a seat that remembers nothing.
SEAT = np.dtype(
    [
        ("given", SNAPSHOT),  # the caller fills this in
        ("last", SNAPSHOT),
        ("seen", VIEW),  # the view of the last snapshot
        ("remembers", "i2"),
        ("played", "i2"),  # the action that the seat is said to have made since, or NONE
        ("followed", "i2"),  # the last snapshot followed from the one before, so its history is not made up
        ("guessed_upcard", "i2"),  # the view's upcard is a guess at one that the opponent took unseen
        ("told_upcard", "i2"),  # the last one that a snapshot of this hand gave, or NONE
        ("trial", VIEW),  # the rest is working space
        ("pile", "u1", (64,)),
        ("history", HISTORY),
        ("rules", NUMBERED_RULES, (2,)),
    ],
    align=True,
)
_MOST_MOVES = 7  # between snapshots: two passes, a turn each, and this seat's next draw
_MOST_DRAWS = 4
_FULL_PILE = 24  # from here on, an app may shuffle the pile back into the stock


@subroutine
def _same_stage_of_match(seat: Record) -> bool:
    given = seat.given
    last = seat.last
    seat.rules[0].fields = given.rules
    seat.rules[1].fields = last.rules
    same = seat.remembers != 0
    for at in range(len(RULE_RANGES)):
        same &= seat.rules[0].numbers[at] == seat.rules[1].numbers[at]
    return same and given.score[ME] == last.score[ME] and given.score[OPPONENT] == last.score[OPPONENT]


@kernel
def _same_hand(seat: Record) -> bool:
    """Judge by all that stays the same within one hand.

    A later snapshot need not repeat the upcard, the limit or the dealer.
    """
    given = seat.given
    last = seat.last
    view = seat.seen
    same = _same_stage_of_match(seat)
    same &= (agrees(given.upcard, last.upcard) or given.upcard == view.upcard) and agrees(given.limit, view.limit)
    return same and (agrees(given.dealer, last.dealer) or given.dealer == view.dealer)


@kernel
def _holds_much_the_same(seat: Record) -> bool:
    """A new deal never shares nine cards with the last hand, so this is the same deal, whatever else is wrong."""
    return _same_stage_of_match(seat) and count(seat.given.hand & seat.last.hand) >= 9


@kernel
def _guess_again(seat: Record) -> None:
    """A guessed upcard gives way when the true one is told, or when the card turns up elsewhere."""
    given = seat.given
    view = seat.trial
    shown = cards_shown(given)
    if given.upcard == NONE and not shown & bit_of(seat.seen.upcard):
        return
    seat.trial = seat.seen
    shown |= view.hand | view.discarded[ME] | view.discarded[OPPONENT]
    open_view(view, guess_upcard(given.hand, shown) if given.upcard == NONE else given.upcard, view.dealer != 0)
    if replay_moves(view, seat.seen.moves[: seat.seen.move_count])[0] == SOUND:
        seat.seen = seat.trial
        seat.guessed_upcard = given.upcard == NONE


@kernel
def _misreading(seat: Record) -> tuple[int, int]:
    """Return (problem, its number) for a snapshot of the same deal that neither play nor an undo could give."""
    given = seat.given
    last = seat.last
    if not _holds_much_the_same(seat) or last.pile_size >= _FULL_PILE:
        return SOUND, 0
    if given.upcard != NONE and not agrees(seat.told_upcard, given.upcard):
        return problems.OTHER_UPCARD, as_int(seat.told_upcard)
    was_discarding = count(last.hand) == 11
    buried = last.pile_size - (not was_discarding)  # nobody can take these any more
    if buried > 0 and last.pile_size < given.pile_size:
        same_start = same_end = True
        for at in range(buried):
            same_start &= given.pile[at] == last.pile[at]
            same_end &= given.pile[given.pile_size - 1 - at] == last.pile[last.pile_size - 1 - at]
        if same_end and not same_start:
            return problems.TOP_FIRST, 0
    has_discarded = was_discarding and count(given.hand) == 10 and given.hand & ~last.hand == 0
    if has_discarded and last.pile_size == given.pile_size == 1 and given.pile[0] != last.pile[0]:
        return problems.TOP_ONLY, as_int(last.pile[0])
    return SOUND, 0


@kernel
def _has_arrived(seat: Record, held: int, pile_size: int) -> bool:
    """`held` is this seat's cards, but for any that it drew from the stock."""
    given = seat.given
    view = seat.trial
    same = pile_size == given.pile_size and held & ~given.hand == 0 and hand_problem(view)[0] == SOUND
    for at in range(pile_size):
        same = same and seat.pile[at] == given.pile[at]
    same &= agrees(given.just_taken, view.just_taken) and given.known & ~view.known[OPPONENT] == 0
    # Where the opponent may take the upcard and throw it back, an unchanged pile does not show that it passed.
    needs_telling = view.phase == OFFER or (view.phase == FORCED_DRAW and view.rules.rediscard != 0)
    return same and (view.phase == given.phase or (given.phase == NONE and not needs_telling))


@kernel
def _discard_between(seat: Record, held: int, pile_size: int) -> int:
    """Return the card that the player to move must have discarded, or NONE."""
    given = seat.given
    view = seat.trial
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
    view = seat.trial
    held = seat.last.hand
    unknown = 0
    pile_size = as_int(seat.last.pile_size)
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
            action = TAKE if takes & 1 else PASS if view.phase == OFFER else STOCK
            takes = takes >> 1
        if action == NONE or past_move_problem(view, action) or (action == TAKE and pile_size == 0):
            break
        if action == TAKE:
            held |= bit_of(view.top) * (view.my_turn != 0)
            pile_size -= 1
        elif action == STOCK:
            unknown += view.my_turn
        elif action != PASS:
            seat.pile[pile_size] = action
            pile_size += 1
            if view.my_turn:
                unknown -= held & bit_of(action) == 0
                held &= ~bit_of(action)
        see_move(view, action)
    return _MOST_MOVES + 1


@kernel
def _follows(seat: Record) -> bool:
    """If the given snapshot follows from the last, leave its view as the trial one, by the fewest moves."""
    best = 0
    fewest = _MOST_MOVES + 1
    for takes in range(1 << _MOST_DRAWS if _same_hand(seat) else 0):
        made = _moves_to_arrive(seat, takes)
        if made < fewest:
            best = takes
            fewest = made
    return fewest <= _MOST_MOVES and _moves_to_arrive(seat, best) == fewest


@subroutine
def take_snapshot(seat: Record) -> tuple[int, int]:
    """Make `seat.seen` the view of `seat.given`. Returns (problem, its number); after one, the memory is as it was."""
    given = seat.given
    view = seat.trial
    problem, number = snapshot_problem(given)
    if problem:
        return problem, number
    is_same_deal = _holds_much_the_same(seat)
    if is_same_deal and seat.guessed_upcard:
        _guess_again(seat)
    follows = _follows(seat)
    if not follows:
        problem, number = _misreading(seat)
        if not problem:
            problem = make_up_view(given, seat.history, view)
        if problem:
            return problem, number
        is_hidden = view.upcard != NONE and not cards_shown(given) & bit_of(view.upcard)
        seat.guessed_upcard = given.upcard == NONE and is_hidden
    if given.upcard != NONE or not is_same_deal:
        seat.told_upcard = given.upcard
    seat.seen = seat.trial
    seat.last = seat.given
    seat.remembers = True
    seat.followed = follows
    seat.played = NONE
    return SOUND, 0


@kernel
def take_snapshot_in(seats: np.ndarray) -> tuple[int, int]:
    """This is for Python, which can pass a record with overlapping fields only inside an array."""
    return take_snapshot(seats[0])
