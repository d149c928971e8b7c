"""`expert` is the strongest player here without a network.

Every choice is made by comparing *burdens*: how far ten cards are from winning, in units of deadwood, plus what the
discard gives away. `tools/tune_expert.py` fits the weights.
"""

import math
from typing import NamedTuple

import numpy as np

from gin_env.game.player import Decisions, Player
from gin_env.kernels import (
    BELIEF,
    DRAW_ODDS,
    WALL,
    Outlook,
    Record,
    best_melds,
    bits,
    count_belief,
    in_threads,
    kernel,
    least_deadwood,
    look_ahead,
    meld_odds,
    meld_partners,
    set_draw_odds,
    state,
    unseen_cards,
    useful_discards,
    usual_stock,
)


class Weights(NamedTuple):
    # The burden of a hand.
    loose_card: float = 8.1
    loose_card_low_limit: float = 5.86  # more, when only a hand close to gin may knock
    expected_melding: float = 26.86
    follow_ups: float = 9.89
    knock_chance: float = 4.1
    gin_chance: float = 99.91
    layoff: float = 0.39  # a point of deadwood that probably fits the opponent's melds
    feeding: float = 6.51  # discarding a card that surely melds for the opponent
    feeding_per_turn: float = 0.32  # more, as the opponent gets nearer to going out
    near_gin_chance: float = 4.9  # of being left with one unmelded card at most
    # How much lighter the top discard must make the hand, since taking it shows the card and gives up a fresh one.
    take_melding: float = -2.1
    take_loose: float = 9.39
    # The urge to knock, against playing on for gin or an undercut.
    urge: float = -3.97
    urge_per_opponent_deadwood: float = 0.65
    urge_per_own_deadwood: float = -0.8
    urge_per_gin_chance: float = -142.43
    urge_per_near_gin_chance: float = -5.55
    urge_per_undercut_room: float = -0.7  # each point between our deadwood and the limit, at a bonus of 25
    urge_per_undercut_bonus: float = -0.16
    urge_per_limit_shortfall: float = -0.22  # each point of the limit under 10: the opponent is then slow to knock
    urge_to_finish: float = 15.21  # when a knock probably wins the match
    urge_per_lead: float = 0.01
    urge_at_the_wall: float = 2.94
    haste: float = 0.0  # the share of its deadwood that already counts at the first turn


_WEIGHTS = np.dtype([(name, "f8") for name in Weights._fields])
_WORKSPACE = np.dtype([("belief", BELIEF), ("odds", DRAW_ODDS)], align=True)


@kernel
def _feed_chance(work: Record, place: int) -> float:
    as_set, as_run = meld_odds(work.belief.holds, place)
    return min(as_set + as_run, 1.0)


@kernel
def _burden(view: Record, work: Record, cards: int, weights: Record) -> float:
    ahead = look_ahead(cards, work.odds, view.limit)
    per_point = min(weights.haste + view.turns / 30, 1.0)  # high cards cost in full only once a knock is near
    per_card = weights.loose_card + weights.loose_card_low_limit * (1 - view.limit / 10)
    burden = per_point * ahead.deadwood + per_card * ahead.loose
    burden -= weights.expected_melding * ahead.expected_loose_drop
    burden -= weights.follow_ups * ahead.follow_ups + weights.near_gin_chance * ahead.one_loose_chance
    burden -= weights.knock_chance * ahead.knock_chance + weights.gin_chance * ahead.gin_chance
    sets, runs = best_melds(cards)
    loose = cards ^ sets ^ runs
    while loose:
        burden -= (
            weights.layoff * bits.value_at(bits.lowest_place(loose)) * _feed_chance(work, bits.lowest_place(loose))
        )
        loose &= loose - 1
    return burden


@kernel
def _best_discard(view: Record, work: Record, cards: int, choices: int, weights: Record) -> tuple[int, float]:
    """Return (place, burden) of the best discard from eleven cards."""
    best = 0
    least = 1e9
    feeding = weights.feeding + weights.feeding_per_turn * view.turns
    while choices:
        place = bits.lowest_place(choices)
        choices &= choices - 1
        burden = _burden(view, work, cards ^ 1 << place, weights) + feeding * _feed_chance(work, place)
        if burden < least:
            best = place
            least = burden
    return best, least


