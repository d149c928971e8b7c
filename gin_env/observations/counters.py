"""Every encoding for a policy has this block: the phase, the stakes and the match score."""

import numpy as np

from gin_env.compiler.features import clamp, put
from gin_env.compiler.jit import kernel
from gin_env.engine.house_rules import LOSER_DEALS, WINNER_DEALS
from gin_env.engine.knowledge import nearness_to_winning, usual_stock
from gin_env.engine.state import (
    DISCARD,
    DRAW,
    FORCED_DRAW,
    MAX_TURNS,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    STOCK_SIZE,
    Record,
)
from gin_env.observations.layout import Block

NAMES = (
    *("offer", "forced_draw", "draw", "discard", "dealer", "stock_left", "turns", "knock_limit", "gin_only"),
    *("doubled", "gin_bonus", "undercut_bonus", "big_gin_bonus", "winner_deals", "loser_deals"),
    *("score", "opponent_score", "points_needed", "opponent_points_needed", "lead"),
)
COUNTERS = Block((len(NAMES),), NAMES)
SIZE = len(NAMES)


@kernel
def write_counters(view: Record, out: np.ndarray, start: int) -> None:
    rules = view.rules
    phase = view.phase if view.my_turn else NONE
    values = (
        phase == OFFER,
        phase == FORCED_DRAW,
        phase == DRAW,
        phase == DISCARD,
        view.dealer,
        usual_stock(view) * (1 / STOCK_SIZE),
        view.turns * (1 / MAX_TURNS),
        view.limit * 0.1,
        view.limit == 0,
        view.multiplier - 1.0,
        rules.gin_bonus * 0.01,
        rules.undercut_bonus * 0.01,
        (rules.gin_bonus if rules.big_gin_bonus == NONE else rules.big_gin_bonus) * 0.01,
        rules.next_dealer == WINNER_DEALS,
        rules.next_dealer == LOSER_DEALS,
        view.score[ME] / rules.winning_score,
        view.score[OPPONENT] / rules.winning_score,
        nearness_to_winning(view, ME),
        nearness_to_winning(view, OPPONENT),
        0.5 + (view.score[ME] - view.score[OPPONENT]) * (1 / 300),
    )
    put(out, start, values)
    clamp(out[start : start + SIZE])
