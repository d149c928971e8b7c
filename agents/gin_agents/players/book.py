"""A player that goes by the rules of thumb in books. It shares no reasoning with `expert`, so it is new to a learner.

It keeps each unmelded card by the live cards that would meld it, and throws the one that is least worth keeping.
"""

from typing import NamedTuple

import numpy as np

from gin_agents.players.expert import least_deadwood_discard
from gin_env.game.player import Decisions, Player
from gin_env.kernels import (
    COLUMN,
    DECK,
    DISCARD,
    FORCED_DRAW,
    KNOCK,
    OFFER,
    OPPONENT,
    PASS,
    STOCK,
    TAKE,
    Record,
    best_melds,
    bit_of,
    card_at,
    count,
    kernel,
    least_cost_after_discard,
    least_deadwood,
    lowest_place,
    meld_partners,
    place_of,
    unseen_cards,
    useful_discards,
    value_at,
)


class Habits(NamedTuple):
    """Worth is in points of deadwood."""

    out: float = 4.0  # the worth of each live card that would meld a card
    danger: float = 3.0  # of not throwing a card that lies close to one that the opponent took
    safety: float = 1.5  # of throwing a rank that the opponent has thrown
    bait: float = 0.0  # of throwing the rank of an out, so that the opponent thinks that out is safe
    low_card: int = 0  # it takes a card of at most this value, though it makes no meld
    patience: int = 0  # the turns, of both seats, before it knocks without gin


@kernel
def _worth_keeping(view: Record, loose: int, place: int, habits: Habits) -> float:
    bit, rank, live = 1 << place, COLUMN << (place & 15), unseen_cards(view)
    outs_without = meld_partners(loose ^ bit) & live
    close = rank | (bit << 1 | bit << 2 | bit >> 1 | bit >> 2) & DECK
    worth = habits.out * count(meld_partners(loose) & live & ~outs_without) - value_at(place)
    worth += habits.danger * (view.known[OPPONENT] & close != 0)
    worth -= habits.safety * (view.discarded[OPPONENT] & rank != 0)
    return worth - habits.bait * (outs_without & rank != 0)


@kernel
def _discard(view: Record, habits: Habits) -> int:
    place = least_deadwood_discard(view.hand, useful_discards(view))
    deadwood = least_deadwood(view.hand ^ 1 << place)
    if deadwood == 0 or (deadwood <= view.limit and view.turns >= habits.patience):
        return KNOCK + card_at(place)
    sets, runs = best_melds(view.hand)
    loose = view.hand ^ sets ^ runs
    choices, least = loose & useful_discards(view), 1e9
    while choices:
        worth = _worth_keeping(view, loose, lowest_place(choices), habits)
        if worth < least:
            place, least = lowest_place(choices), worth
        choices &= choices - 1
    return card_at(place)


@kernel
def _wants_top_discard(view: Record, habits: Habits) -> bool:
    cards = view.hand | bit_of(view.top)
    (sets, runs), gain = best_melds(cards), least_deadwood(view.hand) - (least_cost_after_discard(cards) >> 4)
    is_low = value_at(place_of(view.top)) <= habits.low_card and gain >= 5
    return is_low or (gain > 0 and (sets | runs) & bit_of(view.top) != 0)


@kernel
def _decide_all(views: np.ndarray, habits: Habits, actions: np.ndarray) -> None:
    for row in range(len(views)):
        view = views[row]
        if view.phase == DISCARD:
            actions[row] = _discard(view, habits)
        elif view.phase != FORCED_DRAW and _wants_top_discard(view, habits):
            actions[row] = TAKE
        else:
            actions[row] = PASS if view.phase == OFFER else STOCK


class BookPlayer(Player):
    def __init__(self, name: str, habits: Habits) -> None:
        super().__init__(name)
        self._habits = habits

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        _decide_all(views, self._habits, actions := np.empty(len(views), np.int64))
        return Decisions(actions)
