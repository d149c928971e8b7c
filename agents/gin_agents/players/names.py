"""Take a player's name apart. This is the only place that knows how names are written."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gin_agents.players.run_files import BEST, playable
from gin_env import BASELINES
from gin_env.io import shell
from gin_env.io.errors import InputError, brief, unknown
from gin_env.io.files import PathLike, user_path
from gin_env.io.fingerprints import fingerprint_of, with_local_imports

BUILT_IN = (*BASELINES, "expert", "champion")  # those that a lone player meets in the arena
SHIPPED = {name: Path(__file__).with_name(f"{name}.onnx") for name in ("champion-1", "champion-2")}
SHIPPED["champion"] = SHIPPED["champion-2"]
WRAPPERS = ("level", "sampled", "search")  # the kinds that hold a trained bot
_PREFIXES = ("py", "exec", "stateful", "eaai", "sb3", *WRAPPERS, "stranger")
SEARCH_WORLDS = 256
_NUMBER = r"-?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?"


@dataclass(frozen=True)
class Name:
    """By kind, the parts are these.

    baseline, expert, shipped, crowd, stranger   its own name          bot, checkpoint   a path
    py      the file or module, and the class           eaai              the class path, and the class
    sb3     the model, and perhaps its statistics       exec, stateful    the words of the command
    level, sampled, search   the level, the temperature or the worlds, and a player's name
    """

    text: str
    kind: str
    parts: tuple[str, ...]

    @property
    def path(self) -> Path:
        return SHIPPED[self.parts[0]] if self.kind == "shipped" else user_path(self.parts[0])

    def with_files(self, replace: Callable[[str], str]) -> str:
        """Return the name with each local file or folder that it needs replaced."""
        first, *rest = self.parts
        if self.kind in ("bot", "checkpoint"):
            return replace(first)
        if self.kind == "sb3":
            return "sb3:" + ":".join(map(replace, self.parts))
        if self.kind == "py":
            file = first if first.lower().endswith(".py") else first + ".py"
            return f"py:{replace(file)}:{rest[0]}" if os.path.isfile(os.path.expanduser(file)) else self.text
        if self.kind in WRAPPERS:
            return f"{self.kind}:{first}:{parse_name(rest[0]).with_files(replace)}"
        if self.kind == "eaai":
            entries = (replace(entry) if os.path.exists(entry) else entry for entry in first.split(os.pathsep))
            return f"eaai:{os.pathsep.join(entries)}:{rest[0]}"
        if self.kind in ("exec", "stateful"):
            local = os.path.dirname(first) and not os.path.isabs(first)
            words = [replace(first) if local else first, *(replace(w) if _is_player_file(w) else w for w in rest)]
            return f"{self.kind}:{shell.join(words)}"
        return self.text

    def fingerprint(self) -> str:
        """Digest the contents of its files, and the rest of the name."""
        if self.kind in WRAPPERS:
            return fingerprint_of(self.kind, float(self.parts[0]), parse_name(self.parts[1]).fingerprint())
        if self.kind in ("shipped", "bot", "checkpoint"):
            return fingerprint_of(playable(self.path)[0] if self.path.is_dir() else self.path)

        def contents(text: str) -> str:
            path = user_path(text)
            path = path / BEST if (path / BEST).exists() else path
            return fingerprint_of(path) if path.exists() else text

        return fingerprint_of(self.with_files(contents), *self._other_command_files())

    def _other_command_files(self) -> Iterator[Path]:
        """Find those that a command names as its program, as `--key=FILE`, as `-m MODULE` or in a class path."""
        if self.kind not in ("exec", "stateful"):
            return
        places = [self.parts[0]] if os.path.dirname(self.parts[0]) else []
        for option, word in itertools.pairwise(self.parts):
            if option == "-m":
                places += [word.replace(".", os.sep) + ending for ending in (".py", f"{os.sep}__main__.py")]
            if option in ("-cp", "-classpath"):
                yield from (file for entry in word.split(os.pathsep) for file in sorted(Path(entry).rglob("*.class")))
                places += word.split(os.pathsep)
            places.append(word.partition("=")[2])
        yield from map(Path, filter(os.path.isfile, places))

    def files(self) -> list[Path]:
        """Return every local file that it is loaded from, or that belongs to its run."""
        found = [self.path] if self.kind == "shipped" else []

        def note(text: str) -> str:
            path = user_path(text)
            found.extend(
                [
                    *path.glob("**/*.safetensors"),
                    *path.glob("config.toml"),
                    *path.glob("summary.json"),
                    *path.glob("metrics.csv"),
                    *(with_local_imports(path) if path.is_file() else [path]),
                ]
            )
            return text

        self.with_files(note)
        return found


def _is_player_file(word: str) -> bool:
    return os.path.isfile(word) or os.path.isfile(os.path.join(word, BEST))


def parse_name(name: PathLike) -> Name:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"a player is named by a string or a path, not {brief(name)}")
    text = os.fspath(name).strip()
    word = text.lower() if isinstance(name, str) else ""
    if word in (*BUILT_IN, *SHIPPED, "crowd"):
        return Name(word, "baseline" if word in BASELINES else "shipped" if word in SHIPPED else word, (word,))
    prefix, colon, _ = word.partition(":")
    if colon and prefix in _PREFIXES:
        return Name(text, prefix, _split(prefix, text.partition(":")[2].strip(), text))
    path = user_path(text)
    if not text or not os.path.exists(path):
        if os.path.dirname(text) or "." in text:
            raise InputError(f"no such player file or run folder: {text}")
        forms = ", ".join(f"{each}:" for each in _PREFIXES)
        raise InputError(
            f"{unknown('player', text, (*BUILT_IN, 'crowd'))}, or give a run folder, a bot file, or one of {forms}"
        )
    if path.suffix.lower() == ".zip":
        raise InputError(f"loading {text} would unpickle it, which can run code. If you trust it, write sb3:{text}")
    return Name(text, "checkpoint" if path.is_dir() or path.suffix.lower() == ".safetensors" else "bot", (text,))


def _split(prefix: str, rest: str, text: str) -> tuple[str, ...]:
    if prefix == "sb3":
        both = None if os.path.exists(rest) else re.fullmatch(r"(.*\.zip)\s*:\s*(.+)", rest, re.IGNORECASE)
        return both.groups() if both else (rest,)
    if prefix == "stranger":
        return (rest,)
    if prefix == "level":
        level = re.fullmatch(rf"({_NUMBER})(?:\s*:(.+))?", rest, re.DOTALL)
        if not level or not 0 <= float(level[1]) <= 5:
            raise InputError(f"write level:0 to level:5, or level:2.5:PLAYER for another bot, not {brief(text)}")
        return level[1], level[2] or "champion"
    if prefix == "sampled":
        given = re.fullmatch(rf"({_NUMBER}|nan|inf)\s*:(.*)", rest, re.DOTALL)
        if given and not 0 <= float(given[1]) <= 1000:
            raise InputError(f"a temperature is from 0 to 1,000, as in sampled:0.5:champion, not {brief(text)}")
        return given.groups() if given else ("1", rest)
    if prefix == "search":
        worlds = re.fullmatch(r"(-?\d{1,18})\s*:(.*)", rest, re.DOTALL)
        return worlds.groups() if worlds else (str(SEARCH_WORLDS), rest)
    if prefix in ("py", "eaai"):
        source, _, attribute = rest.rpartition(":")
        if not source.strip() or not attribute.strip():
            form = "py:FILE.py:CLASS or py:MODULE:CLASS" if prefix == "py" else "eaai:CLASSPATH:CLASS"
            raise InputError(f"write {form}, not {brief(text)}")
        return source.strip(), attribute.strip()
    try:
        command = shell.split(rest)  # quotes work as in a shell, but no shell runs
    except ValueError as error:
        raise InputError(f"cannot read the command in {brief(text)}: {error}") from None
    if not command:
        raise InputError(f'{prefix}: needs a command, as in "{prefix}:node bot.js"')
    return tuple(command)
