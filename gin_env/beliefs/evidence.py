"""A belief network is told what is public about each card, and about the hand as a whole."""

import numpy as np

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds, same_rank
from gin_env.compiler.features import put
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import DECK, count, place_of, value_at
from gin_env.engine.knowledge import nearness_to_winning, unseen_cards, usual_stock
from gin_env.engine.melds import meld_partners
from gin_env.engine.state import DISCARD, KNOCK, MAX_TURNS, ME, NONE, OPPONENT, PASS, STOCK, TAKE, Record

CARD_EVIDENCE = 28
TABLE_EVIDENCE = 17
EVIDENCE = np.dtype(
    [
        ("cards", "f4", (CARD_EVIDENCE, 64)),  # by place
        ("belief", BELIEF),
        ("table", "f4", (TABLE_EVIDENCE,)),
    ],
    align=True,
)
_RECENT_AT = 17  # how lately the opponent discarded, refused and took the card
# The order of play. Of the mover's discards: whether, and how lately. Of the opponent's: how late in the hand, how long
# ago, whether it was the last, came after a take, or followed the mover's rank. And how late the opponent took it.
_MINE, _MINE_LATELY, _DISCARDED_AT, _DISCARDED_AGO, _LAST, _AFTER_TAKE, _FOLLOWED, _TAKEN_AT = range(20, CARD_EVIDENCE)
_FRESHNESS = (0.7 ** (np.arange(MAX_TURNS + 1) / 2)).astype(np.float32)  # by the turns since


@kernel
def gather_order(view: Record, evidence: Record) -> None:
    """Gather the planes that only the large network reads."""
    cards = evidence.cards
    for plane in range(_MINE, CARD_EVIDENCE):
        for place in range(64):
            cards[plane, place] = 0
    theirs = bool(view.dealer)
    top = place_of(view.upcard) & 63
    turn = 0
    mine = 0
    took = False
    for at in range(view.move_count):
        action = view.moves[at]
        if action < STOCK:
            top = place_of(action % KNOCK) & 63
            turn += 1
            ago = view.turns - turn
            if theirs:
                cards[_DISCARDED_AT, top] = min(turn, 36) * (1 / 12)
                cards[_DISCARDED_AGO, top] = min(ago, 20) * 0.1
                cards[_LAST, top] = ago < 2
                cards[_AFTER_TAKE, top] = took
                cards[_FOLLOWED, top] = mine & same_rank(top) != 0
            else:
                mine |= 1 << top
                cards[_MINE, top] = 1
                cards[_MINE_LATELY, top] = _FRESHNESS[ago]
        elif theirs and action == TAKE:
            cards[_TAKEN_AT, top] = min(turn + 1, 36) * (1 / 12)
        took = action == TAKE
        theirs = theirs != (action < STOCK or action == PASS)


@kernel
def gather_evidence(view: Record, evidence: Record) -> None:
    """Gather all but the order of play."""
    belief = evidence.belief
    unseen = unseen_cards(view)
    known = view.known[OPPONENT]
    count_belief(view, belief)
    possible = unseen | known
    run_starts = possible & possible >> 1 & possible >> 2
    partners = meld_partners(known)
    flags = (
        view.hand,
        unseen,
        known,
        view.discarded[OPPONENT],
        view.known[ME],
        partners,
        meld_partners(view.known[ME]),
    )
    for plane in range(len(flags)):
        cards = flags[plane]
        for place in range(64):
            evidence.cards[plane, place] = cards >> place & 1
    for place in range(64):
        as_set, as_run = meld_odds(belief.holds, place)
        values = (
            np.float32(value_at(place) * 0.2 - 1),
            np.float32(DECK >> place & 1),
            belief.holds[place],
            belief.discarded[place],
            belief.refused[place],
            np.float32(as_set),
            np.float32(as_run),
            np.float32(max(count(possible & same_rank(place)) - 1, 0) * 0.5),
            np.float32(count(run_starts & (1 << place | (1 << place) >> 1 | (1 << place) >> 2)) * 0.5),
            np.float32((place & 15) * (1 / 6) - 1),
        )
        for at in range(len(values)):
            evidence.cards[len(flags) + at, place] = values[at]
    for kind in range(len(belief.turn_of)):
        for place in range(64):
            turn = belief.turn_of[kind, place]
            evidence.cards[_RECENT_AT + kind, place] = 0 if turn == NONE else _FRESHNESS[view.turns - turn]
    table = (
        min(view.turns, 40) * 0.05,
        4 / (4 + view.turns),
        view.limit * 0.1,
        view.rules.undercut_bonus / (10 + view.rules.undercut_bonus),
        count(known) * 0.5,
        2 * (10 - count(known)) / max(count(unseen), 1),
        min(belief.turns_since_take, 15) * 0.1,
        belief.last_discards[0] * 0.1,
        belief.last_discards[1] * 0.1,
        belief.last_discards[2] * 0.1,
        belief.discard_total / max(belief.discards, 1) * 0.1,
        1.0 * (view.phase == DISCARD),
        nearness_to_winning(view, ME),
        nearness_to_winning(view, OPPONENT),
        count(view.known[ME]) * 0.5,
        1.0 * (view.limit == 0),
        usual_stock(view) * 0.05,
    )
    put(evidence.table, 0, table)


@kernel
def list_by_card(evidence: Record, kinds: int, out: np.ndarray) -> None:
    """Copy the first `kinds` of evidence into a row for each card, as a network's first layer reads them."""
    for card in range(52):
        for kind in range(kinds):
            out[card * kinds + kind] = evidence.cards[kind, place_of(card) & 63]
