"""Score the showdown: the layoffs, and what a hand is worth."""

from gin_env.compiler.jit import kernel
from gin_env.engine.bits import place_of, value_at
from gin_env.engine.house_rules import TIE_SCORES_NOTHING
from gin_env.engine.melds import (
    after_layoffs,
    best_melds,
    chosen_sets,
    count_set_choices,
    total_value,
)
from gin_env.engine.state import DRAWN, GIN, KNOCKED, NONE, UNDERCUT, Record


@kernel
def upcard_sets_limit(rules: Record) -> bool:
    return rules.knock_limit == NONE or rules.ace_means_gin != 0


@kernel
def knock_limit(rules: Record, upcard: int) -> int:
    value = value_at(place_of(upcard))
    if rules.ace_means_gin and value == 1:
        return 0
    return value if rules.knock_limit == NONE else rules.knock_limit


@kernel
def multiplier(rules: Record, upcard: int) -> int:
    is_spade = upcard < 13
    return 2 if rules.spades_double and is_spade else 1


@kernel
def best_defence(cards: int, knocker_sets: int, knocker_runs: int) -> tuple[int, int]:
    """Return (cards in sets, deadwood cards) of the defender, over melds and layoffs together."""
    best_sets = 0
    best_loose = 0
    least = 1 << 30
    for choice in range(count_set_choices(cards)):
        sets = chosen_sets(cards, choice)
        loose = after_layoffs(cards ^ sets, knocker_sets, knocker_runs)
        if total_value(loose) <= least:
            best_sets = sets
            best_loose = loose
            least = total_value(loose)
    return best_sets, best_loose


@kernel
def lay_down(knocker: int, defender: int) -> tuple[int, int, int, int]:
    """Return (knocker's sets, knocker's deadwood cards, defender's sets, defender's deadwood cards)."""
    sets, runs = best_melds(knocker)
    loose = knocker ^ sets ^ runs
    defender_sets, defender_loose = best_defence(defender, sets if loose else 0, runs if loose else 0)
    return sets, loose, defender_sets, defender_loose


@kernel
def score_showdown(rules: Record, knocker: int, defender: int, all_eleven_melded: bool) -> tuple[int, int]:
    """Return (ending, points before any doubling). The points are the defender's on an undercut."""
    _, knocker_loose, _, defender_loose = lay_down(knocker, defender)
    margin = total_value(defender_loose) - total_value(knocker_loose)
    if not knocker_loose:
        big = all_eleven_melded and rules.big_gin_bonus != NONE
        return GIN, margin + (rules.big_gin_bonus if big else rules.gin_bonus)
    if margin > 0:
        return KNOCKED, margin
    if margin == 0 and rules.tie == TIE_SCORES_NOTHING:
        return DRAWN, 0
    return UNDERCUT, rules.undercut_bonus - margin


@kernel
def forfeit_points(rules: Record) -> int:
    """Return what a forfeit costs. That is more than any hand can lose, as deadwood is 98 at most."""
    bonus = max(rules.gin_bonus, rules.undercut_bonus, rules.big_gin_bonus)
    return (bonus + 100) * (2 if rules.spades_double else 1)
