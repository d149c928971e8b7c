"""`lookahead` shows, for each card that could be discarded, the hand it would leave and what it might give away.

There are always eleven candidates. When a draw is due they are the hand and the card on offer, which comes last: so the
first ten say what taking it could lead to, and the last describes the hand as it stands.
"""

import numpy as np
from numpy import float32 as f32

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds, rank_total, same_rank
from gin_env.compiler.features import clamp, put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import DECK, bit_of, card_at, count, lowest_place, sum_of, value_at
from gin_env.engine.knowledge import unseen_cards, usual_stock
from gin_env.engine.melds import best_melds, least_deadwood, meld_partners, meldable_cards, open_layoffs
from gin_env.engine.state import DISCARD, ME, NONE, OPPONENT, Record
from gin_env.observations import counters
from gin_env.observations.counters import write_counters
from gin_env.observations.discards import DISCARDS, SLOTS, look_ahead_by_discard
from gin_env.observations.layout import Block, Compiled, Encoding
from gin_env.observations.outlook import DRAW_ODDS, set_draw_odds, worth_of

_HAND_LEFT = (
    *("deadwood", "low_deadwood", "can_knock", "gin", "loose_cards", "deadwood_of_nine", "outs", "meld_chance"),
    *("expected_drop", "expected_loose_drop", "knock_chance", "gin_chance", "one_loose_chance", "two_loose_chance"),
    *("follow_ups", "outs_withheld", "outs_worth", "risk_kept", "my_layoffs", "opponent_layoffs"),
)
_VERSUS_BEST = ("extra_deadwood", "extra_expected_deadwood", "extra_expected_loose", "lost_gin_chance")
_CARD = (
    *("value", "rank", "from_pile", "shown_to_opponent", "melded", "feeds_set", "feeds_run", "feeds_known"),
    *("rank_mine", "rank_loose", "rank_unseen", "rank_held", "rank_shed", "rank_spurned", "next_loose", "near_known"),
)
_NEIGHBOURS = tuple(
    f"{neighbour}_{fact}"
    for neighbour in ("two_under", "under", "over", "two_over")
    for fact in ("mine", "unseen", "held", "unwanted")
)
_NEIGHBOUR_STEPS = (-2, -1, 1, 2)
FEATURES = _HAND_LEFT + _VERSUS_BEST + _CARD + _NEIGHBOURS
SUMMARY = (
    *("takes", "two_takes", "just_took", "turns_since_take", "known_cards", "known_deadwood", "known_outs"),
    *("last_discard", "second_last_discard", "third_last_discard", "mean_discard", "low_discards", "expected_holding"),
    *("my_shown_cards", "very_low_draws", "low_draws", "middle_draws", "last_turn", "second_last_turn", "early"),
)
WIDTH = len(FEATURES)
_VERSUS_AT = len(_HAND_LEFT)
_CARD_AT = _VERSUS_AT + len(_VERSUS_BEST)
_NEIGHBOURS_AT = _CARD_AT + len(_CARD)
_COUNTERS_AT = SLOTS * WIDTH
_SUMMARY_AT = _COUNTERS_AT + counters.SIZE
_CARDS_AT = _SUMMARY_AT + len(SUMMARY)
_LOW_CARDS = 0x001F_001F_001F_001F

WORKSPACE = np.dtype(
    [
        ("odds", DRAW_ODDS),
        ("ahead", DISCARDS),
        ("feeds", "f4", (64,)),  # by place: the chance that a candidate would meld for the opponent
        ("melds", "i8", (SLOTS, 2)),  # the sets and the runs that each discard leaves
        ("all_feeds", "f4"),
        ("all_layoffs", "f4"),
        ("badness", "f4", (len(_VERSUS_BEST), SLOTS)),
    ],
    align=True,
)


@kernel
def list_candidates(view: Record, places: np.ndarray) -> int:
    """Fill in the candidates' places in card order, but with a card from the pile last. Returns all eleven cards."""
    from_pile = view.just_taken if view.phase == DISCARD else view.top
    last = 0 if from_pile == NONE else bit_of(from_pile)
    cards = view.hand & ~last
    for slot in range(SLOTS):
        places[slot] = lowest_place(cards if cards else last)
        cards &= cards - 1
    return view.hand | last


