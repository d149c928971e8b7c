"""Cards and moves as text, as indices and as the engine's bit sets."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from gin_env.engine.state import KNOCK, PASS, STOCK, TAKE
from gin_env.errors import brief

RANKS, SUITS, SUIT_SYMBOLS = "A23456789TJQK", "SHDC", "♠♥♦♣"
CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)
MOVES = (*(f"discard {card}" for card in CARDS), *(f"knock {card}" for card in CARDS), "stock", "take", "pass")
Cards: TypeAlias = str | Iterable[str | int]

_CARD_INDEX = {name: index for index, name in enumerate(CARDS)}
_ACTION_INDEX = {name: index for index, name in enumerate(MOVES)}
_BITS = tuple(1 << 16 * (card // 13) + card % 13 for card in range(52))
# Emoji keyboards add a variation selector after a suit.
_PLAIN_SUITS = str.maketrans(SUIT_SYMBOLS + "♤♡♢♧", SUITS * 2, "\ufe0e\ufe0f")


def parse_card(card: object) -> int:
    """The index of a card written as `TD`, `10d` or `T♦`, or given as its index."""
    if isinstance(card, str):
        index = _CARD_INDEX.get(card)
        if index is None:
            index = _CARD_INDEX.get(card.strip().upper().translate(_PLAIN_SUITS).replace("10", "T", 1))
        if index is not None:
            return index
    elif hasattr(card, "__index__") and not isinstance(card, bool) and 0 <= card.__index__() < 52:
        return card.__index__()
    raise ValueError(f"{brief(card)} is not a card: write a rank from {RANKS}, then a suit from {SUITS}")


def parse_cards(cards: Cards, what: str = "the hand", sizes: tuple[int, ...] | None = None) -> list[int]:
    """The indices of distinct cards, given as a list or as one string."""
    if isinstance(cards, str):
        cards = [word for word in re.split(r"[\s,;]+", cards) if word]
    elif not isinstance(cards, Iterable) or isinstance(cards, dict | bytes):
        raise ValueError(f"{what} must be a list of cards or one string of them, not {brief(cards)}")
    indices: list[int] = []
    for card in cards:
        index = parse_card(card)
        if index in indices:
            raise ValueError(f"duplicate card {CARDS[index]} in {what}")
        indices.append(index)
    if sizes and len(indices) not in sizes:
        raise ValueError(f"{what} must have {' or '.join(map(str, sizes))} cards, not {len(indices)}")
    return indices


def parse_move(move: object) -> int:
    """The action of a move written as `discard KD`, `Knock 10h`, `stock`, `take` or `pass`, or given as its action."""
    if isinstance(move, str):
        if move in _ACTION_INDEX:
            return _ACTION_INDEX[move]
        match move.lower().split():
            case ["discard" | "knock" as verb, _]:
                return parse_card(move.split()[1]) + (KNOCK if verb == "knock" else 0)
            case ["stock" | "take" | "pass" as word]:
                return {"stock": STOCK, "take": TAKE, "pass": PASS}[word]
    elif hasattr(move, "__index__") and not isinstance(move, bool) and 0 <= move.__index__() < len(MOVES):
        return move.__index__()
    raise ValueError(f"{brief(move)} is not a move: write 'discard CARD', 'knock CARD', 'stock', 'take' or 'pass'")


def to_bits(cards: Iterable[int]) -> int:
    return sum(_BITS[card] for card in cards)


def from_bits(bits: int) -> list[int]:
    bits = int(bits)
    return [card for card in range(52) if bits & _BITS[card]]


def names(bits: int) -> tuple[str, ...]:
    return tuple(CARDS[card] for card in from_bits(bits))
