"""Find the deadwood, the melds and the score of a knock, for cards given as text."""

from dataclasses import dataclass

from gin_env.engine import scoring
from gin_env.engine.bits import COLUMN
from gin_env.engine.melds import best_melds, least_deadwood, run_cards, total_value
from gin_env.engine.state import ENDINGS
from gin_env.io.errors import InputError
from gin_env.positions.cards import CARDS, Cards, from_bits, names, parse_card, parse_cards, to_bits
from gin_env.positions.rules import RulesLike, as_rules, pack_rules

MAX_HAND = 11


@dataclass(frozen=True)
class Spread:
    """A spread is a hand laid out."""

    melds: tuple[tuple[str, ...], ...]
    unmelded: tuple[str, ...]  # highest first
    deadwood: int
    layoffs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Showdown:
    """A showdown has both hands as they are laid down after a knock."""

    kind: str  # "gin", "knock" or "undercut"; or "draw", for a tie that scores nothing
    points: int  # the defender's on an undercut, else the knocker's
    knocker: Spread
    defender: Spread


def deadwood(cards: Cards) -> int:
    """Return the least deadwood of up to eleven cards. Nothing is discarded."""
    return int(least_deadwood(_hand_bits(cards)))


def arrange(cards: Cards) -> Spread:
    """Lay out up to eleven cards with the least deadwood, as a knocker would."""
    hand = _hand_bits(cards)
    sets, runs = best_melds(hand)
    return spread_of(hand, sets, hand ^ sets ^ runs)


def score_knock(
    knocker_cards: Cards, defender_cards: Cards, rules: RulesLike = "oklahoma", *, upcard: str | None = None
) -> Showdown:
    """Score a knock, from the ten cards that each player is left with.

    With the hand's `upcard`, its limit and any doubling apply; without, the highest limit that the rules allow.
    Big gin depends on the discard, so only a `Game` scores it.
    """
    rules = as_rules(rules)
    knocker = to_bits(parse_cards(knocker_cards, "the knocker's hand", (10,)))
    defender = to_bits(parse_cards(defender_cards, "the defender's hand", (10,)))
    if knocker & defender:
        raise InputError(f"duplicate card {names(knocker & defender)[0]}: it is in both hands")
    record = pack_rules(rules)[0]
    card = parse_card("KC" if upcard is None else upcard)
    limit = scoring.knock_limit(record, card)
    if least_deadwood(knocker) > limit:
        raise InputError(f"the knocker's deadwood, {least_deadwood(knocker)}, is over the limit of {limit}")
    ending, points = scoring.score_showdown(record, knocker, defender, False)
    return describe_showdown(knocker, defender, ending, points * scoring.multiplier(record, card))


def describe_showdown(knocker: int, defender: int, ending: int, points: int) -> Showdown:
    sets, loose, defender_sets, defender_loose = scoring.lay_down(knocker, defender)
    spreads = spread_of(knocker, sets, loose), spread_of(defender, defender_sets, defender_loose)
    return Showdown(ENDINGS[ending], int(points), *spreads)


def _hand_bits(cards: Cards) -> int:
    indices = parse_cards(cards)
    if len(indices) > MAX_HAND:
        raise InputError(f"a hand has at most {MAX_HAND} cards, not {len(indices)}")
    return to_bits(indices)


def spread_of(hand: int, sets: int, loose: int) -> Spread:
    runs = run_cards(hand ^ sets)
    melds = [names(sets & COLUMN << rank) for rank in range(13) if sets & COLUMN << rank]
    rest = runs
    while rest:
        run = rest & ~(rest + (rest & -rest))  # the carry clears the lowest stretch of bits
        melds.append(names(run))
        rest ^= run
    unmelded = tuple(CARDS[card] for card in sorted(from_bits(loose), key=lambda card: -(card % 13)))
    return Spread(tuple(melds), unmelded, int(total_value(loose)), names(hand ^ sets ^ runs ^ loose))
