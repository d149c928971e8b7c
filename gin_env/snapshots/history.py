"""Turn a snapshot of the table into a view, by making up a history that could have led there.

The cards that went onto the pile belong to the two seats in turn, from the top down. A card that was taken again is no
longer there, so those that the snapshot tells of are put back in between:

    laid, newest first     KD        9C        4S (taken)    7H
    by                     opponent  me        opponent      the deal
"""

import numpy as np

from gin_env.compiler.jit import kernel, subroutine
from gin_env.engine import problems
from gin_env.engine.bits import COLUMN, DECK, as_int, bit_of, card_at, count, highest_place, lowest_place
from gin_env.engine.checks import replay_moves
from gin_env.engine.dealing import open_view, shows_upcard
from gin_env.engine.house_rules import OPENS_WITH_DRAW, OPENS_WITH_ELEVEN, OPENS_WITH_OFFER, RULES
from gin_env.engine.melds import best_melds, meld_partners
from gin_env.engine.problems import SOUND
from gin_env.engine.scoring import knock_limit, multiplier, upcard_sets_limit
from gin_env.engine.state import FORCED_DRAW, MAX_MOVES, ME, NONE, OPPONENT, PASS, STOCK, STOCK_SIZE, TAKE, Record

# What the app gave. Whatever it left out is NONE.
SNAPSHOT = np.dtype(
    [
        ("hand", "i8"),
        ("known", "i8"),  # the opponent's cards
        ("rules", RULES),
        ("score", "i4", (2,)),
        *((name, "i2") for name in ("dealer", "upcard", "limit", "just_taken", "phase", "pile_size")),
        ("pile", "u1", (52,)),  # from the bottom up
    ],
    align=True,
)
HISTORY = np.dtype([("laid", "u1", (80,)), ("taken", "u1", (80,)), ("moves", "u1", (MAX_MOVES,))], align=True)
# What an attempt takes for the upcard: the snapshot's; a guess at one that the opponent took; or any with its stakes.
_AS_GIVEN, _GUESSED, _STAND_IN = range(3)
# The most faithful first: (another opening or NONE, the upcard, with the dealer, with the opponent's cards).
_ATTEMPTS = np.array(
    [
        (NONE, _AS_GIVEN, True, True),
        (NONE, _GUESSED, True, True),
        (NONE, _AS_GIVEN, False, True),
        (OPENS_WITH_DRAW, _AS_GIVEN, True, True),
        (NONE, _STAND_IN, True, True),
        (OPENS_WITH_ELEVEN, _STAND_IN, True, True),
        (OPENS_WITH_DRAW, _STAND_IN, False, True),
        (OPENS_WITH_ELEVEN, _STAND_IN, False, True),
        (OPENS_WITH_ELEVEN, _STAND_IN, False, False),
    ]
)
_SPADES = 13  # they are the first cards


@kernel
def agrees(given: int, known: int) -> bool:
    """What a snapshot leaves out agrees with anything."""
    return (given == NONE) | (given == known)


@kernel
def snapshot_problem(snapshot: Record) -> tuple[int, int]:
    """Return (problem, its number), from the cards alone."""
    hand = snapshot.hand
    known = snapshot.known
    held = count(snapshot.hand)
    pile = 0
    for at in range(snapshot.pile_size):
        if pile & bit_of(snapshot.pile[at]):
            return problems.TWICE_IN_PILE, as_int(snapshot.pile[at])
        pile |= bit_of(snapshot.pile[at])
    clashes = (
        (hand & pile, problems.HELD_IN_PILE),
        (hand & known, problems.HELD_BY_BOTH),
        (known & pile, problems.KNOWN_IN_PILE),
    )
    for cards, problem in clashes:
        if cards:
            return problem, card_at(lowest_place(cards))
    if held != 10 and held != 11:
        return problems.WRONG_HAND, held
    if count(known) > 10:
        return problems.WRONG_KNOWN, count(known)
    if held + count(pile) + 10 > 52:
        return problems.WRONG_PILE, count(pile)
    if snapshot.just_taken != NONE and not (held == 11 and hand & bit_of(snapshot.just_taken)):
        return problems.NOT_TAKEN, as_int(snapshot.just_taken)
    if snapshot.phase != NONE and snapshot.rules.opening != OPENS_WITH_OFFER:
        return problems.NO_OFFER, 0
    at_the_start = held == 10 and count(pile) == 1 and not known and agrees(snapshot.upcard, snapshot.pile[0])
    if snapshot.phase != NONE and not at_the_start:
        return problems.NOT_THE_START, 0
    if snapshot.phase == FORCED_DRAW and snapshot.dealer == 1:
        return problems.DEALER_FORCED, 0
    upcard = snapshot.pile[0] if snapshot.phase != NONE else snapshot.upcard
    sets_limit = upcard != NONE and upcard_sets_limit(snapshot.rules)
    if sets_limit and not agrees(snapshot.limit, knock_limit(snapshot.rules, upcard)):
        return problems.OTHER_LIMIT, knock_limit(snapshot.rules, upcard)
    return SOUND, 0


