"""Say why a move is a good one, in a player's words. Each reason is computed from the position, and is true of it.

A reason is for the move and against a rival: the move that was played, or else the obvious one.

A reason is four numbers: its sentence, a card, and the figures `a` and `b`. Python and JavaScript fill them in.
"""

import numpy as np

from gin_env.kernels import (
    WANTS,
    WORLD_WORKSPACE,
    Record,
    bits,
    kernel,
    knock_discards,
    melds,
    position_key,
    sample_hand,
    score_showdown,
    state,
    study_view,
    subroutine,
    unseen_cards,
    useful_discards,
)

MOST_REASONS = 3
SENTENCES: list[str] = []


def _sentence(text: str) -> int:
    SENTENCES.append(text)
    return len(SENTENCES) - 1


_ONLY_DRAW = _sentence("The stock is the only draw open to you.")
_TAKE_MELDS = _sentence("{card} goes into a meld, and takes your deadwood from {a} to {b}.")
_TAKE_CHANGES = _sentence("With {card} your deadwood goes from {a} to {b}.")
_TAKE_KNOCKS = _sentence("With {card} you are within the knock limit of {a}.")
_TAKE_OUTS = _sentence("With it, {a} of the unseen cards would add to your melds, against {b} now.")
_LEAVE_USELESS = _sentence("{card} makes no meld with your cards.")
_OUTS = _sentence("Of the {b} cards that you have not seen, {a} would add to your melds.")
_LESS_DEADWOOD = _sentence("It leaves deadwood {a}, and discarding {card} would leave {b}.")
_MORE_OUTS = _sentence("It leaves {a} of the unseen cards to add to your melds, and discarding {card} would leave {b}.")
_SAFER = _sentence("The opponent wants it about {a}% of the time, against {b}% for {card}.")
_RISKY_KNOCK = _sentence("You could knock with deadwood {a}, but you would be undercut about {b}% of the time.")
_SMALL_KNOCK = _sentence("You could knock with deadwood {a}, but that would score only about {b} on average.")
_FOR_GIN = _sentence("Playing on, {a} of the unseen cards would give you gin, with its bonus of {b}.")
_FOR_UNDERCUT = _sentence("With deadwood {a} you may undercut the opponent's knock, for a bonus of {b}.")
_FOR_BIG_GIN = _sentence("You could go gin now, but big gin has a bonus of {a} in place of {b}.")
_GIN = _sentence("This is gin: you score {a} plus all the opponent's deadwood, and cannot be undercut.")
_KNOCK = _sentence("Knocking with deadwood {a} scores about {b} on average.")
_RISK = _sentence("The risk of an undercut is only about {a}%.")
_ENOUGH = _sentence("You need only {a} more to win the match.")
_FATAL = _sentence("The opponent needs only {a} more, so an undercut would lose you the match.")
_DOUBLED_GIN = _sentence("This is gin on a doubled hand: you score {a} plus twice the opponent's deadwood.")
_NO_LOWER = _sentence("{card} does not lower your deadwood of {a}.")
_CLOSE_TO_STOCK = _sentence("It is a close judgement between this and leaving {card} on the pile.")
_CLOSE_TO_TAKE = _sentence("It is a close judgement between this and taking {card}.")
_CLOSE_TO_DISCARD = _sentence("It is a close judgement between this and discarding {card}.")
_CLOSE_TO_KNOCK = _sentence("It is a close judgement between this and knocking with {card}.")

_HANDS = 128  # that a knock is tried against
_SMALL = 20  # points that a knock scores
_RISKY = 15  # percent of knocks undercut
_CLEARLY_SAFER = 5  # percent less often wanted
REASONS = np.dtype([("work", WORLD_WORKSPACE), ("count", "i8"), ("given", "i8", (MOST_REASONS, 4))], align=True)


@subroutine
def _say(reasons: Record, sentence: int, card: int, a: int, b: int) -> None:
    if reasons.count < MOST_REASONS:
        given = reasons.given[reasons.count]
        given[0] = sentence
        given[1] = card
        given[2] = a
        given[3] = b
        reasons.count += 1


@kernel
def _rounded(number: float) -> int:
    return int(number + 1000.5) - 1000


