"""Split and write commands as this system's shells do. No shell is ever run."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterable

import mslex

ON_WINDOWS = os.name == "nt"
_PLAIN = re.compile(r"[\w+=:./\\-]+")
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'[$`%!"“”„]|\\$')  # in the Command Prompt, or in PowerShell


def split(command: str) -> list[str]:
    """On Windows, a backslash is a part of a path, and only double quotes group words."""
    return mslex.split(command, like_cmd=False, ucrt=True) if ON_WINDOWS else shlex.split(command)


def join(words: Iterable[str]) -> str:
    """Return the command that `split` takes apart into these words."""
    return mslex.join(list(words), for_cmd=False) if ON_WINDOWS else shlex.join(words)


def for_pasting(*words: object) -> str:
    """Write words so that they stay as they are when the user pastes them into a shell."""
    return " ".join(map(_quoted_for_windows if ON_WINDOWS else shlex.quote, map(str, words)))


def _quoted_for_windows(word: str) -> str:
    """Most words have a form that all of its shells read. The rest are written for the shell that started us."""
    if _PLAIN.fullmatch(word):
        return word
    if not _LIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    shell = _shell_in_use()
    return _for_powershell(word, shell) if shell in ("powershell", "pwsh") else _for_command_prompt(word)


def _for_command_prompt(word: str) -> str:
    word = re.sub(r'(\\+)(?=["%!]|$)', r"\1\1", word)  # backslashes that will stand before a quote are doubled
    word = word.replace('"', '""')
    word = re.sub("[%!]", r'"^\g<0>"', word)  # these can be escaped only outside the quotes
    return f'"{word}"'


def _for_powershell(word: str, shell: str) -> str:
    if shell == "powershell":  # Windows PowerShell, unlike `pwsh`, passes double quotes on without escaping them
        word = re.sub(r'(\\*)"', r'\1\1\\"', word)
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _shell_in_use() -> str | None:
    import shellingham

    with contextlib.suppress(OSError):
        return str(shellingham.detect_shell()[0])
    return None
