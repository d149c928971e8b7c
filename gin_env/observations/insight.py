"""`insight`: `lookahead` with the reader's guesses about the opponent, and a second draw ahead when gin is near."""

import numpy as np

from gin_env.engine.bits import DECK, lowest_place, value_at, widen
from gin_env.engine.jit import kernel
from gin_env.engine.melds import best_melds, least_cost, least_cost_after_discard, meld_partners, open_layoffs
from gin_env.engine.outlook import set_draw_odds, worth_of
from gin_env.engine.reading import same_rank
from gin_env.engine.state import NONE, OPPONENT, Record
from gin_env.engine.view import unseen_cards
from gin_env.observations import counters, lookahead, reader
from gin_env.observations.clues import CLUES, gather_clues
from gin_env.observations.counters import unit, write_counters
from gin_env.observations.layout import Block, Encoding
from gin_env.observations.lookahead import SLOTS, write_candidates, write_summary
from gin_env.observations.reader import BELIEFS, DISCARDS_NEXT, FINISHES, HOLDS, HOLDS_LOOSE, LAYS_OFF, WANTS

_FEATURES = (
    *("wanted", "finishes", "lays_off", "baits", "pile_meld_chance", "pile_gin_chance"),
    *("supplied_drop", "supplied_loose_drop", "supplied_knock", "supplied_gin", "second_draw_gin"),
    *("finishers_kept", "likely_layoffs", "opponent_loose_layoffs", "lost_supplied_loose", "lost_supplied_gin"),
)
_OWN_AT, WIDTH = lookahead.WIDTH, lookahead.WIDTH + len(_FEATURES)
_SUMMARY = lookahead.SUMMARY + reader.TABLE_GUESSES
_COUNTERS_AT = SLOTS * WIDTH
_SUMMARY_AT = _COUNTERS_AT + counters.SIZE
_GUESSES_AT = _SUMMARY_AT + len(lookahead.SUMMARY)
_CARDS_AT = _SUMMARY_AT + len(_SUMMARY)
_LOOSE_TURNOVER = 0.15  # the share of its unmelded cards that the opponent lets go in a turn

_WORKSPACE = np.dtype(
    [
        ("ahead", lookahead.WORKSPACE),
        ("clues", CLUES),
        ("beliefs", BELIEFS),
        ("supply", "f4", (64,)),  # the chance that the card arrives in a turn, from the stock or by the pile
        ("obtainable", "i8"),
        ("merit", "f4", (2, SLOTS)),
    ],
    align=True,
)


@kernel
def _read(view: Record, weights: Record, work: Record) -> None:
    gather_clues(view, work.clues)
    reader.form_beliefs(work.clues, weights, work.beliefs)
    guesses, reading, unseen, known = work.beliefs.cards, work.clues.reading, unseen_cards(view), view.known[OPPONENT]
    work.obtainable = unseen | known
    for place in range(64):
        possible = np.float32(work.obtainable >> place & 1)
        reading.holds[place] = max(guesses[HOLDS, place] * possible, np.float32(known >> place & 1))
        guesses[HOLDS_LOOSE, place] *= possible
        guesses[DISCARDS_NEXT, place] *= possible
    set_draw_odds(work.ahead.odds, unseen, reading.holds)
    for place in range(64):
        # Either player may draw it, and the opponent will pass on a card that it cannot use.
        drawn = work.ahead.odds.chance[place] * (np.float32(1.6) - np.float32(0.6) * guesses[WANTS, place])
        work.supply[place] = drawn + np.float32(_LOOSE_TURNOVER / 2) * guesses[HOLDS_LOOSE, place]


@kernel
def _sum_of(per_card: np.ndarray, cards: int) -> float:
    total = 0.0
    while cards:
        total += per_card[lowest_place(cards) & 63]
        cards &= cards - 1
    return total


@kernel
def _best_gin_supply(eleven: int, work: Record) -> float:
    """After the best discard of an unmelded card, the supply of cards that would give gin."""
    sets, runs = best_melds(eleven)
    best, loose = 0.0, eleven ^ sets ^ runs
    while loose:
        ten = eleven ^ (loose & -loose)
        loose &= loose - 1
        supply, rest = 0.0, meld_partners(ten) & work.obtainable & ~eleven
        while rest:
            supply += work.supply[lowest_place(rest) & 63] * (least_cost_after_discard(ten | (rest & -rest)) == 0)
            rest &= rest - 1
        best = max(best, supply)
    return best


