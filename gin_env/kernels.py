"""The engine, for the modules of `gin_agents` that hold kernels of their own. Internal, like the engine itself."""

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds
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
from gin_env.engine.jit import kernel
from gin_env.engine.melds import best_melds, least_deadwood, meld_partners
from gin_env.engine.outlook import DRAW_ODDS, Outlook, look_ahead, set_draw_odds
from gin_env.engine.state import DISCARD, FORCED_DRAW, KNOCK, ME, NONE, OFFER, OPPONENT, PASS, STOCK, TAKE, WALL, Record
from gin_env.engine.view import discardable, knock_discards, unseen_cards
