"""Count, by rules of thumb over the public moves, the chance that the opponent holds each card."""

import numpy as np

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import COLUMN, count, lowest_place, place_of, value_at
from gin_env.engine.knowledge import unseen_cards
from gin_env.engine.state import DISCARD, KNOCK, NONE, OPPONENT, PASS, STOCK, TAKE, Record

# Arrays are indexed by place. The spare bits of each lane stay 0, so a card's neighbours need no edge cases.
BELIEF = np.dtype(
    [
        ("holds", "f4", (64,)),  # the chance that the opponent holds the card
        ("discarded", "f4", (64,)),  # 1 for a card it has just discarded, fading with each turn
        ("refused", "f4", (64,)),  # likewise for a card it did not take
        ("turn_of", "i1", (3, 64)),  # when it last discarded, refused and took the card, in both seats' turns; or NONE
        ("last_discards", "i8", (3,)),  # their values, newest first; 0 for none
        ("discard_total", "i8"),
        ("discards", "i8"),
        ("takes", "i8"),
        ("turns_since_take", "i8"),
    ],
    align=True,
)
DISCARDED, REFUSED, TAKEN = range(3)
_FADE = 0.88  # each draw may have changed what the opponent wants
_TAKE_MELDS = 0.85  # the share of takes that complete a meld
# How much less likely a card is held once the opponent lets go of its rank, the next in suit, or the next but one.
_AFTER_DISCARD = (0.65, 0.5, 0.3)
_AFTER_REFUSAL = (0.25, 0.2, 0.1)


@kernel
def count_belief(view: Record, belief: Record) -> None:
    holds = belief.holds
    unseen = unseen_cards(view)
    known = view.known[OPPONENT]
    turns = view.turns >> 1
    for place in range(64):
        # High cards that fit nothing are thrown first.
        holds[place] = np.float32(unseen >> place & 1) / np.float32(40 + turns * value_at(place))
        belief.discarded[place] = belief.refused[place] = 0
        belief.turn_of[DISCARDED, place] = belief.turn_of[REFUSED, place] = belief.turn_of[TAKEN, place] = NONE
    _weigh_history(view, belief)
    hidden = 10 - count(known) + (view.phase == DISCARD and not view.my_turn)
    _scale_to(holds, unseen, hidden)
    if known:
        _credit_takes(holds, known)
        _scale_to(holds, unseen, hidden)


@kernel
def _weigh_history(view: Record, belief: Record) -> None:
    belief.takes = belief.discards = belief.discard_total = belief.turns_since_take = 0
    belief.last_discards[0] = belief.last_discards[1] = belief.last_discards[2] = 0
    theirs = bool(view.dealer)
    top = place_of(view.upcard)
    freshness = 1.0
    turn = 0
    for _ in range(max((view.turns >> 1) - 1, 0)):
        freshness *= _FADE
    for at in range(view.move_count):
        action = view.moves[at]
        if action < STOCK:
            top = place_of(action % KNOCK)
            turn += 1
        if theirs and action == TAKE:
            belief.turn_of[TAKEN, top] = turn
            belief.takes += 1
            belief.turns_since_take = 0
        elif theirs and action < STOCK:
            belief.discarded[top] = freshness
            belief.turn_of[DISCARDED, top] = turn
            _doubt_neighbours(belief.holds, top, freshness, _AFTER_DISCARD)
            freshness = min(freshness / _FADE, 1.0)
            last = belief.last_discards
            last[2] = last[1]
            last[1] = last[0]
            last[0] = value_at(top)
            belief.discard_total += value_at(top)
            belief.discards += 1
            belief.turns_since_take += 1
        elif theirs and not (action == STOCK and at == 2 and view.moves[1] == PASS):
            belief.refused[top] = freshness
            belief.turn_of[REFUSED, top] = turn
            _doubt_neighbours(belief.holds, top, freshness, _AFTER_REFUSAL)
        if action < STOCK or action == PASS:
            theirs = not theirs


@kernel
def _doubt_neighbours(holds: np.ndarray, place: int, freshness: float, doubts: tuple[float, float, float]) -> None:
    # A low card is kept for its own sake, so its neighbours say less about it.
    strength = freshness * min(0.4 + 0.1 * value_at(place), 1.0)
    for suit in range(4):
        holds[16 * suit + (place & 15)] *= 1 - doubts[0] * strength
    for gap in (1, 2):
        holds[(place - gap) & 63] *= 1 - doubts[gap] * strength
        holds[place + gap] *= 1 - doubts[gap] * strength


@kernel
def _scale_to(holds: np.ndarray, cards: int, expected: int) -> None:
    total = 1e-9
    rest = cards
    while rest:
        total += holds[lowest_place(rest)]
        rest &= rest - 1
    scale = expected / total
    while cards:
        holds[lowest_place(cards)] = min(holds[lowest_place(cards)] * scale, 0.97)
        cards &= cards - 1


@kernel
def _partner_pair(place: int, meld: int) -> tuple[int, int]:
    """Return the other two cards of one of a card's six three-card melds: three sets, then three runs."""
    if meld < 3:
        return (place + (16 if meld < 2 else 32)) & 63, (place + (32 if meld == 0 else 48)) & 63
    return (place + (-2, -1, 1)[meld - 3]) & 63, (place + (-1, 1, 2)[meld - 3]) & 63


@kernel
def _credit_takes(holds: np.ndarray, known: int) -> None:
    """A card taken from the pile most likely made a meld: share that belief among the melds still possible."""
    rest = known
    while rest:
        holds[lowest_place(rest)] = 1
        rest &= rest - 1
    while known:
        place = lowest_place(known)
        known &= known - 1
        as_set, as_run = meld_odds(holds, place)
        share = _TAKE_MELDS / (as_set + as_run + 0.005)
        pairs = (
            _pair_odds(holds, place, 0),
            _pair_odds(holds, place, 1),
            _pair_odds(holds, place, 2),
            _pair_odds(holds, place, 3),
            _pair_odds(holds, place, 4),
            _pair_odds(holds, place, 5),
        )
        for meld in range(6):
            for partner in _partner_pair(place, meld):
                holds[partner] += (1 - holds[partner]) * pairs[meld] * share


@kernel
def _pair_odds(holds: np.ndarray, place: int, meld: int) -> float:
    first, second = _partner_pair(place, meld)
    return holds[first] * holds[second]


@kernel
def meld_odds(holds: np.ndarray, place: int) -> tuple[float, float]:
    """Return how many sets, and how many runs, the opponent is expected to be able to make with this card."""
    first = holds[(place + 16) & 63]
    second = holds[(place + 32) & 63]
    third = holds[(place + 48) & 63]
    under = holds[(place - 1) & 63]
    over = holds[(place + 1) & 63]
    as_run = under * over + under * holds[(place - 2) & 63] + over * holds[(place + 2) & 63]
    return first * second + first * third + second * third, as_run


@kernel
def rank_total(per_card: np.ndarray, place: int) -> float:
    """Return the sum over the three other cards of this card's rank."""
    return per_card[(place + 16) & 63] + per_card[(place + 32) & 63] + per_card[(place + 48) & 63]


@kernel
def same_rank(place: int) -> int:
    """Return the three other cards of this card's rank."""
    return (COLUMN << (place & 15)) ^ (1 << place)
