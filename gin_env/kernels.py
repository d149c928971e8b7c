"""The engine, for the modules of `gin_agents` that hold kernels of their own. Internal, like the engine itself."""

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds
from gin_env.beliefs.network import LARGE, SMALL
from gin_env.beliefs.worlds import WEIGHTS_SHAPE as WORLD_WEIGHTS_SHAPE
from gin_env.beliefs.worlds import WORKSPACE as WORLD_WORKSPACE
from gin_env.beliefs.worlds import sample_hand, study_view
from gin_env.engine.baselines import GREEDY, baseline_action, baseline_actions
from gin_env.engine.bits import (
    COLUMN,
    DECK,
    below,
    bit_of,
    card_at,
    count,
    lowest_place,
    mix,
    place_of,
    value_at,
    widen,
)
from gin_env.engine.checks import OUT_OF_RANGE, PROBLEMS, move_problem, replay_moves
from gin_env.engine.discards import SLOTS
from gin_env.engine.hidden import deal_hidden, seat_view
from gin_env.engine.jit import kernel, source_digest
from gin_env.engine.keys import position_key
from gin_env.engine.lanes import multiplier
from gin_env.engine.melds import best_melds, least_deadwood, meld_partners, run_cards
from gin_env.engine.outlook import DRAW_ODDS, Outlook, look_ahead, set_draw_odds
from gin_env.engine.scoring import lay_down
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
    RULES,
    STOCK,
    TABLE,
    TAKE,
    VIEW,
    WALL,
    Record,
)
from gin_env.engine.stepping import NEW_MATCH, NEXT_HAND, PLAY, run_table
from gin_env.engine.sure_wins import keep_sure_wins
from gin_env.engine.view import discardable, knock_discards, open_view, unseen_cards, write_mask
from gin_env.observations.foresight import WORKSPACE as FORESIGHT_WORKSPACE
from gin_env.observations.foresight import write_foresight
from gin_env.observations.insight import WORKSPACE as INSIGHT_WORKSPACE
from gin_env.observations.insight import write_insight
from gin_env.observations.lookahead import WORKSPACE as LOOKAHEAD_WORKSPACE
from gin_env.observations.lookahead import write_lookahead
from gin_env.observations.planes import write_planes
