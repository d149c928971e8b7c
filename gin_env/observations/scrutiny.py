"""`scrutiny` is `foresight` on the narrow belief network, with what close decisions turn on.

Those are mostly late in a hand, where the chances of gin outgrow the range of the older features.
"""

import math

import numpy as np

from gin_env.beliefs.counting import meld_odds
from gin_env.beliefs.network import (
    DEADWOOD_STEPS,
    FINISHES,
    HOLDS_LOOSE,
    LETS_KNOCK,
    NARROW,
    NEW_MELD,
    WANTS,
)
from gin_env.compiler.features import clamp, put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import DECK, count, lowest_place, value_at
from gin_env.engine.knowledge import usual_stock
from gin_env.engine.melds import meld_partners, open_layoffs
from gin_env.engine.state import ME, Record
from gin_env.observations import counters, foresight
from gin_env.observations.discards import SLOTS
from gin_env.observations.foresight import FORESIGHT, write_foresight
from gin_env.observations.insight import workspace_for
from gin_env.observations.layout import Block, Compiled, Encoding
from gin_env.observations.outlook import worth_of

_OUTS = (
    *("gin_outs", "gin_outs_in_stock", "no_gin_out_in_stock", "gin_outs_loose", "gin_outs_that_look_safe"),
    *("whole_gin_chance", "gin_in_time", "new_melds_in_stock", "extensions_in_stock", "outs_loose"),
    *("outs_that_look_safe", "knock_outs_in_stock", "one_loose_outs_in_stock"),
)
_KEPT = (
    *("least_finishing", "most_finishing", "all_finishing", "least_wanted", "most_wanted", "lone_cards"),
    *("lone_deadwood", "lone_cards_wanted", "two_draw_melds", "live_extensions"),
)
_STANDING = (
    *("whole_finishes", "root_of_finishes", "root_of_wanted", "over_the_limit", "nine_over_the_limit", "undercut"),
    *("one_loose", "two_loose", "three_loose", "four_loose", "cards_two_draw_melds"),
)
_TABLE = (
    *("four_in_stock", "six_in_stock", "nine_in_stock", "odd_stock", "nearness_to_the_wall"),
    *("opponent_gin_chance", "opponent_knock_chance", "opponent_meld_chance", "opponent_new_meld_chance"),
)
_FEATURES = FORESIGHT.blocks["candidates"].features + _OUTS + _KEPT + _STANDING
_SUMMARY = FORESIGHT.blocks["summary"].features + _TABLE
WIDTH = len(_FEATURES)
_KEPT_AT = foresight.WIDTH + len(_OUTS)
_STANDING_AT = _KEPT_AT + len(_KEPT)
_SHARED = counters.SIZE + len(FORESIGHT.blocks["summary"].features)
_TABLE_AT = SLOTS * WIDTH + _SHARED
_CARDS_AT = _TABLE_AT + len(_TABLE)

WORKSPACE = np.dtype(
    [
        ("inner", workspace_for(NARROW)),
        ("foresight", "f4", (FORESIGHT.size,)),
        ("feared", "f4", (64,)),  # by place: the opponent's rough guess that this seat holds the card
    ],
    align=True,
)


@kernel
def _guess_fears(view: Record, feared: np.ndarray) -> None:
    shed = view.discarded[ME] | view.refused[ME]
    possible = DECK & ~(view.pile | view.known[1 - ME])
    beside_shed = shed << 1 | shed >> 1
    for place in range(64):
        guess = (possible >> place & 1) * (0.3 - 0.1 * (beside_shed >> place & 1))
        feared[place] = 1.0 if view.known[ME] >> place & 1 else guess


