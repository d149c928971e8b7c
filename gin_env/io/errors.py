"""A command reports two kinds of error without a traceback, and they share their wording."""

import difflib
from collections.abc import Collection
from contextvars import ContextVar

IN_A_COMMAND = ContextVar("in a command", default=False)


class InputError(ValueError):
    """There is a mistake in what the user asked for or gave. Any other ValueError is a bug of ours."""


class Failure(RuntimeError):
    """The work failed, although what was asked for was sound."""


def worded(flags: str, arguments: str) -> str:
    """Choose the words that suit the caller: a command's, or Python's."""
    return flags if IN_A_COMMAND.get() else arguments


def option(name: str) -> str:
    """Name an argument as the caller writes it."""
    return worded("--" + name.replace("_", "-"), f"{name}=")


def brief(value: object) -> str:
    """Return a value for a message: quoted, on one line, and not too long."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def nearest(value: object, choices: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(str(value)[:100].lower(), list(choices), n=1, cutoff=0.5)), None)


def unknown(what: str, value: object, choices: Collection[str], advice: str = "") -> InputError:
    guess = nearest(value, choices)
    hint = f": did you mean {guess!r}?" if guess else "."
    return InputError(f"unknown {what} {brief(value)}{hint} {advice or 'Choose from ' + ', '.join(choices)}")
