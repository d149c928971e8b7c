"""`insight` is `lookahead` with the small belief network's guesses, and a second draw ahead when gin is near."""

import numpy as np
from numpy import float32 as f32

from gin_env.beliefs import network
from gin_env.beliefs.counting import same_rank
from gin_env.beliefs.evidence import EVIDENCE, gather_evidence
from gin_env.beliefs.network import DISCARDS_NEXT, FINISHES, HOLDS, HOLDS_LOOSE, LAYS_OFF, SMALL, WANTS
from gin_env.compiler.features import clamp, put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import DECK, lowest_place, sum_of, value_at
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.melds import best_melds, gin_outs, least_cost_after_discard, open_layoffs
from gin_env.engine.state import OPPONENT, Record
from gin_env.observations import counters, lookahead
from gin_env.observations.counters import write_counters
from gin_env.observations.discards import SLOTS, look_ahead_by_discard
from gin_env.observations.layout import Block, Compiled, Encoding
from gin_env.observations.lookahead import write_candidates, write_summary, write_versus_best
from gin_env.observations.outlook import set_draw_odds, worth_of

_FEATURES = (
    *("wanted", "finishes", "lays_off", "baits", "pile_meld_chance", "pile_gin_chance"),
    *("supplied_drop", "supplied_loose_drop", "supplied_knock", "supplied_gin", "second_draw_gin"),
    *("finishers_kept", "likely_layoffs", "opponent_loose_layoffs", "lost_supplied_loose", "lost_supplied_gin"),
)
FEATURES = lookahead.FEATURES + _FEATURES
SUMMARY = lookahead.SUMMARY + network.TABLE_GUESSES[: SMALL.table_guesses]
WIDTH = len(FEATURES)
_OWN_AT = lookahead.WIDTH
_GUESSES_AT = len(lookahead.SUMMARY)
_LOOSE_TURNOVER = 0.15  # the share of its unmelded cards that the opponent lets go in a turn


def workspace_for(architecture: network.Architecture) -> np.dtype:
    return np.dtype(
        [
            ("beliefs", architecture.beliefs_type),
            ("evidence", EVIDENCE),
            ("basic", lookahead.WORKSPACE),
            ("supply", "f4", (64,)),  # the chance that the card arrives in a turn, from the stock or by the pile
            ("obtainable", "i8"),
            ("badness", "f4", (2, SLOTS)),
        ],
        align=True,
    )


@kernel
def _form_beliefs(view: Record, weights: Record, work: Record) -> None:
    gather_evidence(view, work.evidence)
    network.form_beliefs(work.evidence, weights, work.beliefs)
    guesses = work.beliefs.cards
    belief = work.evidence.belief
    unseen = unseen_cards(view)
    known = view.known[OPPONENT]
    work.obtainable = unseen | known
    for place in range(64):
        possible = f32(work.obtainable >> place & 1)
        belief.holds[place] = max(guesses[HOLDS, place] * possible, f32(known >> place & 1))
        guesses[HOLDS_LOOSE, place] *= possible
        guesses[DISCARDS_NEXT, place] *= possible
    set_draw_odds(work.basic.odds, unseen, belief.holds)
    for place in range(64):
        # Either player may draw it, and the opponent will pass on a card that it cannot use.
        drawn = work.basic.odds.chance[place] * (f32(1.6) - f32(0.6) * guesses[WANTS, place])
        work.supply[place] = drawn + f32(_LOOSE_TURNOVER / 2) * guesses[HOLDS_LOOSE, place]


@kernel
def _best_gin_supply(eleven: int, work: Record) -> float:
    """Return the supply of cards that would give gin, after the best discard of an unmelded card."""
    sets, runs = best_melds(eleven)
    best = 0.0
    loose = eleven ^ sets ^ runs
    while loose:
        ten = eleven ^ (loose & -loose)
        loose &= loose - 1
        best = max(best, sum_of(work.supply, gin_outs(ten, work.obtainable & ~eleven)))
    return best


