"""Wording shared by the errors that name a user's mistake."""

import difflib
from collections.abc import Collection


def brief(value: object) -> str:
    """A value for a message: quoted, on one line, and not too long."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def nearest(value: object, choices: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(str(value)[:100].lower(), list(choices), n=1, cutoff=0.5)), None)


def unknown(what: str, value: object, choices: Collection[str], advice: str = "") -> ValueError:
    hint = f": did you mean {guess!r}?" if (guess := nearest(value, choices)) else "."
    return ValueError(f"unknown {what} {brief(value)}{hint} {advice or 'Choose from ' + ', '.join(choices)}")


class Failure(RuntimeError):
    """The work failed, as opposed to a mistake in what was asked (ValueError). Commands show the message alone."""