@kernel
def _likeliest_take(cards: int) -> int:
    """A card from the pile has most often made a meld."""
    sets, runs = best_melds(cards)
    return card_at(highest_place(sets | runs if sets | runs else cards))


@kernel
def cards_shown(snapshot: Record) -> int:
    cards = snapshot.hand | snapshot.known
    for at in range(snapshot.pile_size):
        cards |= bit_of(snapshot.pile[at])
    return cards


@kernel
def guess_upcard(hand: int, shown: int) -> int:
    """Guess an upcard that the opponent took unseen.

    Low cards are taken most, and one of no use to this seat misleads least.
    """
    unseen = DECK & ~shown
    harmless = unseen & ~meld_partners(hand)
    choices = harmless if harmless else unseen
    for rank in range(13):
        if choices & COLUMN << rank:
            return card_at(highest_place(choices & COLUMN << rank))
    return NONE


@kernel
def _lay_cards(snapshot: Record, first: int, known: int, spare: int, extra_at: int, history: Record) -> int:
    """Lay the pile from `first` up, with the opponent's `known` cards evenly among this seat's discards.

    This seat takes one of its `spare` cards wherever the turns would not alternate otherwise, and once more where no
    more than `extra_at` of the pile's cards lie below. Returns how many were laid.
    """
    laid = 0
    left = snapshot.pile_size - first
    all_known = count(known)
    if snapshot.just_taken != NONE:
        history.laid[0] = snapshot.just_taken
        history.taken[0] = True
        laid = 1
    while left or known or (extra_at >= 0 and laid & 1 == 0):
        mine = laid & 1
        taken = True
        if mine and known and left * (all_known + 1) <= (snapshot.pile_size - first) * count(known):
            card = card_at(highest_place(known))
            known ^= bit_of(card)
        elif not mine and spare and (left == 0 or (laid and left <= extra_at)):
            card = _likeliest_take(spare)
            extra_at = NONE
            spare ^= bit_of(card)
        elif left:
            left -= 1
            card = as_int(snapshot.pile[first + left])
            taken = False
        else:
            break
        history.laid[laid] = card
        history.taken[laid] = taken
        laid += 1
    return laid


@subroutine
def _try_history(
    snapshot: Record, upcard: int, dealer: int, known: int, extra_at: int, history: Record, view: Record
) -> bool:
    """Tell whether there is a legal history of this shape under the view's rules.

    An `upcard` or `dealer` may be NONE.
    """
    eleven = view.rules.opening == OPENS_WITH_ELEVEN
    upcard_bit = 0 if upcard == NONE else bit_of(upcard)
    first = max(snapshot.pile_size + (snapshot.just_taken != NONE) - (STOCK_SIZE - view.rules.stock_wall), 0)
    stays = not eleven and snapshot.pile_size > 0 and snapshot.pile[0] == upcard
    spare = snapshot.hand & ~upcard_bit & ~(0 if snapshot.just_taken == NONE else bit_of(snapshot.just_taken))
    laid = _lay_cards(snapshot, first + stays, known & ~upcard_bit, spare, extra_at, history)
    if not eleven and upcard != NONE and not (laid == 1 and upcard == snapshot.just_taken):
        history.laid[laid] = upcard
        history.taken[laid] = not stays
        laid += 1
    turns = laid - (not eleven)
    moves = history.moves
    made = 0
    if turns < 0:
        return False
    i_begin = turns & 1 == 0
    dealer = (not i_begin) if dealer == NONE else dealer
    if view.rules.opening == OPENS_WITH_OFFER:
        passes = 2 if not history.taken[laid - 1] else i_begin == dealer
        moves[0] = PASS
        moves[1] = PASS
        made = passes
    for at in range(laid - 1, -1, -1):
        if eleven or at < laid - 1:
            moves[made] = history.laid[at]
            made += 1
        if at or count(snapshot.hand) == 11:
            moves[made] = TAKE if history.taken[at] else STOCK
            made += 1
    open_view(view, max(upcard, 0) if eleven else history.laid[laid - 1], dealer != 0)
    if replay_moves(view, moves[:made])[0] != SOUND or view.phase == FORCED_DRAW:
        return False
    return view.known[OPPONENT] & known == known


