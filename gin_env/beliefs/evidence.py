"""What the belief network is told: what is public about each card, and about the hand as a whole."""

import numpy as np

from gin_env.beliefs.counting import BELIEF, count_belief, meld_odds, same_rank
from gin_env.engine.bits import DECK, count, value_at
from gin_env.engine.features import put
from gin_env.engine.jit import kernel
from gin_env.engine.melds import meld_partners
from gin_env.engine.state import DISCARD, MAX_TURNS, ME, NONE, OPPONENT, Record
from gin_env.engine.view import unseen_cards

CARD_EVIDENCE, TABLE_EVIDENCE = 20, 12
EVIDENCE = np.dtype(
    [
        ("belief", BELIEF),
        ("cards", "f4", (CARD_EVIDENCE, 64)),  # by place
        ("table", "f4", (TABLE_EVIDENCE,)),
    ],
    align=True,
)
_RECENT_AT = CARD_EVIDENCE - 3  # how lately the opponent shed, spurned and took the card
_FRESHNESS = (0.7 ** (np.arange(MAX_TURNS + 1) / 2)).astype(np.float32)  # by the turns since


@kernel
def gather_evidence(view: Record, evidence: Record) -> None:
    belief, unseen, known = evidence.belief, unseen_cards(view), view.known[OPPONENT]
    count_belief(view, belief)
    possible = unseen | known
    run_starts, partners = possible & possible >> 1 & possible >> 2, meld_partners(known)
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
            belief.shed[place],
            belief.spurned[place],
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
    )
    put(evidence.table, 0, table)
