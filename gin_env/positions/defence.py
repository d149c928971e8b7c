"""Answer a knock whose melds have been declared. web/library/defence.mjs does the same in JavaScript."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gin_env.engine.scoring import best_defence
from gin_env.io.errors import InputError, brief
from gin_env.positions.cards import CARDS, Cards, parse_card, parse_cards, to_bits
from gin_env.positions.showdown import MAX_HAND, spread_of

_GIN_CARDS = 10


class Layoff(NamedTuple):
    card: str
    meld: int


@dataclass(frozen=True)
class Defence:
    """This is what `defend` gives."""

    melds: tuple[tuple[str, ...], ...]
    layoffs: tuple[Layoff, ...]  # in an order that can be played; each has a `card`, and the index of its `meld`
    unmelded: tuple[str, ...]  # highest first
    deadwood: int


def defend(hand: Cards, knockers_melds: Sequence[Cards]) -> Defence:
    """Give the melds and layoffs that leave ten cards with the least deadwood, against the melds that were declared.

    Melds of ten cards or more are gin, and nothing is laid off.
    """
    cards = parse_cards(hand, sizes=(10,))
    melds = _read_melds(knockers_melds, cards)
    open_melds = [] if sum(map(len, melds)) >= _GIN_CARDS else melds
    sets = to_bits(card for meld in open_melds if _is_set(meld) for card in meld)
    runs = to_bits(card for meld in open_melds if _is_run(meld) for card in meld)
    spread = spread_of(to_bits(cards), *best_defence(to_bits(cards), sets, runs))
    layoffs = _in_order(list(map(parse_card, spread.layoffs)), melds)
    return Defence(spread.melds, layoffs, spread.unmelded, spread.deadwood)


def _is_set(cards: list[int]) -> bool:
    return len({card % 13 for card in cards}) == 1


def _is_run(cards: list[int]) -> bool:
    return len({card // 13 for card in cards}) == 1 and max(cards) - min(cards) == len(cards) - 1


def _read_melds(given: Sequence[Cards], hand: list[int]) -> list[list[int]]:
    if not isinstance(given, list | tuple):
        raise InputError(f"the knocker's melds must be a list of melds, not {brief(given)}")
    melds = [parse_cards(meld, "a meld") for meld in given[:MAX_HAND]]
    for meld in melds:
        if len(meld) < 3 or not (_is_set(meld) or _is_run(meld)):
            raise InputError(f"{brief(' '.join(CARDS[card] for card in meld))} is not a meld")
    melded = [card for meld in melds for card in meld]
    parse_cards([*hand, *melded], "the hand and the knocker's melds")
    if len(melded) > MAX_HAND:
        raise InputError(f"the knocker's melds have at most {MAX_HAND} cards, not {len(melded)}")
    return melds


def _in_order(cards: list[int], melds: list[list[int]]) -> tuple[Layoff, ...]:
    """Runs come first, since a card that would also fit a set may be the link to another."""
    layoffs = []
    for fits in (_is_run, _is_set):
        while place := next(
            ((card, at) for card in cards for at in range(len(melds)) if fits([*melds[at], card])), None
        ):
            card, at = place
            cards.remove(card)
            melds[at].append(card)
            layoffs.append(Layoff(CARDS[card], at))
    return tuple(layoffs)
