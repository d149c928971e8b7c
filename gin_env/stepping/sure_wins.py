"""A trained bot may never decline a sure win: docs/export.md gives the rule.

Play, advice and WebAssembly narrow their masks here. A learner in training sees every legal move.
"""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import COLUMN, bit_of, card_at, count, highest_place, lowest_place, value_at
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.legality import discardable, write_mask
from gin_env.engine.melds import (
    best_melds,
    least_cost_after_discard,
    least_deadwood,
    meldable_cards,
    ranks_of,
    run_cards,
    set_ranks,
    total_value,
)
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    FORCED_DRAW,
    KNOCK,
    MAX_TURNS,
    ME,
    NONE,
    OPPONENT,
    STOCK,
    TAKE,
    Record,
)


@kernel
def _least_defence(view: Record, knocker_sets: int, knocker_runs: int) -> int:
    """Return a floor under the opponent's deadwood: it must hold some cards that can neither meld nor be laid off."""
    known = view.known[OPPONENT]
    unseen = unseen_cards(view)
    usable = (
        meldable_cards(known | unseen) | run_cards(known | unseen | knocker_runs) | set_ranks(knocker_sets) * COLUMN
    )
    floor = total_value(known & ~usable)
    dead = unseen & ~usable
    for _ in range(10 - count(known) - count(unseen & usable)):
        lowest = dead & COLUMN << lowest_place(ranks_of(dead))
        floor += value_at(highest_place(lowest))
        dead ^= 1 << highest_place(lowest)
    return floor


@kernel
def _wins_match(view: Record, kept: int, bonus: int) -> bool:
    """Tell whether a knock with these ten cards is legal, and wins the match whatever the opponent holds."""
    deadwood = least_deadwood(kept)
    if deadwood > view.limit:
        return False
    sets, runs = best_melds(kept)
    margin = _least_defence(view, sets if deadwood else 0, runs if deadwood else 0) - deadwood
    return bool(view.score[ME] + (margin if deadwood else margin + bonus) * view.multiplier >= view.rules.winning_score)


@kernel
def _sure_knocks(view: Record, cards: int, choices: int) -> int:
    """Return those discards among `choices` whose knock wins the match for certain; failing that, a gin that none can
    beat.
    """
    if least_cost_after_discard(cards) >> 4 > view.limit:
        return 0
    rules = view.rules
    winning = 0
    gins = 0
    bonus = rules.big_gin_bonus if rules.big_gin_bonus != NONE and least_deadwood(cards) == 0 else rules.gin_bonus
    while choices:
        bit = choices & -choices
        choices ^= bit
        winning |= bit * _wins_match(view, cards ^ bit, bonus)
        gins |= bit * (least_deadwood(cards ^ bit) == 0)
    last_turn = view.stock_left == view.rules.stock_wall or view.turns == MAX_TURNS - 1
    unbeaten = last_turn or bonus >= max(rules.gin_bonus, rules.big_gin_bonus, rules.undercut_bonus)
    return winning if winning or not unbeaten else gins


@kernel
def _keep_sure_wins(view: Record, mask: np.ndarray) -> None:
    """Where the seat has a sure win, strike every other move from its mask of legal ones."""
    if not view.my_turn or view.phase == FORCED_DRAW:
        return
    drawing = view.phase != DISCARD
    cards = view.hand | bit_of(view.top) if drawing else view.hand
    knocks = _sure_knocks(view, cards, cards if view.rules.rediscard else discardable(view))
    # Any card from the stock can be thrown at once, for a knock with the ten that are held now.
    bonus = view.rules.gin_bonus
    stock_wins = False
    if drawing and mask[STOCK] and not knocks:
        unbeaten = bonus >= max(view.rules.big_gin_bonus, view.rules.undercut_bonus)
        stock_wins = _wins_match(view, view.hand, bonus) or (unbeaten and least_deadwood(view.hand) == 0)
    if knocks or stock_wins:
        for action in range(ACTIONS):
            mask[action] = 0
        if drawing:
            mask[TAKE if knocks else STOCK] = 1
        while knocks and not drawing:
            mask[KNOCK + card_at(lowest_place(knocks))] = 1
            knocks &= knocks - 1


@kernel
def write_bot_mask(view: Record, sure_wins: bool, mask: np.ndarray) -> None:
    """Mark the legal moves, but for throwing back the card just taken, and with `sure_wins` but for declining one."""
    write_mask(view, mask)
    if view.my_turn and view.just_taken != NONE:
        mask[view.just_taken] = 0
    if sure_wins:
        _keep_sure_wins(view, mask)


@kernel
def write_bot_masks(views: np.ndarray, sure_wins: bool, masks: np.ndarray) -> None:
    for row in range(len(views)):
        write_bot_mask(views[row], sure_wins, masks[row])
