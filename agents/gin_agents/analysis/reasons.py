"""Why a move is a good one, in a player's words. Each reason is computed from the position, and is true of it.

A reason is four numbers: its sentence, a card, and the figures `a` and `b`. Python and JavaScript fill them in.
"""

import numpy as np

from gin_env.kernels import (
    DISCARD,
    FORCED_DRAW,
    KNOCK,
    ME,
    NONE,
    OPPONENT,
    TAKE,
    UNDERCUT,
    WANTS,
    WORLD_WORKSPACE,
    Record,
    best_melds,
    bit_of,
    card_at,
    count,
    kernel,
    knock_discards,
    least_cost_after_discard,
    least_deadwood,
    lowest_place,
    meld_partners,
    mix,
    place_of,
    position_key,
    sample_hand,
    score_showdown,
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
_NEAR_THE_END, _SMALL, _RISKY, _CLEARLY_SAFER = 30, 20, 15, 5  # two in points, and two in percent
REASONS = np.dtype([("work", WORLD_WORKSPACE), ("count", "i8"), ("given", "i8", (MOST_REASONS, 4))], align=True)


@subroutine
def _say(reasons: Record, sentence: int, card: int, a: int, b: int) -> None:
    if reasons.count < MOST_REASONS:
        given = reasons.given[reasons.count]
        given[0], given[1], given[2], given[3] = sentence, card, a, b
        reasons.count += 1


@kernel
def _rounded(number: float) -> int:
    return int(number + 1000.5) - 1000


@subroutine
def _outs(ten: int, unseen: int) -> tuple[int, int]:
    """How many unseen cards would go into a meld and lower the deadwood, and how many would give gin."""
    rest, outs, gins, deadwood = meld_partners(ten) & unseen, 0, 0, least_deadwood(ten)
    while rest:
        bit = rest & -rest
        rest ^= bit
        sets, runs = best_melds(ten | bit)
        after = least_cost_after_discard(ten | bit) >> 4
        outs += after < deadwood and (sets | runs) & bit != 0
        gins += after == 0
    return outs, gins


@subroutine
def _least_deadwood_card(cards: int, choices: int) -> int:
    best, least = NONE, 1000
    while choices:
        place = lowest_place(choices)
        choices &= choices - 1
        if least_deadwood(cards ^ 1 << place) < least:
            best, least = card_at(place), least_deadwood(cards ^ 1 << place)
    return best


@subroutine
def _try_knock(view: Record, work: Record, world_weights: np.ndarray, kept: int) -> tuple[int, int]:
    """(mean points, undercuts in percent) against sampled hands."""
    points, undercuts, key = 0, 0, position_key(view, 0)
    for world in range(_HANDS):
        ending, scored = score_showdown(
            view.rules, kept, sample_hand(view, work, world_weights, mix(key, world)), False
        )
        points += -scored if ending == UNDERCUT else scored
        undercuts += ending == UNDERCUT
    return _rounded(points * view.multiplier / _HANDS), _rounded(100 * undercuts / _HANDS)


@kernel
def _explain_draw(view: Record, action: int, reasons: Record) -> None:
    cards, unseen, now = view.hand | bit_of(view.top), unseen_cards(view), least_deadwood(view.hand)
    kept = cards ^ bit_of(_least_deadwood_card(cards, view.hand))
    (sets, runs), then, outs = best_melds(kept), least_deadwood(kept), _outs(view.hand, unseen)[0]
    if action == TAKE:
        if then < now:
            _say(reasons, _TAKE_MELDS if (sets | runs) & bit_of(view.top) else _TAKE_CHANGES, view.top, now, then)
        if then <= view.limit < now:
            _say(reasons, _TAKE_KNOCKS, view.top, view.limit, 0)
        if _outs(kept, unseen)[0] > outs:
            _say(reasons, _TAKE_OUTS, NONE, _outs(kept, unseen)[0], outs)
        if then >= now:
            _say(reasons, _NO_LOWER, view.top, now, 0)
    else:
        if not meld_partners(view.hand) & bit_of(view.top):
            _say(reasons, _LEAVE_USELESS, view.top, 0, 0)
        else:
            _say(reasons, _LEAVE_SHOWN if then < now else _NO_LOWER, view.top, now, then)
        if outs:
            _say(reasons, _OUTS, NONE, outs, count(unseen))


@kernel
def _explain_discard(view: Record, card: int, reasons: Record) -> None:
    plain, unseen, wants = (
        _least_deadwood_card(view.hand, useful_discards(view)),
        unseen_cards(view),
        reasons.work.beliefs.cards[WANTS],
    )
    kept, other = view.hand ^ bit_of(card), view.hand ^ bit_of(plain)
    left, least, outs = least_deadwood(kept), least_deadwood(other), _outs(kept, unseen)[0]
    wanted, other_wanted = _rounded(100.0 * wants[place_of(card)]), _rounded(100.0 * wants[place_of(plain)])
    _say(reasons, _LEAST if left <= least else _NOT_LEAST, card, left, least)
    if outs > _outs(other, unseen)[0]:
        _say(reasons, _MORE_OUTS, plain, outs, _outs(other, unseen)[0])
    elif outs and left <= least:
        _say(reasons, _OUTS, NONE, outs, count(unseen))
    if other_wanted >= wanted + _CLEARLY_SAFER:
        _say(reasons, _SAFER, plain, wanted, other_wanted)
    else:
        _say(reasons, _SAFE, card, wanted, 0)


@kernel
def _explain_knocking(view: Record, action: int, world_weights: np.ndarray, reasons: Record) -> None:
    """A knock, or one that is declined."""
    rules, kept, knocks = view.rules, view.hand ^ bit_of(action % KNOCK), action >= KNOCK
    shown = kept if knocks else view.hand ^ bit_of(_least_deadwood_card(view.hand, knock_discards(view)))
    deadwood, (points, risk) = least_deadwood(shown), _try_knock(view, reasons.work, world_weights, shown)
    gin_bonus = rules.gin_bonus * view.multiplier
    big_gin_bonus = rules.big_gin_bonus * view.multiplier
    if knocks and deadwood == 0:
        is_big = rules.big_gin_bonus != NONE and least_deadwood(view.hand) == 0
        _say(reasons, _GIN if view.multiplier == 1 else _DOUBLED_GIN, NONE, big_gin_bonus if is_big else gin_bonus, 0)
    elif knocks:
        _say(reasons, _KNOCK, NONE, deadwood, points)
        _say(reasons, _RISK, NONE, risk, 0)
    elif deadwood == 0 and rules.big_gin_bonus > rules.gin_bonus:
        _say(reasons, _FOR_BIG_GIN, NONE, big_gin_bonus, gin_bonus)
    else:
        sentence = _RISKY_KNOCK if risk >= _RISKY else _SMALL_KNOCK if points < _SMALL else _GOOD_KNOCK
        _say(reasons, sentence, NONE, deadwood, risk if sentence == _RISKY_KNOCK else points)
        gins, goes_on = _outs(kept, unseen_cards(view))[1], view.stock_left > rules.stock_wall
        if gins and goes_on:
            _say(reasons, _FOR_GIN, NONE, gins, gin_bonus)
        if least_deadwood(kept) < view.limit and goes_on:
            _say(reasons, _FOR_UNDERCUT, NONE, least_deadwood(kept), rules.undercut_bonus * view.multiplier)
    mine, theirs = rules.winning_score - view.score[ME], rules.winning_score - view.score[OPPONENT]
    if min(mine, theirs) <= _NEAR_THE_END:
        _say(reasons, _NEEDED, NONE, mine, theirs)


@subroutine
def give_reasons(view: Record, action: int, network: Record, world_weights: np.ndarray, reasons: Record) -> None:
    """For a legal action, the most telling first. `reasons` must start as zeros."""
    reasons.count = 0
    if view.phase == FORCED_DRAW:
        _say(reasons, _ONLY_DRAW, NONE, 0, 0)
    elif view.phase != DISCARD:
        _explain_draw(view, action, reasons)
    else:
        study_view(view, network, reasons.work)
        if knock_discards(view):
            _explain_knocking(view, action, world_weights, reasons)
        if action < KNOCK:
            _explain_discard(view, action, reasons)
