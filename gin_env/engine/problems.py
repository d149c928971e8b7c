"""These are the things that can be wrong with a move, a position or a snapshot.

Python and JavaScript both take their error messages from this table.

Each problem comes with one number, which its message shows as it is, or as the card or the rule of that index. Hosts of
the WebAssembly module know a problem by its place, so a new one goes last.
"""

PROBLEMS: list[str] = []
CODES: list[str] = []  # JavaScript's, for each


def _problem(message: str, code: str = "impossible-position") -> int:
    PROBLEMS.append(message)
    CODES.append(code)
    return len(PROBLEMS) - 1


SOUND = _problem("")
OVER = _problem("the hand is over")
OFFER_DUE = _problem("the move due is 'take' or 'pass'")
STOCK_DUE = _problem("the move due is 'stock'")
DRAW_DUE = _problem("the move due is 'stock' or 'take'")
DISCARD_DUE = _problem("a discard or a knock is due")
JUST_TAKEN = _problem("{card} was just taken from the pile")
AFTER_KNOCK = _problem("a knock ends the hand, so nobody is to move")
IN_PILE = _problem("{card} is already in the discard pile", "duplicate-card")
THEIRS = _problem("the other player holds {card}", "duplicate-card")
ALL_TAKEN = _problem("that player's eleven cards all came from the pile, and this is not one of them")
NOT_HELD = _problem("{card} is not in the hand")
OVER_LIMIT = _problem("it leaves deadwood {number}, over the limit of {limit}")
AFTER_DRAW = _problem("the hand ended in a draw with 'discard {card}'")
THEIR_TURN = _problem("after these moves it is the opponent's turn: check 'dealer' and 'moves'")
HELD_IN_PILE = _problem("{card} is in the hand and in the discard pile", "duplicate-card")
HELD_BY_BOTH = _problem("{card} is in the hand, but the opponent took it", "duplicate-card")
MISSING = _problem("{card} was taken from the pile and never discarded, but is not in the hand")
NOT_TEN = _problem("the hand must have 10 cards after these moves, not {number}", "wrong-count")
NOT_ELEVEN = _problem("the hand must have 11 cards after these moves, not {number}", "wrong-count")
# Only a host of the WebAssembly module can give these numbers.
OUT_OF_RANGE = _problem("there is no card or action numbered {number}", "bad-value")
BAD_RULE = _problem("the rule {rule} is out of its range", "bad-value")
BAD_SCORE = _problem("a running match cannot have a score of {number}", "bad-value")
BAD_NUMBER = _problem("{number} is out of range for a count, a dealer, a phase or a knock limit", "bad-value")
# Snapshots.
WRONG_HAND = _problem("'hand' must have 10 cards to draw or 11 to discard, not {number}", "wrong-count")
WRONG_PILE = _problem("'discard_pile' cannot have {number} cards while the opponent holds 10", "wrong-count")
WRONG_KNOWN = _problem("'opponent_cards' can have 10 cards at most, not {number}", "wrong-count")
TWICE_IN_PILE = _problem("duplicate card {card} in 'discard_pile'", "duplicate-card")
KNOWN_IN_PILE = _problem("{card} is in 'opponent_cards' and in the discard pile", "duplicate-card")
NOT_TAKEN = _problem("'just_took' is {card}, so that must be one of eleven cards in the hand")
NOT_THE_START = _problem("'phase' is for the start of a hand, with ten cards in it and only the upcard on the pile")
DEALER_FORCED = _problem("a forced draw is the non-dealer's, but 'dealer' is true")
NO_OFFER = _problem("'phase' is for the offer of the upcard, which these rules' 'opening' does not have")
NO_LIMIT = _problem(
    "under these rules the upcard sets the knock limit: give 'upcard' or 'knock_limit', or rules with a fixed limit, "
    "such as 'standard'",
    "missing-limit",
)
NO_UPCARD = _problem("under 'spades_double' the upcard sets the stakes: give 'upcard'", "missing-limit")
OTHER_LIMIT = _problem("under these rules 'upcard' makes the limit {number}, which is not 'knock_limit'")
# Two snapshots of one hand that no play could join.
TOP_FIRST = _problem(
    "since the last snapshot, 'discard_pile' has grown at its start: list it from the bottom up, with the top last",
    "misread-pile",
)
TOP_ONLY = _problem(
    "{card} was buried in the pile at the last snapshot, and is gone: 'discard_pile' is all of it, not just its top",
    "misread-pile",
)
OTHER_UPCARD = _problem(
    "'upcard' was {card} earlier in this hand: it is the card that started the pile, and the card on offer goes last "
    "in 'discard_pile'",
    "misread-pile",
)
