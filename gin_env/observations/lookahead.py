"""`lookahead`: for each card that could be discarded, the hand it would leave and what it might give away.

There are always eleven candidates. When a draw is due they are the hand and the card on offer, which comes last: so the
first ten say what taking it could lead to, and the last describes the hand as it stands.
"""

import numpy as np

from gin_env.engine.bits import DECK, bit_of, card_at, count, lowest_place, value_at, widen
from gin_env.engine.jit import kernel
from gin_env.engine.melds import best_melds, least_deadwood, meld_partners, open_layoffs
from gin_env.engine.outlook import DRAW_ODDS, look_ahead, set_draw_odds, worth_of
from gin_env.engine.reading import READING, meld_odds, rank_total, read_opponent, same_rank
from gin_env.engine.state import DISCARD, ME, NONE, OPPONENT, Record
from gin_env.engine.view import unseen_cards
from gin_env.observations import counters
from gin_env.observations.counters import unit, write_counters
from gin_env.observations.layout import Block, Encoding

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
FEATURES = _HAND_LEFT + _VERSUS_BEST + _CARD + _NEIGHBOURS
SUMMARY = (
    *("takes", "two_takes", "just_took", "turns_since_take", "known_cards", "known_deadwood", "known_outs"),
    *("last_discard", "second_last_discard", "third_last_discard", "mean_discard", "low_discards", "expected_holding"),
    *("my_shown_cards", "very_low_draws", "low_draws", "middle_draws", "last_turn", "second_last_turn", "early"),
)
SLOTS, WIDTH = 11, len(FEATURES)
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
        ("places", "i8", (SLOTS,)),
        ("feeds", "f4", (SLOTS,)),
        *((name, "i8") for name in ("sets", "runs")),  # the melds that the next three were last worked out for
        *((name, "f8") for name in ("risk", "layoffs", "exposure")),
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
def _assess_melds(reading: Record, work: Record, sets: int, runs: int) -> None:
    """What the candidates outside these melds would give the opponent, and what the melds would take in layoffs."""
    work.sets, work.runs, work.risk, work.layoffs = sets, runs, 0, 0
    for slot in range(SLOTS):
        feeds = work.feeds[slot] * (~(sets | runs) >> (work.places[slot] & 63) & 1)
        work.risk += feeds
        work.layoffs += feeds * value_at(work.places[slot])
    work.exposure = worth_of(reading.holds, open_layoffs(sets, runs))


@kernel
def _write_hand_left(view: Record, reading: Record, work: Record, cards: int, slot: int, out: np.ndarray) -> None:
    ahead = look_ahead(cards, work.odds, view.limit)
    sets, runs = best_melds(cards) if ahead.loose < 10 else (0, 0)
    if sets != work.sets or runs != work.runs:  # most discards leave the same melds
        _assess_melds(reading, work, sets, runs)
    feeds = work.feeds[slot]
    risk, layoffs, exposure = work.risk - feeds, work.layoffs - feeds * value_at(work.places[slot]), work.exposure
    values = (
        unit(ahead.deadwood * 0.01),
        unit(ahead.deadwood * 0.05),
        unit(ahead.deadwood <= view.limit),
        unit(ahead.deadwood == 0),
        unit(ahead.loose * 0.1),
        unit(ahead.deadwood_of_nine * 0.025),
        unit(ahead.outs * (1 / 16)),
        unit(ahead.meld_chance * 2),
        unit(ahead.expected_drop * (1 / 16)),
        unit(ahead.expected_loose_drop * 0.75),
        unit(ahead.knock_chance),
        unit(ahead.gin_chance * 3),
        unit(ahead.one_loose_chance * 2),
        unit(ahead.two_loose_chance * 2),
        unit(ahead.follow_ups * 2),
        unit(ahead.outs_held * 0.2),
        unit(ahead.outs_worth * 0.25),
        unit(risk * (1 / 3)),
        unit(layoffs * 0.05),
        unit(exposure * 0.05),
    )
    for at in range(len(values)):
        out[at] = values[at]
    work.badness[0, slot] = ahead.deadwood * 0.05
    work.badness[1, slot] = (ahead.deadwood - ahead.expected_drop) * 0.1
    work.badness[2, slot] = (ahead.loose - ahead.expected_loose_drop) * 0.5
    work.badness[3, slot] = -ahead.gin_chance * 4


