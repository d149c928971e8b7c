"""Commands that users write, and those that we print."""

import json
import subprocess
import sys

import pytest

from gin_env.io import shell

pytestmark = pytest.mark.windows_sample
WORDS = [
    "runs/a",
    r"C:\My runs\a",
    "runs\\",
    "a b\\",
    "",
    "a&b",
    "it's",
    "a,b",
    "@a",
    "$HOME",
    "`x`",
    "é",
    "(a)",
]
WITH_QUOTES = ['{"gin_bonus": 20}', r'exec:"C:\Program Files\node.exe" bot.js']


@pytest.fixture
def as_windows(monkeypatch):
    monkeypatch.setattr(shell, "ON_WINDOWS", True)


def test_windows_keeps_backslashes_and_groups_by_double_quotes(as_windows):
    command = r""""C:\Program Files\node.exe" bots\it's.js \\server\share "a \"b\"" %TEMP%&"""
    words = [r"C:\Program Files\node.exe", r"bots\it's.js", r"\\server\share", 'a "b"', "%TEMP%&"]
    assert shell.split(command) == words


@pytest.mark.parametrize("on_windows", [False, True])
def test_joining_undoes_splitting(monkeypatch, on_windows):
    monkeypatch.setattr(shell, "ON_WINDOWS", on_windows)
    assert shell.split(shell.join(WORDS + WITH_QUOTES)) == WORDS + WITH_QUOTES


def test_a_printed_command_comes_through_this_systems_shell(tmp_path, monkeypatch):
    monkeypatch.setattr(shell, "_shell_in_use", lambda: "cmd")
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    command = shell.for_pasting(sys.executable, tmp_path / "echo.py", *WORDS, *WITH_QUOTES)
    assert json.loads(subprocess.check_output(command, shell=True)) == WORDS + WITH_QUOTES


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("cmd", r'''runs\a "my run" "$(a)" ""^%"b"^%"" "it's ""c""" '''),
        ("pwsh", r"""runs\a "my run" '$(a)' '%b%' 'it''s "c"' """),
        ("powershell", r"""runs\a "my run" '$(a)' '%b%' 'it''s \"c\"' """),
    ],
)
def test_what_windows_shells_would_expand_is_quoted_for_the_one_in_use(as_windows, monkeypatch, name, written):
    monkeypatch.setattr(shell, "_shell_in_use", lambda: name)
    assert shell.for_pasting(r"runs\a", "my run", "$(a)", "%b%", 'it\'s "c"') == written.strip()