@subroutine
def _outs(ten: int, unseen: int) -> tuple[int, int]:
    """Return how many unseen cards would go into a meld and lower the deadwood, and how many would give gin."""
    rest = melds.meld_partners(ten) & unseen
    outs = 0
    gins = 0
    deadwood = melds.least_deadwood(ten)
    while rest:
        bit = rest & -rest
        rest ^= bit
        sets, runs = melds.best_melds(ten | bit)
        after = melds.least_cost_after_discard(ten | bit) >> 4
        outs += after < deadwood and (sets | runs) & bit != 0
        gins += after == 0
    return outs, gins


@subroutine
def _least_deadwood_card(cards: int, choices: int) -> int:
    best = state.NONE
    least = 1000
    while choices:
        place = bits.lowest_place(choices)
        choices &= choices - 1
        if melds.least_deadwood(cards ^ 1 << place) < least:
            best = bits.card_at(place)
            least = melds.least_deadwood(cards ^ 1 << place)
    return best


@subroutine
def _try_knock(view: Record, work: Record, kept: int) -> tuple[int, int]:
    """Return (mean points, undercuts in percent) against sampled hands."""
    points = 0
    undercuts = 0
    key = position_key(view, 0)
    for world in range(_HANDS):
        ending, scored = score_showdown(view.rules, kept, sample_hand(view, work, bits.mix(key, world)), False)
        points += -scored if ending == state.UNDERCUT else scored
        undercuts += ending == state.UNDERCUT
    return _rounded(points * view.multiplier / _HANDS), _rounded(100 * undercuts / _HANDS)


@kernel
def _explain_draw(view: Record, action: int, reasons: Record) -> None:
    cards = view.hand | bits.bit_of(view.top)
    unseen = unseen_cards(view)
    now = melds.least_deadwood(view.hand)
    kept = cards ^ bits.bit_of(_least_deadwood_card(cards, view.hand))
    (sets, runs) = melds.best_melds(kept)
    then = melds.least_deadwood(kept)
    outs = _outs(view.hand, unseen)[0]
    if action == state.TAKE:
        if then < now:
            _say(reasons, _TAKE_MELDS if (sets | runs) & bits.bit_of(view.top) else _TAKE_CHANGES, view.top, now, then)
        if then <= view.limit < now:
            _say(reasons, _TAKE_KNOCKS, view.top, view.limit, 0)
        if _outs(kept, unseen)[0] > outs:
            _say(reasons, _TAKE_OUTS, state.NONE, _outs(kept, unseen)[0], outs)
    else:
        if not melds.meld_partners(view.hand) & bits.bit_of(view.top):
            _say(reasons, _LEAVE_USELESS, view.top, 0, 0)
        elif then >= now:
            _say(reasons, _NO_LOWER, view.top, now, 0)
        if outs and reasons.count and action == state.STOCK:
            _say(reasons, _OUTS, state.NONE, outs, bits.count(unseen))


@kernel
def _compare_discards(view: Record, card: int, rival: int, reasons: Record) -> None:
    unseen = unseen_cards(view)
    kept = view.hand ^ bits.bit_of(card)
    other = view.hand ^ bits.bit_of(rival)
    if melds.least_deadwood(kept) < melds.least_deadwood(other):
        _say(reasons, _LESS_DEADWOOD, rival, melds.least_deadwood(kept), melds.least_deadwood(other))
    outs = _outs(kept, unseen)[0]
    other_outs = _outs(other, unseen)[0]
    if outs > other_outs:
        _say(reasons, _MORE_OUTS, rival, outs, other_outs)
    wants = reasons.work.beliefs.cards[WANTS]
    wanted = _rounded(100.0 * wants[bits.place_of(card)])
    other_wanted = _rounded(100.0 * wants[bits.place_of(rival)])
    if other_wanted >= wanted + _CLEARLY_SAFER:
        _say(reasons, _SAFER, rival, wanted, other_wanted)