@kernel
def _looks_safe(view: Record, feared: np.ndarray, place: int, discard: int) -> float:
    """Guess how safe the card would look to the opponent, after this discard."""
    before = feared[discard]
    feared[discard] = 0
    as_set, as_run = meld_odds(feared, place)
    feared[discard] = before
    rank_was_shed = (view.discarded[ME] | 1 << discard) >> (place & 15) & 0x0001_0001_0001_0001 != 0
    return 1 / (1 + 4 * (as_run + as_set * (0.3 if rank_was_shed else 1.0)))


@kernel
def _write_outs(view: Record, work: Record, slot: int, out: np.ndarray) -> None:
    inner = work.inner
    ahead = inner.basic.ahead
    deadwood = int(ahead.deadwood[slot])
    loose = int(ahead.loose[slot])
    gin_outs = gin_in_stock = gin_loose = gin_safe = 0.0
    new_melds = extensions = outs_loose = outs_safe = knocks = one_loose = 0.0
    no_gin_out = 1.0
    rest = ahead.partners[slot] & inner.obtainable
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        after = ahead.cost_after[place, slot]
        if after >> 4 >= min(deadwood, ahead.deadwood_of_nine[slot] + value_at(place)):
            continue
        in_stock = 1.0 - inner.evidence.belief.holds[place]
        held_loose = inner.beliefs.cards[HOLDS_LOOSE, place]
        safety = _looks_safe(view, work.feared, place, ahead.places[slot] & 63) * min(in_stock + held_loose, 1.0)
        if after == 0:
            gin_outs += 1
            gin_in_stock += in_stock
            gin_loose += held_loose
            gin_safe += safety
            no_gin_out *= 1 - in_stock
        new_melds += in_stock * (after & 15 <= loose - 2)
        extensions += in_stock * (after & 15 == loose - 1)
        outs_loose += held_loose
        outs_safe += safety
        knocks += in_stock * (after >> 4 <= view.limit)
        one_loose += in_stock * (after & 15 <= 1)
    draws_left = min((usual_stock(view) - 2) // 2, 4)
    values = (
        gin_outs * (1 / 7),
        gin_in_stock * 0.2,
        no_gin_out,
        gin_loose * 0.5,
        gin_safe * 0.25,
        ahead.gin_chance[slot],
        1 - (1.0 - ahead.gin_chance[slot]) ** draws_left,
        new_melds * 0.125,
        extensions * 0.2,
        outs_loose * 0.3,
        outs_safe * 0.125,
        knocks * (1 / 7),
        one_loose * (1 / 7),
    )
    put(out, foresight.WIDTH, values)


@kernel
def _write_kept(work: Record, ten: int, slot: int, out: np.ndarray) -> None:
    guesses = work.beliefs.cards
    sets = work.basic.melds[slot, 0]
    runs = work.basic.melds[slot, 1]
    loose = ten ^ sets ^ runs
    outs = meld_partners(loose) & work.obtainable
    least_finishing = least_wanted = 1.0 * (loose != 0)
    most_finishing = all_finishing = most_wanted = lone_wanted = two_draw_melds = 0.0
    lone_cards = lone_deadwood = 0
    rest = loose
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        finishes = guesses[FINISHES, place]
        wanted = guesses[WANTS, place]
        least_finishing = min(least_finishing, finishes)
        most_finishing = max(most_finishing, finishes)
        all_finishing += finishes
        least_wanted = min(least_wanted, wanted)
        most_wanted = max(most_wanted, wanted)
        is_lone = meld_partners(loose ^ 1 << place) & work.obtainable == outs
        as_set, as_run = meld_odds(work.supply, place)
        lone_cards += is_lone
        lone_deadwood += is_lone * value_at(place)
        lone_wanted += is_lone * wanted
        two_draw_melds += as_set + as_run
    values = (
        math.sqrt(least_finishing),
        math.sqrt(most_finishing),
        all_finishing * 0.5,
        least_wanted,
        most_wanted,
        lone_cards * 0.2,
        lone_deadwood * 0.03,
        lone_wanted * 0.5,
        math.sqrt(two_draw_melds) * 2.5,
        count(open_layoffs(sets, runs) & work.obtainable) * (1 / 6),
    )
    put(out, _KEPT_AT, values)


@kernel
def _chance_within(table_guesses: np.ndarray, deadwood: float) -> float:
    """Return the chance that the opponent has no more deadwood than this, between the network's steps."""
    low = 0.0
    below = 0.0
    for step in range(len(DEADWOOD_STEPS)):
        if deadwood <= DEADWOOD_STEPS[step]:
            return below + (table_guesses[step] - below) * (deadwood - low) / (DEADWOOD_STEPS[step] - low)
        low = DEADWOOD_STEPS[step]
        below = table_guesses[step]
    return below


@kernel
def _write_standing(view: Record, work: Record, slot: int, out: np.ndarray) -> None:
    guesses = work.beliefs.cards
    ahead = work.basic.ahead
    discard = ahead.places[slot] & 63
    deadwood = ahead.deadwood[slot]
    laid_off = worth_of(guesses[HOLDS_LOOSE], open_layoffs(work.basic.melds[slot, 0], work.basic.melds[slot, 1]))
    as_set, as_run = meld_odds(work.supply, discard)
    values = (
        guesses[FINISHES, discard],
        math.sqrt(guesses[FINISHES, discard]),
        math.sqrt(guesses[WANTS, discard]),
        (deadwood - view.limit) * 0.1,
        (ahead.deadwood_of_nine[slot] - view.limit + 10) * 0.05,
        _chance_within(work.beliefs.table[:], deadwood + laid_off) * (0 < deadwood <= view.limit),
        ahead.loose[slot] <= 1,
        ahead.loose[slot] <= 2,
        ahead.loose[slot] <= 3,
        ahead.loose[slot] <= 4,
        math.sqrt(as_set + as_run) * 5,
    )
    put(out, _STANDING_AT, values)


@kernel
def _over_the_stock(work: Record, guess: int) -> float:
    total = np.float32(0)
    for place in range(64):
        total += work.basic.odds.chance[place] * work.beliefs.cards[guess, place]
    return np.float64(total)


@kernel
def write_scrutiny(view: Record, weights: Record, work: Record, out: np.ndarray) -> None:
    inner = work.inner
    write_foresight(view, weights, inner, work.foresight[:])
    _guess_fears(view, work.feared[:])
    cards = view.hand | 1 << inner.basic.ahead.places[SLOTS - 1]
    for slot in range(SLOTS):
        features = out[slot * WIDTH :]
        for at in range(WIDTH):
            features[at] = work.foresight[slot * foresight.WIDTH + at] if at < foresight.WIDTH else 0
        if view.my_turn:
            _write_outs(view, work, slot, features)
            _write_kept(inner, cards ^ 1 << inner.basic.ahead.places[slot], slot, features)
            _write_standing(view, inner, slot, features)
        out[_CARDS_AT + slot] = work.foresight[SLOTS * foresight.WIDTH + _SHARED + slot]
    for at in range(_SHARED):
        out[SLOTS * WIDTH + at] = work.foresight[SLOTS * foresight.WIDTH + at]
    left = usual_stock(view)
    values = (
        left <= 4,
        left <= 6,
        left <= 9,
        left & 1,
        2 / left,
        math.sqrt(_over_the_stock(inner, FINISHES)),
        _over_the_stock(inner, LETS_KNOCK),
        _over_the_stock(inner, WANTS) * 2,
        _over_the_stock(inner, NEW_MELD) * 3,
    )
    put(out, _TABLE_AT, values)
    clamp(out)


SCRUTINY = Encoding(
    "scrutiny",
    1,
    {
        **FORESIGHT.blocks,
        "candidates": Block((SLOTS, WIDTH), _FEATURES),
        "summary": Block((len(_SUMMARY),), _SUMMARY),
    },
    Compiled(write_scrutiny, WORKSPACE, NARROW),
)
