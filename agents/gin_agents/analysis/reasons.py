"""Say why a move is a good one, in a player's words. Each reason is computed from the position, and is true of it.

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
_LEAVE_SHOWN = _sentence("{card} would take your deadwood from {a} to {b}, but the opponent would see it.")
_OUTS = _sentence("Of the {b} cards that you have not seen, {a} would add to your melds.")
_LEAST = _sentence("Discarding {card} leaves deadwood {a}, which is the least that you can have.")
_NOT_LEAST = _sentence("Discarding {card} leaves deadwood {a}, where the least would be {b}.")
_MORE_OUTS = _sentence("It leaves {a} of the unseen cards to add to your melds, and discarding {card} would leave {b}.")
_SAFER = _sentence("The opponent wants it about {a}% of the time, against {b}% for {card}.")
_SAFE = _sentence("The chance that the opponent wants {card} is about {a}%.")
_RISKY_KNOCK = _sentence("You could knock with deadwood {a}, but you would be undercut about {b}% of the time.")
_SMALL_KNOCK = _sentence("You could knock with deadwood {a}, but that would score only about {b} on average.")
_GOOD_KNOCK = _sentence("You could knock with deadwood {a} for about {b} on average, and are playing on for more.")
_FOR_GIN = _sentence("Playing on, {a} of the unseen cards would give you gin, with its bonus of {b}.")
_FOR_UNDERCUT = _sentence("With deadwood {a} you may undercut the opponent's knock, for a bonus of {b}.")
_FOR_BIG_GIN = _sentence("You could go gin now, but big gin has a bonus of {a} in place of {b}.")
_GIN = _sentence("This is gin: you score {a} plus all the opponent's deadwood, and cannot be undercut.")
_KNOCK = _sentence("Knocking with deadwood {a} scores about {b} on average.")
_RISK = _sentence("The risk of an undercut is about {a}%.")
_NEEDED = _sentence("You need {a} more to win the match, and the opponent needs {b}.")
_DOUBLED_GIN = _sentence("This is gin on a doubled hand: you score {a} plus twice the opponent's deadwood.")
_NO_LOWER = _sentence("{card} does not lower your deadwood of {a}.")

_HANDS = 128  # that a knock is tried against
_NEAR_THE_END = 30  # points short of the winning score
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
def _try_knock(view: Record, work: Record, world_weights: np.ndarray, kept: int) -> tuple[int, int]:
    """Return (mean points, undercuts in percent) against sampled hands."""
    points = 0
    undercuts = 0
    key = position_key(view, 0)
    for world in range(_HANDS):
        ending, scored = score_showdown(
            view.rules, kept, sample_hand(view, work, world_weights, bits.mix(key, world)), False
        )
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
        if then >= now:
            _say(reasons, _NO_LOWER, view.top, now, 0)
    else:
        if not melds.meld_partners(view.hand) & bits.bit_of(view.top):
            _say(reasons, _LEAVE_USELESS, view.top, 0, 0)
        else:
            _say(reasons, _LEAVE_SHOWN if then < now else _NO_LOWER, view.top, now, then)
        if outs:
            _say(reasons, _OUTS, state.NONE, outs, bits.count(unseen))


@kernel
def _explain_discard(view: Record, card: int, reasons: Record) -> None:
    plain = _least_deadwood_card(view.hand, useful_discards(view))
    unseen = unseen_cards(view)
    wants = reasons.work.beliefs.cards[WANTS]
    kept = view.hand ^ bits.bit_of(card)
    other = view.hand ^ bits.bit_of(plain)
    left = melds.least_deadwood(kept)
    least = melds.least_deadwood(other)
    outs = _outs(kept, unseen)[0]
    wanted = _rounded(100.0 * wants[bits.place_of(card)])
    other_wanted = _rounded(100.0 * wants[bits.place_of(plain)])
    _say(reasons, _LEAST if left <= least else _NOT_LEAST, card, left, least)
    if outs > _outs(other, unseen)[0]:
        _say(reasons, _MORE_OUTS, plain, outs, _outs(other, unseen)[0])
    elif outs and left <= least:
        _say(reasons, _OUTS, state.NONE, outs, bits.count(unseen))
    if other_wanted >= wanted + _CLEARLY_SAFER:
        _say(reasons, _SAFER, plain, wanted, other_wanted)
    else:
        _say(reasons, _SAFE, card, wanted, 0)


@kernel
def _explain_knocking(view: Record, action: int, world_weights: np.ndarray, reasons: Record) -> None:
    """Explain a knock, or one that is declined."""
    rules = view.rules
    kept = view.hand ^ bits.bit_of(action % state.KNOCK)
    knocks = action >= state.KNOCK
    shown = kept if knocks else view.hand ^ bits.bit_of(_least_deadwood_card(view.hand, knock_discards(view)))
    deadwood = melds.least_deadwood(shown)
    (points, risk) = _try_knock(view, reasons.work, world_weights, shown)
    gin_bonus = rules.gin_bonus * view.multiplier
    big_gin_bonus = rules.big_gin_bonus * view.multiplier
    if knocks and deadwood == 0:
        is_big = rules.big_gin_bonus != state.NONE and melds.least_deadwood(view.hand) == 0
        _say(
            reasons,
            _GIN if view.multiplier == 1 else _DOUBLED_GIN,
            state.NONE,
            big_gin_bonus if is_big else gin_bonus,
            0,
        )
    elif knocks:
        _say(reasons, _KNOCK, state.NONE, deadwood, points)
        _say(reasons, _RISK, state.NONE, risk, 0)
    elif deadwood == 0 and rules.big_gin_bonus > rules.gin_bonus:
        _say(reasons, _FOR_BIG_GIN, state.NONE, big_gin_bonus, gin_bonus)
    else:
        sentence = _RISKY_KNOCK if risk >= _RISKY else _SMALL_KNOCK if points < _SMALL else _GOOD_KNOCK
        _say(reasons, sentence, state.NONE, deadwood, risk if sentence == _RISKY_KNOCK else points)
        gins = _outs(kept, unseen_cards(view))[1]
        goes_on = view.stock_left > rules.stock_wall
        if gins and goes_on:
            _say(reasons, _FOR_GIN, state.NONE, gins, gin_bonus)
        if melds.least_deadwood(kept) < view.limit and goes_on:
            _say(reasons, _FOR_UNDERCUT, state.NONE, melds.least_deadwood(kept), rules.undercut_bonus * view.multiplier)
    mine = rules.winning_score - view.score[state.ME]
    theirs = rules.winning_score - view.score[state.OPPONENT]
    if min(mine, theirs) <= _NEAR_THE_END:
        _say(reasons, _NEEDED, state.NONE, mine, theirs)


@subroutine
def give_reasons(view: Record, action: int, network: Record, world_weights: np.ndarray, reasons: Record) -> None:
    """Give the reasons for a legal action, the most telling first. `reasons` must start as zeros."""
    reasons.count = 0
    if view.phase == state.FORCED_DRAW:
        _say(reasons, _ONLY_DRAW, state.NONE, 0, 0)
    elif view.phase != state.DISCARD:
        _explain_draw(view, action, reasons)
    else:
        study_view(view, network, reasons.work)
        if knock_discards(view):
            _explain_knocking(view, action, world_weights, reasons)
        if action < state.KNOCK:
            _explain_discard(view, action, reasons)