@kernel
def _explain_knock(view: Record, card: int, rival: int, reasons: Record) -> None:
    rules = view.rules
    kept = view.hand ^ bits.bit_of(card)
    deadwood = melds.least_deadwood(kept)
    others_deadwood = melds.least_deadwood(view.hand ^ bits.bit_of(rival % state.KNOCK))
    if rival >= state.KNOCK and deadwood >= others_deadwood:
        return
    if deadwood == 0:
        is_big = rules.big_gin_bonus != state.NONE and melds.least_deadwood(view.hand) == 0
        bonus = (rules.big_gin_bonus if is_big else rules.gin_bonus) * view.multiplier
        _say(reasons, _GIN if view.multiplier == 1 else _DOUBLED_GIN, state.NONE, bonus, 0)
    elif rival >= state.KNOCK:
        _say(reasons, _LESS_DEADWOOD, rival - state.KNOCK, deadwood, others_deadwood)
        return
    (points, risk) = _try_knock(view, reasons.work, kept)
    if deadwood and points > 0:
        _say(reasons, _KNOCK, state.NONE, deadwood, points)
    if deadwood and risk < _RISKY:
        _say(reasons, _RISK, state.NONE, risk, 0)
    needed = rules.winning_score - view.score[state.ME]
    if needed <= points:
        _say(reasons, _ENOUGH, state.NONE, needed, 0)


@kernel
def _explain_playing_on(view: Record, card: int, knock_card: int, reasons: Record) -> None:
    rules = view.rules
    kept = view.hand ^ bits.bit_of(card)
    shown = view.hand ^ bits.bit_of(knock_card)
    deadwood = melds.least_deadwood(shown)
    gin_bonus = rules.gin_bonus * view.multiplier
    undercut_bonus = rules.undercut_bonus * view.multiplier
    goes_on = view.stock_left > rules.stock_wall
    if deadwood == 0:
        if goes_on and rules.big_gin_bonus > rules.gin_bonus and melds.least_deadwood(view.hand) > 0:
            _say(reasons, _FOR_BIG_GIN, state.NONE, rules.big_gin_bonus * view.multiplier, gin_bonus)
        return
    (points, risk) = _try_knock(view, reasons.work, shown)
    if risk >= _RISKY:
        _say(reasons, _RISKY_KNOCK, state.NONE, deadwood, risk)
    elif points < _SMALL and goes_on:
        _say(reasons, _SMALL_KNOCK, state.NONE, deadwood, points)
    needed = rules.winning_score - view.score[state.OPPONENT]
    if risk and needed <= undercut_bonus:
        _say(reasons, _FATAL, state.NONE, needed, 0)
    gins = _outs(kept, unseen_cards(view))[1]
    if gins and goes_on:
        _say(reasons, _FOR_GIN, state.NONE, gins, gin_bonus)
    if melds.least_deadwood(kept) < view.limit and goes_on:
        _say(reasons, _FOR_UNDERCUT, state.NONE, melds.least_deadwood(kept), undercut_bonus)


@kernel
def _obvious_rival(view: Record, action: int) -> int:
    """A knock's rival is to play on. A discard's is to knock, or else the other card that leaves the least deadwood."""
    if action >= state.KNOCK:
        return action - state.KNOCK
    if knock_discards(view):
        return state.KNOCK + _least_deadwood_card(view.hand, knock_discards(view))
    return _least_deadwood_card(view.hand, useful_discards(view) & ~bits.bit_of(action))


@subroutine
def give_reasons(
    view: Record, action: int, rival: int, network: Record, world_weights: Record, reasons: Record
) -> None:
    """Give the reasons for a legal action, the most telling first. `reasons` must start as zeros.

    `rival` is another legal action, or NONE for the obvious one.
    """
    reasons.count = 0
    if view.phase == state.FORCED_DRAW:
        _say(reasons, _ONLY_DRAW, state.NONE, 0, 0)
        return
    if view.phase != state.DISCARD:
        _explain_draw(view, action, reasons)
        if not reasons.count:
            _say(reasons, _CLOSE_TO_STOCK if action == state.TAKE else _CLOSE_TO_TAKE, view.top, 0, 0)
        return
    study_view(view, network, world_weights, reasons.work)
    if rival == state.NONE:
        rival = _obvious_rival(view, action)
    if action >= state.KNOCK:
        _explain_knock(view, action - state.KNOCK, rival, reasons)
    elif rival >= state.KNOCK:
        _explain_playing_on(view, action, rival - state.KNOCK, reasons)
    else:
        _compare_discards(view, action, rival, reasons)
    if not reasons.count:
        _say(reasons, _CLOSE_TO_KNOCK if rival >= state.KNOCK else _CLOSE_TO_DISCARD, rival % state.KNOCK, 0, 0)