@kernel
def _assess_melds(belief: Record, work: Record, sets: int, runs: int) -> tuple[f32, f32, f32]:
    """Work out what the candidates outside these melds would give the opponent, and what the melds would take in
    layoffs.
    """
    risk = work.all_feeds
    layoffs = work.all_layoffs
    melded = sets | runs
    while melded:
        place = lowest_place(melded) & 63
        melded &= melded - 1
        risk -= work.feeds[place]
        layoffs -= work.feeds[place] * f32(value_at(place))
    return risk, layoffs, f32(worth_of(belief.holds, open_layoffs(sets, runs)))


@kernel
def _write_hand_left(view: Record, work: Record, slot: int, melds: tuple[f32, ...], out: np.ndarray) -> None:
    ahead = work.ahead
    place = work.ahead.places[slot] & 63
    (risk, layoffs, exposure) = melds
    deadwood = ahead.deadwood[slot]
    feeds = work.feeds[place]
    values = (
        deadwood * f32(0.01),
        deadwood * f32(0.05),
        deadwood <= f32(view.limit),
        deadwood == f32(0),
        ahead.loose[slot] * f32(0.1),
        ahead.deadwood_of_nine[slot] * f32(0.025),
        ahead.outs[slot] * f32(1 / 16),
        ahead.meld_chance[slot] * f32(2),
        ahead.expected_drop[slot] * f32(1 / 16),
        ahead.expected_loose_drop[slot] * f32(0.75),
        ahead.knock_chance[slot],
        ahead.gin_chance[slot] * f32(3),
        ahead.one_loose_chance[slot] * f32(2),
        ahead.two_loose_chance[slot] * f32(2),
        ahead.follow_ups[slot] * f32(2),
        ahead.outs_held[slot] * f32(0.2),
        ahead.outs_worth[slot] * f32(0.25),
        (risk - feeds) * f32(1 / 3),
        (layoffs - feeds * f32(value_at(place))) * f32(0.05),
        exposure * f32(0.05),
    )
    put(out, 0, values)
    work.badness[0, slot] = deadwood * f32(0.05)
    work.badness[1, slot] = (deadwood - ahead.expected_drop[slot]) * f32(0.1)
    work.badness[2, slot] = (ahead.loose[slot] - ahead.expected_loose_drop[slot]) * f32(0.5)
    work.badness[3, slot] = ahead.gin_chance[slot] * f32(-4)


@kernel
def _write_card(view: Record, belief: Record, live: int, cards: int, loose: int, place: int, out: np.ndarray) -> None:
    bit = 1 << place
    rank = same_rank(place)
    known = view.known[OPPONENT]
    as_set, as_run = meld_odds(belief.holds, place)
    beside = (bit << 1 | bit >> 1) & DECK
    near = beside | (beside << 1 | beside >> 1) & DECK & ~bit
    values = (
        value_at(place) * 0.1,
        (place & 15) * (1 / 12),
        (view.pile & bit != 0) or card_at(place) == view.just_taken,
        view.known[ME] & bit != 0,
        loose & bit == 0,
        as_set,
        as_run,
        meld_partners(known) & bit != 0,
        count(cards & rank) * (1 / 3),
        count(loose & rank) * 0.5,
        count(live & rank) * (1 / 3),
        rank_total(belief.holds, place) * (1 / 3),
        rank_total(belief.discarded, place) * 0.5,
        rank_total(belief.refused, place) * 0.5,
        count(loose & near) * 0.5,
        count(known & (near | rank)) * 0.5,
    )
    put(out, _CARD_AT, values)
    for side in range(len(_NEIGHBOUR_STEPS)):
        neighbour = (place + _NEIGHBOUR_STEPS[side]) & 63
        unwanted = max(belief.discarded[neighbour], f32(0.5) * belief.refused[neighbour])
        neighbour_features = (cards >> neighbour & 1, live >> neighbour & 1, belief.holds[neighbour], unwanted)
        put(out, _NEIGHBOURS_AT + 4 * side, neighbour_features)


