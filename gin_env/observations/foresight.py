"""`foresight` is `insight` on the large belief network, with what each ending would mean for the match."""

import numpy as np

from gin_env.beliefs.counting import same_rank
from gin_env.beliefs.evidence import gather_order
from gin_env.beliefs.network import DISCARDS_SOON, LARGE, LETS_KNOCK, NEW_MELD, TABLE_GUESSES
from gin_env.compiler.features import clamp, put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import COLUMN, count, lowest_place, sum_of, value_at
from gin_env.engine.melds import ranks_of
from gin_env.engine.state import ME, Record
from gin_env.observations import insight, lookahead
from gin_env.observations.discards import SLOTS
from gin_env.observations.layout import Block, Compiled, Encoding
from gin_env.observations.stakes import rough_equity, stake

_FEATURES = (
    *insight.FEATURES,
    *("new_meld", "lets_knock", "new_melds_kept", "soon_loose_drop", "soon_gin", "rank_baits", "in_sets"),
    *("losing_to_knock", "losing_to_gin"),
)
_STAKES = ("winning_5", "winning_15", "winning_small_gin", "winning_large_gin", "losing_to_undercut")
_SUMMARY = lookahead.SUMMARY + TABLE_GUESSES + _STAKES
WIDTH = len(_FEATURES)
_OWN_AT = insight.WIDTH
_STAKES_FROM_END = len(_STAKES) + SLOTS


@kernel
def _write_candidate(view: Record, work: Record, cards: int, slot: int, out: np.ndarray) -> None:
    guesses = work.beliefs.cards
    ahead = work.basic.ahead
    discard = ahead.places[slot] & 63
    deadwood = int(ahead.deadwood[slot])
    loose = int(ahead.loose[slot])
    ranks_thrown = ranks_of(view.discarded[ME]) * COLUMN | same_rank(discard)  # these look safe to the opponent
    rest = ahead.partners[slot] & work.obtainable
    loose_drop = 0.0
    gin = 0.0
    baits = 0.0
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        after = ahead.cost_after[place, slot]
        gain = (loose - (after & 15)) * (after >> 4 < min(deadwood, ahead.deadwood_of_nine[slot] + value_at(place)))
        loose_drop += guesses[DISCARDS_SOON, place] * gain
        gin += guesses[DISCARDS_SOON, place] * (after == 0)
        baits += work.supply[place] * gain * (ranks_thrown >> place & 1)
    sets = work.basic.melds[slot, 0]
    runs = work.basic.melds[slot, 1]
    values = (
        guesses[NEW_MELD, discard] * 1.5,
        guesses[LETS_KNOCK, discard],
        sum_of(guesses[NEW_MELD], cards ^ 1 << discard ^ sets ^ runs) * 0.4,
        loose_drop * 0.3,
        gin * 1.5,
        baits * 1.5,
        count(sets) * 0.1,
    )
    put(out, _OWN_AT, values)


@kernel
def write_foresight(view: Record, weights: Record, work: Record, out: np.ndarray) -> None:
    gather_order(view, work.evidence)
    insight.write_spaced(view, weights, work, out, WIDTH)
    now, price = rough_equity(view)
    gin = 1.0 * view.rules.gin_bonus
    undercut = 1.0 * view.rules.undercut_bonus
    if view.my_turn:
        cards = view.hand | 1 << work.basic.ahead.places[SLOTS - 1]
        for slot in range(SLOTS):
            _write_candidate(view, work, cards, slot, out[slot * WIDTH :])
            deadwood = np.float64(work.basic.ahead.deadwood[slot])
            losses = (stake(view, now, price, -max(deadwood - 6, 1.0)), stake(view, now, price, -deadwood - gin))
            put(out, (slot + 1) * WIDTH - len(losses), losses)
    results = (5.0, 15.0, gin + 5, gin + 20, -undercut - 3)
    for at in range(len(results)):
        out[len(out) - _STAKES_FROM_END + at] = stake(view, now, price, results[at])
    clamp(out)


FORESIGHT = Encoding(
    "foresight",
    1,
    {
        **insight.INSIGHT.blocks,
        "candidates": Block((SLOTS, WIDTH), _FEATURES),
        "summary": Block((len(_SUMMARY),), _SUMMARY),
    },
    Compiled(write_foresight, insight.workspace_for(LARGE), LARGE),
)
