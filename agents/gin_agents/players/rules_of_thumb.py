"""This player goes by the rules of thumb in books. It shares no reasoning with `expert`, so it is new to a learner.

It keeps each unmelded card by the live cards that would meld it, and throws the one that is least worth keeping.
"""

from typing import NamedTuple

import numpy as np

from gin_agents.players.expert import least_deadwood_discard
from gin_env.game.player import Decisions, Player
from gin_env.kernels import (
    Record,
    best_melds,
    bits,
    kernel,
    least_cost_after_discard,
    least_deadwood,
    meld_partners,
    state,
    unseen_cards,
    useful_discards,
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
    bit = 1 << place
    rank = bits.COLUMN << (place & 15)
    live = unseen_cards(view)
    outs_without = meld_partners(loose ^ bit) & live
    close = rank | (bit << 1 | bit << 2 | bit >> 1 | bit >> 2) & bits.DECK
    worth = habits.out * bits.count(meld_partners(loose) & live & ~outs_without) - bits.value_at(place)
    worth += habits.danger * (view.known[state.OPPONENT] & close != 0)
    worth -= habits.safety * (view.discarded[state.OPPONENT] & rank != 0)
    return worth - habits.bait * (outs_without & rank != 0)


@kernel
def _discard(view: Record, habits: Habits) -> int:
    place = least_deadwood_discard(view.hand, useful_discards(view))
    deadwood = least_deadwood(view.hand ^ 1 << place)
    if deadwood == 0 or (deadwood <= view.limit and view.turns >= habits.patience):
        return state.KNOCK + bits.card_at(place)
    sets, runs = best_melds(view.hand)
    loose = view.hand ^ sets ^ runs
    choices = loose & useful_discards(view)
    least = 1e9
    while choices:
        worth = _worth_keeping(view, loose, bits.lowest_place(choices), habits)
        if worth < least:
            place = bits.lowest_place(choices)
            least = worth
        choices &= choices - 1
    return bits.card_at(place)


@kernel
def _wants_top_discard(view: Record, habits: Habits) -> bool:
    cards = view.hand | bits.bit_of(view.top)
    (sets, runs) = best_melds(cards)
    gain = least_deadwood(view.hand) - (least_cost_after_discard(cards) >> 4)
    is_low = bits.value_at(bits.place_of(view.top)) <= habits.low_card and gain >= 5
    return is_low or (gain > 0 and (sets | runs) & bits.bit_of(view.top) != 0)


@kernel
def _decide_all(views: np.ndarray, habits: Habits, actions: np.ndarray) -> None:
    for row in range(len(views)):
        view = views[row]
        if view.phase == state.DISCARD:
            actions[row] = _discard(view, habits)
        elif view.phase != state.FORCED_DRAW and _wants_top_discard(view, habits):
            actions[row] = state.TAKE
        else:
            actions[row] = state.PASS if view.phase == state.OFFER else state.STOCK


class RulesOfThumbPlayer(Player):
    def __init__(self, name: str, habits: Habits) -> None:
        super().__init__(name)
        self._habits = habits

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        actions = np.empty(len(views), np.int64)
        _decide_all(views, self._habits, actions)
        return Decisions(actions)
