"""A critic is shown these hidden features.

Unlike the other encodings it reads whole tables, so it must never feed a policy.
"""

import numpy as np

from gin_env.compiler.features import clamp, put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import bit_of
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.legality import discardable
from gin_env.engine.melds import least_cost, least_cost_after_discard, meld_partners, total_value
from gin_env.engine.moves import next_card
from gin_env.engine.scoring import lay_down
from gin_env.engine.state import DISCARD, Record
from gin_env.observations.discards import SLOTS
from gin_env.observations.layout import Block, Encoding
from gin_env.observations.lookahead import list_candidates
from gin_env.observations.outlook import DRAW_ODDS, look_ahead, set_draw_odds

_NAMES = (
    *("opponent_deadwood", "opponent_low_deadwood", "opponent_loose_cards", "opponent_can_knock"),
    *("opponent_meld_chance", "opponent_knock_chance", "opponent_gin_chance", "opponent_deadwood_after_layoffs"),
    *("undercut_if_knocking", "meld_chance", "knock_chance", "gin_chance", "next_card_gain"),
)
_FEEDS_AT = len(_NAMES)
_WORKSPACE = np.dtype([("odds", DRAW_ODDS), ("nothing", "f4", (64,)), ("places", "i8", (SLOTS,))], align=True)


@kernel
def _best_ten(view: Record) -> int:
    if view.phase != DISCARD:
        return view.hand
    cards = discardable(view)
    best = 0
    least = 1 << 30
    while cards:
        bit = cards & -cards
        cards ^= bit
        if least_cost(view.hand ^ bit) < least:
            best = view.hand ^ bit
            least = least_cost(view.hand ^ bit)
    return best


@kernel
def _write_all(tables: np.ndarray, observations: np.ndarray, workspace: np.ndarray) -> None:
    work = workspace[0]
    for row in range(len(tables)):
        table = tables[row]
        out = observations[row]
        view = table.views[table.to_move]
        theirs = table.views[1 - table.to_move].hand
        if not view.my_turn:
            for at in range(len(out)):
                out[at] = 0
            continue
        mine = _best_ten(view)
        set_draw_odds(work.odds, unseen_cards(view) & ~theirs, work.nothing)
        opponent = look_ahead(theirs, work.odds, view.limit)
        learner = look_ahead(mine, work.odds, view.limit)
        defence = total_value(lay_down(mine, theirs)[3])
        top_of_stock = bit_of(next_card(table))
        drawer, deadwood = (theirs, opponent.deadwood) if view.phase == DISCARD else (mine, learner.deadwood)
        values = (
            opponent.deadwood / 80,
            opponent.deadwood / 20,
            opponent.loose / 10,
            opponent.deadwood <= view.limit,
            opponent.meld_chance * 2,
            opponent.knock_chance,
            opponent.gin_chance * 3,
            defence / 40,
            defence <= min(learner.deadwood, 10),
            learner.meld_chance * 2,
            learner.knock_chance,
            learner.gin_chance * 3,
            (deadwood - (least_cost_after_discard(drawer | top_of_stock) >> 4)) / 25,
        )
        put(out, 0, values)
        clamp(out[:_FEEDS_AT])
        list_candidates(view, work.places)
        wanted = meld_partners(theirs)
        for slot in range(SLOTS):
            bit = 1 << work.places[slot]
            helps = wanted & bit != 0 and least_cost_after_discard(theirs | bit) >> 4 < opponent.deadwood
            out[_FEEDS_AT + slot] = helps


def _write(tables: np.ndarray, observations: np.ndarray) -> None:
    _write_all(tables, observations, np.zeros(1, _WORKSPACE))


CRITIC = Encoding(
    "critic",
    1,
    {
        "hidden": Block((len(_NAMES),), _NAMES),
        "feeds": Block((SLOTS,), tuple(f"feeds_{slot}" for slot in range(SLOTS))),
    },
    _write,
)