@kernel
def _write_card(view: Record, reading: Record, live: int, cards: int, loose: int, place: int, out: np.ndarray) -> None:
    bit, rank, known = 1 << place, same_rank(place), view.known[OPPONENT]
    as_set, as_run = meld_odds(reading.holds, place)
    beside = (bit << 1 | bit >> 1) & DECK
    near = beside | (beside << 1 | beside >> 1) & DECK & ~bit
    values = (
        unit(value_at(place) * 0.1),
        unit((place & 15) * (1 / 12)),
        unit((view.pile & bit != 0) or card_at(place) == view.just_taken),
        unit(view.known[ME] & bit != 0),
        unit(loose & bit == 0),
        unit(as_set),
        unit(as_run),
        unit(meld_partners(known) & bit != 0),
        unit(count(cards & rank) * (1 / 3)),
        unit(count(loose & rank) * 0.5),
        unit(count(live & rank) * (1 / 3)),
        unit(rank_total(reading.holds, place) * (1 / 3)),
        unit(rank_total(reading.shed, place) * 0.5),
        unit(rank_total(reading.spurned, place) * 0.5),
        unit(count(loose & near) * 0.5),
        unit(count(known & (near | rank)) * 0.5),
    )
    for at in range(len(values)):
        out[_CARD_AT + at] = values[at]
    at = _NEIGHBOURS_AT
    for step in (-2, -1, 1, 2):
        neighbour = (place + step) & 63
        out[at] = cards >> neighbour & 1
        out[at + 1] = live >> neighbour & 1
        out[at + 2] = unit(reading.holds[neighbour])
        out[at + 3] = max(reading.shed[neighbour], np.float32(0.5) * reading.spurned[neighbour])
        at += 4


@kernel
def write_summary(view: Record, reading: Record, odds: Record, out: np.ndarray) -> None:
    known = view.known[OPPONENT]
    values = (
        unit(reading.takes * 0.2),
        unit(reading.takes >= 2),
        unit(reading.takes > 0 and reading.turns_since_take <= 1),
        unit(reading.turns_since_take * 0.1),
        unit(count(known) * 0.2),
        unit(least_deadwood(known) * 0.025),
        unit(count(meld_partners(known) & odds.live) * 0.2),
        unit(reading.last_discards[0] * 0.1),
        unit(reading.last_discards[1] * 0.1),
        unit(reading.last_discards[2] * 0.1),
        unit(reading.discard_total / max(reading.discards, 1) * 0.1),
        unit(count(view.discarded[OPPONENT] & _LOW_CARDS) * 0.2),
        unit(worth_of(reading.holds, odds.live | known) * 0.01),
        unit(count(view.known[ME]) * 0.2),
        unit(odds.at_most[2] * 2),
        unit(odds.at_most[4]),
        unit(odds.at_most[7]),
        unit(view.stock_left <= 3),
        unit(view.stock_left <= 5),
        unit(4 / (4 + view.turns)),
    )
    for at in range(len(values)):
        out[at] = values[at]


@kernel
def write_candidates(
    view: Record, reading: Record, work: Record, cards: int, out: np.ndarray, width: int, cards_at: int
) -> None:
    """A candidate every `width` entries. The caller fills in the workspace's odds, places and feeds."""
    sets, runs = best_melds(cards)
    work.sets = NONE
    for slot in range(SLOTS):
        place, features = work.places[slot] & 63, out[slot * width :]
        _write_hand_left(view, reading, work, cards ^ 1 << place, slot, features)
        _write_card(view, reading, work.odds.live, cards, cards ^ sets ^ runs, place, features)
        out[cards_at + slot] = card_at(place) * (1 / 51)
    allowed = SLOTS if view.just_taken == NONE else SLOTS - 1
    for measure in range(len(work.badness)):
        best = work.badness[measure, 0]
        for slot in range(1, allowed):
            best = min(best, work.badness[measure, slot])
        for slot in range(SLOTS):
            out[slot * width + _VERSUS_AT + measure] = unit(work.badness[measure, slot] - best)


@kernel
def _write_all(views: np.ndarray, observations: np.ndarray, readings: np.ndarray, workspace: np.ndarray) -> None:
    reading, work = readings[0], workspace[0]
    for row in range(len(views)):
        view, out = views[row], observations[row]
        read_opponent(view, reading)
        set_draw_odds(work.odds, unseen_cards(view), reading.holds)
        if view.my_turn:
            cards = list_candidates(view, work.places)
            for slot in range(SLOTS):
                as_set, as_run = meld_odds(reading.holds, work.places[slot])
                work.feeds[slot] = min(as_set + as_run, 1.0)
            write_candidates(view, reading, work, cards, out, widen(WIDTH), widen(_CARDS_AT))
        else:
            for at in range(len(out)):
                out[at] = 0
        write_counters(view, out, _COUNTERS_AT)
        write_summary(view, reading, work.odds, out[_SUMMARY_AT:])


def _write(views: np.ndarray, observations: np.ndarray) -> None:
    _write_all(views, observations, np.empty(1, READING), np.empty(1, WORKSPACE))


LOOKAHEAD = Encoding(
    "lookahead",
    1,
    {
        "candidates": Block((SLOTS, WIDTH), FEATURES),
        "counters": counters.COUNTERS,
        "summary": Block((len(SUMMARY),), SUMMARY),
        "cards": Block((SLOTS,), tuple(f"card_{slot}" for slot in range(SLOTS))),
    },
    _write,
)