@kernel
def least_deadwood_discard(cards: int, choices: int) -> int:
    best = 0
    least = 1000
    while choices:
        place = bits.lowest_place(choices)
        choices &= choices - 1
        if least_deadwood(cards ^ 1 << place) < least:
            best = place
            least = least_deadwood(cards ^ 1 << place)
    return best


@kernel
def _opponent_deadwood(view: Record) -> float:
    """Guess roughly: deadwood falls with each turn, and faster for a player seen to make melds."""
    return 4 + 52 * math.exp(-0.075 * view.turns - 0.25 * bits.count(view.known[state.OPPONENT]))


@kernel
def _wants_to_knock(view: Record, deadwood: int, playing_on: Outlook, weights: Record) -> bool:
    theirs = _opponent_deadwood(view)
    bonus = view.rules.undercut_bonus
    needed = view.rules.winning_score - view.score[state.ME]
    urge = weights.urge + weights.urge_per_opponent_deadwood * theirs + weights.urge_per_own_deadwood * deadwood
    urge += weights.urge_per_gin_chance * playing_on.gin_chance * view.rules.gin_bonus / 25
    urge += weights.urge_per_near_gin_chance * playing_on.one_loose_chance
    urge += weights.urge_per_undercut_room * (view.limit - deadwood) * bonus / 25
    urge += weights.urge_per_undercut_bonus * bonus
    urge += weights.urge_per_limit_shortfall * (10 - view.limit)
    urge += weights.urge_to_finish * ((theirs - deadwood) * view.multiplier >= needed)
    urge += weights.urge_per_lead * (view.score[state.ME] - view.score[state.OPPONENT])
    urge += weights.urge_at_the_wall * (usual_stock(view) <= WALL + 2)
    return urge > 0


@kernel
def _wants_top_discard(view: Record, work: Record, weights: Record) -> bool:
    cards = view.hand | bits.bit_of(view.top)
    if least_deadwood(cards ^ 1 << least_deadwood_discard(cards, view.hand)) == 0:
        return True
    discard, burden = _best_discard(view, work, cards, view.hand, weights)
    sets, runs = best_melds(cards ^ 1 << discard)
    melds = meld_partners(view.hand) & (sets | runs) & 1 << bits.place_of(view.top)
    gain = _burden(view, work, view.hand, weights) - burden
    return gain > (weights.take_melding if melds else weights.take_loose)


@kernel
def _decide(view: Record, work: Record, weights: Record) -> int:
    if view.phase == state.FORCED_DRAW:
        return state.STOCK
    count_belief(view, work.belief)
    set_draw_odds(work.odds, unseen_cards(view), work.belief.holds)
    if view.phase != state.DISCARD:
        return (
            state.TAKE
            if _wants_top_discard(view, work, weights)
            else state.PASS
            if view.phase == state.OFFER
            else state.STOCK
        )
    discard, _ = _best_discard(view, work, view.hand, useful_discards(view), weights)
    knock = least_deadwood_discard(view.hand, useful_discards(view))
    deadwood = least_deadwood(view.hand ^ 1 << knock)
    if deadwood <= view.limit:
        playing_on = look_ahead(view.hand ^ 1 << discard, work.odds, view.limit)
        if deadwood == 0 or _wants_to_knock(view, deadwood, playing_on, weights):
            return state.KNOCK + bits.card_at(knock)
    return bits.card_at(discard)


@kernel
def _decide_all(views: np.ndarray, workspace: np.ndarray, styles: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(views)):
        view = views[row]
        hand_key = bits.mix(bits.mix(view.upcard, view.dealer), view.score[state.ME] << 16 | view.score[state.OPPONENT])
        actions[row] = _decide(view, workspace[0], styles[bits.below(hand_key, len(styles))])


class ExpertPlayer(Player):
    """Given several sets of weights, it keeps to one of them for each hand."""

    def __init__(self, weights: Weights | None = None, *others: Weights, name: str = "expert") -> None:
        super().__init__(name)
        self._styles = np.array([weights or Weights(), *others], _WEIGHTS)

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        actions = np.empty(len(views), np.int64)
        in_threads(
            lambda part: _decide_all(views[part], np.empty(1, _WORKSPACE), self._styles, actions[part]),
            len(views),
            self.threads,
            64,
        )
        return Decisions(actions)
