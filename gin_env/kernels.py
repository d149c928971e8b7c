"""This is the engine as the modules of `gin_agents` with kernels of their own see it.

Internal, like the engine itself.
"""

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds
from gin_env.beliefs.merits import (
    WEIGHTS as WORLD_WEIGHTS,
    WORKSPACE as WORLD_WORKSPACE,
    load_world_weights,
    study_view,
)
from gin_env.beliefs.network import LARGE, WANTS
from gin_env.beliefs.worlds import sample_hand
from gin_env.compiler.cache import source_digest
from gin_env.compiler.jit import kernel, subroutine
from gin_env.compiler.matmul import BLOCK, multiply_block
from gin_env.compiler.threads import in_threads
from gin_env.engine import bits, legality, melds, problems, state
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
from gin_env.engine.checks import replay_moves, rule_out_of_range
from gin_env.engine.dealing import deal_hidden, open_view, shows_upcard, table_from_view
from gin_env.engine.house_rules import NUMBERED_RULES, ORIGINAL_FIELDS, RULE_FIELDS, WALL, RuleField
from gin_env.engine.knowledge import position_key, unseen_cards, usual_stock
from gin_env.engine.legality import is_legal, knock_discards, move_problem, useful_discards, write_mask
from gin_env.engine.melds import (
    best_melds,
    least_cost_after_discard,
    least_deadwood,
    meld_partners,
    run_cards,
)
from gin_env.engine.moves import next_card
from gin_env.engine.scoring import best_defence, lay_down, score_showdown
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
from gin_env.observations.built_in import BUILT_IN as BUILT_IN_ENCODINGS
from gin_env.observations.discards import SLOTS
from gin_env.observations.outlook import DRAW_ODDS, Outlook, look_ahead, set_draw_odds
from gin_env.oracle import network as oracle
from gin_env.snapshots.history import snapshot_problem
from gin_env.snapshots.memory import SEAT, take_snapshot
from gin_env.stepping.baselines import baseline_actions
from gin_env.stepping.loop import NEW_MATCH, NEXT_HAND, PLAY, run_table
from gin_env.stepping.sure_wins import write_bot_mask
