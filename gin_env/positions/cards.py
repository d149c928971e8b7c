"""Convert cards and moves between text, indices and the engine's bit sets."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from gin_env.engine.state import KNOCK, PASS, STOCK, TAKE
from gin_env.io.errors import InputError, brief

RANKS = "A23456789TJQK"
SUITS = "SHDC"
SUIT_SYMBOLS = "♠♥♦♣"
CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)
MOVES = (*(f"discard {card}" for card in CARDS), *(f"knock {card}" for card in CARDS), "stock", "take", "pass")
Cards: TypeAlias = str | Iterable[str | int]

_CARD_INDEX = {name: index for index, name in enumerate(CARDS)}
_ACTION_INDEX = {name: index for index, name in enumerate(MOVES)}
_BITS = tuple(1 << 16 * (card // 13) + card % 13 for card in range(52))
_RUN_TOGETHER = re.compile(f"(?:[{RANKS}][{SUITS}])+|(?:[{SUITS}][{RANKS}])+")
# Emoji keyboards add a variation selector after a suit.
_PLAIN_SUITS = str.maketrans(SUIT_SYMBOLS + "♤♡♢♧", SUITS * 2, "\ufe0e\ufe0f")


def _plain(text: str) -> str:
    return text.strip().upper().translate(_PLAIN_SUITS).replace("10", "T")


def _as_index(value: Any, size: int) -> int | None:
    try:
        index = operator.index(value)
    except TypeError:
        return None
    return index if 0 <= index < size and not isinstance(value, bool) else None


def _split_cards(text: str) -> Iterator[str]:
    """Return the words of a hand, with those such as `9cTcJc` taken apart."""
    for word in re.findall(r"[^\s,;]+", text):
        yield from re.findall("..", _plain(word)) if _RUN_TOGETHER.fullmatch(_plain(word)) else [word]


def refuse_numbers(data: Mapping[str, Any], *keys: str) -> None:
    """Indices are for programs. In a file, `7` was meant as a seven, and not as the card or move of that index."""
    for key, value in data.items():
        if key.strip().lower() in keys:
            for each in _leaves(value):
                if isinstance(each, int | float):
                    raise InputError(f"{brief(each)} in {key!r} is a number: write cards and moves as text, as in '7H'")


def _leaves(value: Any, depth: int = 2) -> list[Any]:
    return (
        [leaf for each in value for leaf in _leaves(each, depth - 1)] if depth and isinstance(value, list) else [value]
    )


def parse_card(card: object) -> int:
    """Return the index of a card written as `TD`, `10d`, `T♦` or `♦10`, or given as its index."""
    if isinstance(card, str):
        index = _CARD_INDEX.get(card)
        if index is None:
            index = _CARD_INDEX.get(_plain(card), _CARD_INDEX.get(_plain(card)[::-1]))
        if index is not None:
            return index
    elif (index := _as_index(card, len(CARDS))) is not None:
        return index
    raise InputError(f"{brief(card)} is not a card: write a rank from {RANKS}, then a suit from {SUITS}")


def parse_cards(cards: Cards, what: str = "the hand", sizes: tuple[int, ...] | None = None) -> list[int]:
    """Return the indices of distinct cards, given as a list or as one string."""
    if isinstance(cards, str):
        cards = _split_cards(cards)
    elif not isinstance(cards, Iterable) or isinstance(cards, dict | bytes):
        raise InputError(f"{what} must be a list of cards or one string of them, not {brief(cards)}")
    indices: list[int] = []
    for card in cards:
        index = parse_card(card)
        if index in indices:
            raise InputError(f"duplicate card {CARDS[index]} in {what}")
        indices.append(index)
    if sizes and len(indices) not in sizes:
        raise InputError(f"{what} must have {' or '.join(map(str, sizes))} cards, not {len(indices)}")
    return indices


def parse_move(move: object) -> int:
    """Return the action of a move written as `discard KD`, `Knock 10h`, `stock`, `take` or `pass`, or given as its
    action.
    """
    if isinstance(move, str):
        if move in _ACTION_INDEX:
            return _ACTION_INDEX[move]
        match move.lower().split():
            case ["discard" | "knock" as verb, _]:
                return parse_card(move.split()[1]) + (KNOCK if verb == "knock" else 0)
            case ["stock" | "take" | "pass" as word]:
                return {"stock": STOCK, "take": TAKE, "pass": PASS}[word]
    elif (action := _as_index(move, len(MOVES))) is not None:
        return action
    raise InputError(f"{brief(move)} is not a move: write 'discard CARD', 'knock CARD', 'stock', 'take' or 'pass'")


def to_bits(cards: Iterable[int]) -> int:
    return sum(_BITS[card] for card in cards)


def from_bits(bits: int) -> list[int]:
    bits = int(bits)
    return [card for card in range(52) if bits & _BITS[card]]


def names(bits: int) -> tuple[str, ...]:
    return tuple(CARDS[card] for card in from_bits(bits))


def to_flags(bits: np.ndarray) -> np.ndarray:
    """Return sets of cards as 52 booleans each."""
    return bits[..., None] & np.array(_BITS) != 0


def from_flags(flags: np.ndarray) -> np.ndarray:
    return flags @ np.array(_BITS)
