"""Put hands, positions and rules into words."""

from gin_env.io.errors import counted
from gin_env.positions.position import Position, PositionLike, as_position
from gin_env.positions.rules import Rules
from gin_env.positions.showdown import Spread, arrange

_BASICS = (
    "We are playing two-player gin rummy. A card is a rank (A 2 3 4 5 6 7 8 9 T J Q K, where T is ten) and a suit "
    "(S H D C). A meld is three or four cards of a rank, or three or more in a row in one suit, with aces low. "
    "Deadwood is the value of the cards in no meld: an ace counts 1, and T, J, Q and K count 10. A turn is a draw, "
    "from the stock or the top of the discard pile, and then a discard."
)
_OPENINGS = {
    "offer": "A hand starts with the upcard being offered to the non-dealer, and then to the dealer.",
    "draw": "The non-dealer starts a hand with an ordinary turn.",
    "eleven": "The non-dealer is dealt eleven cards, and starts a hand by discarding.",
}
_DUE = {
    "offer": "Take the upcard, or pass.",
    "forced draw": "You must draw from the stock.",
    "draw": "Draw from the stock, or take the top discard.",
    "discard": "Discard a card, or knock with it if that is listed.",
}


def spread_text(spread: Spread) -> str:
    return " ".join([*(f"[{' '.join(meld)}]" for meld in spread.melds), *spread.unmelded])


def position_line(position: Position) -> str:
    parts = [f"limit {position.knock_limit}", f"stock {position.stock_left}"]
    if position.multiplier > 1:
        parts.append("points doubled")
    if position.phase in ("offer", "draw"):
        parts.append(f"{position.top_discard} on offer")
    if position.opponent_cards:
        parts.append(f"opponent took {' '.join(position.opponent_cards)}")
    return ", ".join(parts)


def _rules_text(rules: Rules, limit: int, multiplier: int) -> str:
    gin = f"Gin, a knock with no deadwood, scores {rules.gin_bonus} plus the opponent's deadwood"
    if rules.big_gin_bonus is not None:
        gin += f", with {rules.big_gin_bonus} in place of {rules.gin_bonus} if all eleven cards meld"
    lower = "as little deadwood or less" if rules.tie == "undercut" else "less deadwood (a tie scores nothing)"
    sentences = [
        _OPENINGS[rules.opening],
        f"The card just taken from the pile {'may' if rules.rediscard else 'may not'} be discarded in the same turn.",
        f"In this hand you may knock with a discard that leaves deadwood of {limit} or less."
        if limit
        else "In this hand you may knock only with gin.",
        "After a knock the opponent lays off what fits the knocker's melds, and the knocker scores the difference in "
        f"deadwood. But an opponent with {lower} undercuts, and scores {rules.undercut_bonus} plus the difference.",
        f"{gin}, and nothing is laid off.",
        f"The hand is drawn when a turn ends with {counted(rules.stock_wall, 'card')} in the stock.",
        *(["All points are doubled in this hand."] if multiplier > 1 else []),
        f"The first to {rules.winning_score} points wins the match.",
    ]
    return " ".join(sentences)


def _history(position: Position) -> list[str]:
    mine = not position.dealer
    top = position.upcard
    told = []
    for move in position.moves:
        verb, _, card = move.partition(" ")
        done = {"pass": f"passed {top}", "take": f"took {top}", "stock": "drew from the stock"}.get(verb)
        told.append(f"{'you' if mine else 'opponent'} {done or f'discarded {card}'}")
        if card or verb == "pass":
            mine = not mine
            top = card or top
    return told


def describe(position: PositionLike) -> str:
    """Describe the rules in force, the table and the legal moves, in plain English.

    It tells only what the seat knows.
    """
    position = as_position(position)
    spread = arrange(position.hand)
    pile = position.discard_pile
    lines = [
        _BASICS,
        _rules_text(position.rules, position.knock_limit, position.multiplier),
        "",
        "Score: you {}, opponent {}. ".format(*position.score)
        + ("You dealt." if position.dealer else "The opponent dealt."),
        f"Moves so far: {'; '.join(_history(position)) or 'none'}.",
        f"Discard pile, from the bottom up: {' '.join(pile)}. Its top card is {pile[-1]}."
        if pile
        else "The discard pile is empty.",
        f"Stock: {counted(position.stock_left, 'card')}.",
        f"Cards that the opponent is known to hold: {' '.join(position.opponent_cards) or 'none'}.",
        f"Your hand, with melds in brackets: {spread_text(spread)}. Its deadwood is {spread.deadwood}.",
        "",
    ]
    if not position.my_turn:
        return "\n".join([*lines, "The hand is over." if position.phase == "over" else "It is the opponent's turn."])
    return "\n".join([*lines, _DUE[position.phase], f"Legal moves: {', '.join(position.legal_moves())}"])