@subroutine
def _try_histories(snapshot: Record, upcard: int, dealer: int, known: int, history: Record, view: Record) -> bool:
    """If the turns do not come out right, then somebody took a card that the snapshot does not tell of."""
    for extra_at in (NONE, snapshot.pile_size // 2, 2, 1, 0):
        fits = _try_history(snapshot, upcard, dealer, known, extra_at, history, view)
        if fits and view.just_taken == snapshot.just_taken:  # a made-up last take would forbid a legal discard
            return True
    return False


@kernel
def _try_stand_ins(snapshot: Record, dealer: int, known: int, history: Record, view: Record) -> bool:
    """With the knock limit fixed in the view's rules, any spade keeps doubled stakes. Those on show are tried first."""
    if not view.rules.spades_double:
        return _try_histories(snapshot, NONE, dealer, known, history, view)
    shown = cards_shown(snapshot)
    for cards in (shown, ~shown):
        for spade in range(_SPADES):
            if cards & bit_of(spade) and _try_histories(snapshot, spade, dealer, known, history, view):
                return True
    return False


@kernel
def _open_after_a_take(snapshot: Record, history: Record, view: Record) -> None:
    """This is for eleven cards and an empty pile, where no other history keeps the stakes.

    Some card must have just been taken.
    """
    view.rules.opening = OPENS_WITH_DRAW
    open_view(view, card_at(lowest_place(DECK & ~snapshot.hand)), True)
    history.moves[0] = TAKE
    history.moves[1] = _likeliest_take(snapshot.hand)
    history.moves[2] = TAKE
    replay_moves(view, history.moves[:3])


@kernel
def _open_at_the_offer(snapshot: Record, upcard: int, phase: int, history: Record, view: Record) -> None:
    dealer = snapshot.dealer == 1 and phase != FORCED_DRAW
    view.rules.opening = OPENS_WITH_OFFER
    open_view(view, upcard, dealer)
    history.moves[0] = history.moves[1] = PASS
    replay_moves(view, history.moves[: 2 if phase == FORCED_DRAW else dealer])


@kernel
def make_up_view(snapshot: Record, history: Record, view: Record) -> int:
    """Make up the view of a snapshot that has no problem with its cards. Returns a problem if it does not say enough.

    The view keeps the snapshot's rules where some history fits them. Otherwise, as after a reshuffle, it gets the
    nearest rules that give the same legal moves.
    """
    rules = view.rules
    upcard = as_int(snapshot.pile[0]) if snapshot.phase != NONE else as_int(snapshot.upcard)
    view.rules = snapshot.rules
    view.hand = snapshot.hand
    view.score[ME] = snapshot.score[ME]
    view.score[OPPONENT] = snapshot.score[OPPONENT]
    if upcard == NONE and (rules.spades_double or (upcard_sets_limit(rules) and snapshot.limit == NONE)):
        return problems.NO_UPCARD if rules.spades_double else problems.NO_LIMIT
    limit = knock_limit(rules, max(upcard, 0)) if snapshot.limit == NONE else snapshot.limit
    if upcard == NONE or limit != knock_limit(rules, upcard):
        rules.knock_limit = limit
        rules.ace_means_gin = False
    if snapshot.phase != NONE:
        _open_at_the_offer(snapshot, upcard, snapshot.phase, history, view)
        return SOUND
    stock_before = STOCK_SIZE + 1 - snapshot.pile_size - (snapshot.just_taken != NONE)
    rules.stock_wall = max(min(rules.stock_wall, stock_before - 1), 0)
    if not shows_upcard(rules):
        upcard = NONE
    has_history = snapshot.pile_size > 0 or count(snapshot.hand) == 11
    is_doubled = multiplier(snapshot.rules, max(upcard, 0)) == 2
    for attempt in range(len(_ATTEMPTS) * has_history):
        opening = _ATTEMPTS[attempt, 0]
        takes_for_upcard = _ATTEMPTS[attempt, 1]
        dealer = snapshot.dealer if _ATTEMPTS[attempt, 2] else NONE
        known = snapshot.known if _ATTEMPTS[attempt, 3] else 0
        rules.opening = snapshot.rules.opening if opening == NONE else opening
        if takes_for_upcard == _AS_GIVEN:
            fits = _try_histories(snapshot, upcard, dealer, known, history, view)
        elif takes_for_upcard == _GUESSED:
            guess = guess_upcard(snapshot.hand, cards_shown(snapshot))
            may_guess = upcard == NONE and dealer != NONE and rules.opening != OPENS_WITH_ELEVEN
            fits = may_guess and _try_histories(snapshot, guess, dealer, known, history, view)
        else:
            rules.knock_limit = limit
            rules.ace_means_gin = False
            rules.spades_double = is_doubled
            fits = _try_stand_ins(snapshot, dealer, known, history, view)
        if fits:
            return SOUND
    rules.knock_limit = limit
    rules.ace_means_gin = False
    rules.spades_double = is_doubled
    if count(snapshot.hand) == 11:
        _open_after_a_take(snapshot, history, view)
    else:  # the whole pile went back into the stock, so there is nothing to take: a forced draw has the same one move
        _open_at_the_offer(snapshot, card_at(lowest_place(DECK & ~snapshot.hand)), FORCED_DRAW, history, view)
    return SOUND
