"""The engine, for the modules of `gin_agents` that hold kernels of their own. Internal, like the engine itself."""

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds
from gin_env.beliefs.network import LARGE, WANTS
from gin_env.beliefs.worlds import (
    WEIGHTS_SHAPE as WORLD_WEIGHTS_SHAPE,
    WORKSPACE as WORLD_WORKSPACE,
    load_world_weights,
    sample_hand,
    study_view,
)
from gin_env.engine import problems
from gin_env.engine.baselines import baseline_actions
from gin_env.engine.bits import (
    COLUMN,
    DECK,
    as_int,
    below,
    bit_of,
    card_at,
    count,
    lowest_place,
    mix,
    nth_card,
    place_of,
    value_at,
)
from gin_env.engine.cache import source_digest
from gin_env.engine.checks import move_problem, replay_moves, rule_out_of_range
from gin_env.engine.discards import SLOTS
from gin_env.engine.hidden import deal_hidden, seat_view
from gin_env.engine.jit import kernel, subroutine
from gin_env.engine.keys import position_key
from gin_env.engine.lanes import BLOCK, multiply_block
from gin_env.engine.melds import (
    best_melds,
    least_cost_after_discard,
    least_deadwood,
    meld_partners,
    run_cards,
)
from gin_env.engine.outlook import DRAW_ODDS, Outlook, look_ahead, set_draw_odds
from gin_env.engine.rules import NUMBERED_RULES, ORIGINAL_FIELDS, RULE_FIELDS, WALL, RuleField
from gin_env.engine.scoring import lay_down, score_showdown
from gin_env.engine.seat import SEAT, take_snapshot
from gin_env.engine.state import (
    ACTIONS,
    DISCARD,
    FORCED_DRAW,
    KNOCK,
    MAX_MOVES,
    ME,
    NONE,
    OFFER,
    OPPONENT,
    PASS,
    STOCK,
    TABLE,
    TAKE,
    UNDERCUT,
    VIEW,
    Record,
    aligned_record,
)
from gin_env.engine.stepping import NEW_MATCH, NEXT_HAND, PLAY, run_table
from gin_env.engine.sure_wins import write_bot_mask
from gin_env.engine.threads import in_threads
from gin_env.engine.view import (
    is_legal,
    knock_discards,
    open_view,
    shows_upcard,
    unseen_cards,
    useful_discards,
    usual_stock,
    write_mask,
)
from gin_env.observations.built_in import BUILT_IN as BUILT_IN_ENCODINGS