@kernel
def write_summary(view: Record, belief: Record, odds: Record, out: np.ndarray) -> None:
    known = view.known[OPPONENT]
    values = (
        belief.takes * 0.2,
        belief.takes >= 2,
        belief.takes > 0 and belief.turns_since_take <= 1,
        belief.turns_since_take * 0.1,
        count(known) * 0.2,
        least_deadwood(known) * 0.025,
        count(meld_partners(known) & odds.live) * 0.2,
        belief.last_discards[0] * 0.1,
        belief.last_discards[1] * 0.1,
        belief.last_discards[2] * 0.1,
        belief.discard_total / max(belief.discards, 1) * 0.1,
        count(view.discarded[OPPONENT] & _LOW_CARDS) * 0.2,
        worth_of(belief.holds, odds.live | known) * 0.01,
        count(view.known[ME]) * 0.2,
        odds.at_most[2] * 2,
        odds.at_most[4],
        odds.at_most[7],
        usual_stock(view) <= 3,
        usual_stock(view) <= 5,
        4 / (4 + view.turns),
    )
    put(out, 0, values)


@kernel
def write_versus_best(view: Record, badness: np.ndarray, out: np.ndarray, start: int, width: int) -> None:
    """Write, by each measure, how much worse each candidate is than the best that may be discarded."""
    for measure in range(len(badness)):
        best = badness[measure, 0 if view.just_taken != NONE else SLOTS - 1]
        for slot in range(SLOTS - 1):
            best = min(best, badness[measure, slot])
        for slot in range(SLOTS):
            out[np.uint64(slot * width + start + measure)] = badness[measure, slot] - best


@kernel
def write_candidates(
    view: Record, belief: Record, work: Record, cards: int, out: np.ndarray, width: int, cards_at: int
) -> None:
    """Write a candidate every `width` entries, unclamped.

    The caller fills in the workspace's odds, feeds and look ahead.
    """
    sets, runs = best_melds(cards)
    work.all_feeds = sum_of(work.feeds, cards)
    work.all_layoffs = worth_of(work.feeds, cards)
    meldable = meldable_cards(cards)
    usual = _assess_melds(belief, work, sets, runs)
    for slot in range(SLOTS):
        place = work.ahead.places[slot] & 63
        features = out[slot * width :]
        melds = usual
        sets_left = sets
        runs_left = runs
        if meldable >> place & 1:  # any other discard leaves the same melds
            sets_left, runs_left = best_melds(cards ^ 1 << place)
            melds = _assess_melds(belief, work, sets_left, runs_left)
        work.melds[slot, 0] = sets_left
        work.melds[slot, 1] = runs_left
        _write_hand_left(view, work, slot, melds, features)
        _write_card(view, belief, work.odds.live, cards, cards ^ sets ^ runs, place, features)
        out[cards_at + slot] = card_at(place) * (1 / 51)
    write_versus_best(view, work.badness, out, _VERSUS_AT, width)


@kernel
def write_lookahead(view: Record, weights: Record, workspace: Record, out: np.ndarray) -> None:
    belief = workspace.belief
    work = workspace.basic
    count_belief(view, belief)
    set_draw_odds(work.odds, unseen_cards(view), belief.holds)
    if view.my_turn:
        cards = list_candidates(view, work.ahead.places)
        for slot in range(SLOTS):
            place = work.ahead.places[slot] & 63
            as_set, as_run = meld_odds(belief.holds, place)
            work.feeds[place] = min(as_set + as_run, 1.0)
        look_ahead_by_discard(cards, work.odds.live, work.odds, view.limit, work.ahead)
        write_candidates(view, belief, work, cards, out, WIDTH, _CARDS_AT)
    else:
        for at in range(len(out)):
            out[at] = 0
    write_counters(view, out, _COUNTERS_AT)
    write_summary(view, belief, work.odds, out[_SUMMARY_AT:])
    clamp(out)


LOOKAHEAD = Encoding(
    "lookahead",
    1,
    {
        "candidates": Block((SLOTS, WIDTH), FEATURES),
        "counters": counters.COUNTERS,
        "summary": Block((len(SUMMARY),), SUMMARY),
        "cards": Block((SLOTS,), tuple(f"card_{slot}" for slot in range(SLOTS))),
    },
    Compiled(write_lookahead, np.dtype([("basic", WORKSPACE), ("belief", BELIEF)], align=True)),
)
