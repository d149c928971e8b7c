"""A result describes itself as a list of blocks, which a terminal, a page and a notebook each lay out."""

from typing import Any, NamedTuple, TypeAlias


class TextTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    left_columns: int = 1  # these hold words, and the rest figures
    is_grid: bool = False  # it is read down its columns too, so a phone must not stack its cells


class Prose(NamedTuple):
    """A terminal wraps it, where it prints a plain string as one line."""

    text: str


class Note(NamedTuple):
    """A reader must not miss it."""

    text: str


class Drawing(NamedTuple):
    """A terminal leaves it out."""

    html: str


class Hands(NamedTuple):
    """They can be stepped through, except in a terminal."""

    viewed: list[dict[str, Any]]  # from `pages.for_viewer`


Block: TypeAlias = str | Prose | Note | TextTable | Drawing | Hands