@kernel
def _write_prospects(view: Record, work: Record, cards: int, slot: int, fewest_loose: int, out: np.ndarray) -> None:
    guesses = work.beliefs.cards
    ahead = work.basic.ahead
    discard = ahead.places[slot] & 63
    baited = ((1 << discard) << 1 | (1 << discard) >> 1) & DECK | same_rank(discard)
    deadwood = int(ahead.deadwood[slot])
    loose = int(ahead.loose[slot])
    of_nine = int(ahead.deadwood_of_nine[slot])
    baits = pile_melds = pile_gin = drop = loose_drop = knock = gin = second_gin = 0.0
    # A discard that wrecks a meld is not worth the time that its outs would take.
    rest = ahead.partners[slot] & work.obtainable if loose < fewest_loose + 3 else 0
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        after = ahead.cost_after[place, slot]
        unmelded = min(deadwood, of_nine + value_at(place))
        if after >> 4 < unmelded:
            supply = work.supply[place]
            thrown = guesses[DISCARDS_NEXT, place]
            baits += supply * (baited >> place & 1)
            pile_melds += thrown
            pile_gin += thrown * (after == 0)
            drop += supply * (unmelded - (after >> 4))
            loose_drop += supply * (loose - (after & 15))
            knock += supply * (after >> 4 <= view.limit)
            gin += supply * (after == 0)
            if 0 < after & 15 <= 3:
                second_gin += supply * _best_gin_supply(cards | 1 << place, work)
    sets = work.basic.melds[slot, 0]
    runs = work.basic.melds[slot, 1]
    values = (
        guesses[WANTS, discard],
        guesses[FINISHES, discard] * 3,
        guesses[LAYS_OFF, discard],
        baits * 5,
        pile_melds * 2.5,
        pile_gin * 5,
        drop * (1 / 16),
        loose_drop * 0.5,
        knock * 1.5,
        gin * 2,
        second_gin * 8,
        sum_of(guesses[FINISHES], cards ^ sets ^ runs) * 2,
        worth_of(guesses[LAYS_OFF], cards ^ sets ^ runs) * 0.1,
        worth_of(guesses[HOLDS_LOOSE], open_layoffs(sets, runs)) * 0.1,
    )
    put(out, _OWN_AT, values)
    work.badness[0, slot] = (loose - loose_drop) * 1.5
    work.badness[1, slot] = (gin + 3 * second_gin) * -3


@kernel
def _write_candidates(view: Record, work: Record, out: np.ndarray, width: int) -> None:
    basic = work.basic
    ahead = work.basic.ahead
    cards = lookahead.list_candidates(view, ahead.places)
    for slot in range(SLOTS):
        basic.feeds[ahead.places[slot]] = work.beliefs.cards[WANTS, ahead.places[slot]]
    look_ahead_by_discard(cards, work.obtainable, basic.odds, view.limit, ahead)
    write_candidates(view, work.evidence.belief, basic, cards, out, width, len(out) - SLOTS)
    fewest_loose = least_cost_after_discard(cards) & 15
    for slot in range(SLOTS):
        _write_prospects(view, work, cards ^ 1 << ahead.places[slot], slot, fewest_loose, out[slot * width :])
    write_versus_best(view, work.badness, out, WIDTH - len(work.badness), width)


@kernel
def write_spaced(view: Record, weights: Record, work: Record, out: np.ndarray, width: int) -> None:
    """Write unclamped, with a candidate every `width` entries and the cards at the very end, to leave room for more."""
    _form_beliefs(view, weights, work)
    if view.my_turn:
        _write_candidates(view, work, out, width)
    else:
        for at in range(len(out)):
            out[at] = 0
    write_counters(view, out, SLOTS * width)
    summary = out[SLOTS * width + counters.SIZE :]
    write_summary(view, work.evidence.belief, work.basic.odds, summary)
    for guess in range(len(work.beliefs.table)):
        summary[_GUESSES_AT + guess] = work.beliefs.table[guess]


@kernel
def write_insight(view: Record, weights: Record, work: Record, out: np.ndarray) -> None:
    write_spaced(view, weights, work, out, WIDTH)
    clamp(out)


INSIGHT = Encoding(
    "insight",
    1,
    {
        "candidates": Block((SLOTS, WIDTH), FEATURES),
        "counters": counters.COUNTERS,
        "summary": Block((len(SUMMARY),), SUMMARY),
        "cards": lookahead.LOOKAHEAD.blocks["cards"],
    },
    Compiled(write_insight, workspace_for(SMALL), SMALL),
)