@kernel
def _write_prospects(view: Record, work: Record, cards: int, slot: int, fewest_loose: int, out: np.ndarray) -> None:
    guesses, discard = work.beliefs.cards, work.ahead.places[slot] & 63
    beside = ((1 << discard) << 1 | (1 << discard) >> 1) & DECK
    baited, cost, of_nine = beside | same_rank(discard), least_cost(cards), least_cost_after_discard(cards) >> 4
    baits = pile_melds = pile_gin = drop = loose_drop = knock = gin = second_gin = 0.0
    # A discard that wrecks a meld is not worth the time that its outs would take.
    rest = meld_partners(cards) & work.obtainable if cost & 15 < fewest_loose + 3 else 0
    while rest:
        place = lowest_place(rest) & 63
        rest &= rest - 1
        after, unmelded = least_cost_after_discard(cards | 1 << place), min(cost >> 4, of_nine + value_at(place))
        if after >> 4 < unmelded:
            supply, thrown = work.supply[place], guesses[DISCARDS_NEXT, place]
            baits += supply * (baited >> place & 1)
            pile_melds += thrown
            pile_gin += thrown * (after == 0)
            drop += supply * (unmelded - (after >> 4))
            loose_drop += supply * ((cost & 15) - (after & 15))
            knock += supply * (after >> 4 <= view.limit)
            gin += supply * (after == 0)
            if 0 < after & 15 <= 3:
                second_gin += supply * _best_gin_supply(cards | 1 << place, work)
    sets, runs = best_melds(cards)
    values = (
        unit(guesses[WANTS, discard]),
        unit(guesses[FINISHES, discard] * 3),
        unit(guesses[LAYS_OFF, discard]),
        unit(baits * 5),
        unit(pile_melds * 2.5),
        unit(pile_gin * 5),
        unit(drop * (1 / 16)),
        unit(loose_drop * 0.5),
        unit(knock * 1.5),
        unit(gin * 2),
        unit(second_gin * 8),
        unit(_sum_of(guesses[FINISHES], cards ^ sets ^ runs) * 2),
        unit(worth_of(guesses[LAYS_OFF], cards ^ sets ^ runs) * 0.1),
        unit(worth_of(guesses[HOLDS_LOOSE], open_layoffs(sets, runs)) * 0.1),
    )
    for at in range(len(values)):
        out[_OWN_AT + at] = values[at]
    work.merit[0, slot] = (loose_drop - (cost & 15)) * 1.5
    work.merit[1, slot] = (gin + 3 * second_gin) * 3


@kernel
def _write_candidates(view: Record, work: Record, out: np.ndarray) -> None:
    ahead = work.ahead
    cards = lookahead.list_candidates(view, ahead.places)
    for slot in range(SLOTS):
        ahead.feeds[slot] = work.beliefs.cards[WANTS, ahead.places[slot]]
    write_candidates(view, work.clues.reading, ahead, cards, out, widen(WIDTH), widen(_CARDS_AT))
    fewest_loose = least_cost_after_discard(cards) & 15
    for slot in range(SLOTS):
        _write_prospects(view, work, cards ^ 1 << ahead.places[slot], slot, fewest_loose, out[slot * WIDTH :])
    for measure in range(2):
        best = work.merit[measure, 0]
        for slot in range(1, SLOTS if view.just_taken == NONE else SLOTS - 1):
            best = max(best, work.merit[measure, slot])
        for slot in range(SLOTS):
            out[(slot + 1) * WIDTH - 2 + measure] = unit(best - work.merit[measure, slot])


@kernel
def _write_all(views: np.ndarray, observations: np.ndarray, weights: np.ndarray, workspace: np.ndarray) -> None:
    work = workspace[0]
    for row in range(len(views)):
        view, out = views[row], observations[row]
        _read(view, weights[0], work)
        if view.my_turn:
            _write_candidates(view, work, out)
        else:
            for at in range(len(out)):
                out[at] = 0
        write_counters(view, out, _COUNTERS_AT)
        write_summary(view, work.clues.reading, work.ahead.odds, out[_SUMMARY_AT:])
        for guess in range(len(work.beliefs.table)):
            out[_GUESSES_AT + guess] = work.beliefs.table[guess]


def _write(views: np.ndarray, observations: np.ndarray) -> None:
    _write_all(views, observations, reader.load_weights(), np.zeros(1, _WORKSPACE))


INSIGHT = Encoding(
    "insight",
    1,
    {
        "candidates": Block((SLOTS, WIDTH), lookahead.FEATURES + _FEATURES),
        "counters": counters.COUNTERS,
        "summary": Block((len(_SUMMARY),), _SUMMARY),
        "cards": lookahead.LOOKAHEAD.blocks["cards"],
    },
    _write,
)
