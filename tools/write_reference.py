"""Write docs/reference/ from the docstrings, the commands' help and the config's fields:  make reference"""

import ast
import dataclasses
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args, get_origin

import typer

import gin_agents
import gin_env
from gin_agents.cli import app
from gin_env.io.files import write_atomically
from gin_env.kernels import BUILT_IN_ENCODINGS, RULE_FIELDS

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
CONSTANTS = {
    "BASELINES": "The heuristics that `Simulator.autoplay` can seat.",
    "CARDS": "The 52 cards' names, by index.",
    "ENDINGS": "The ways in which a hand ends, as `Outcomes.ending` numbers them.",
    "MOVES": "The 107 moves as text, by action.",
}


def _table(columns: list[str], rows: list[list[Any]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def _source(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _signature(name: str, function: Any) -> str:
    node = _source(function)
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    result = f" -> {ast.unparse(node.returns)}" if node.returns and node.name != "__init__" else ""
    return f"{name}({ast.unparse(node.args)}){result}"


def members(kind: type) -> Iterator[tuple[str, Any]]:
    """Return the public methods and properties that the project gives a class, less those that override a library's."""
    own = [each for each in kind.__mro__ if each.__module__.startswith("gin_")]
    foreign = {name for each in kind.__mro__ if each not in own for name in vars(each)}
    own = [each for each in own if "is internal" not in (each.__doc__ or "")]
    foreign |= {"text_blocks", "page_blocks"}  # which are how a result shows itself
    for name in dict.fromkeys(name for each in own for name in vars(each)):
        member = inspect.getattr_static(kind, name)
        is_code = inspect.isfunction(member) or isinstance(member, property | cached_property | classmethod)
        if is_code and not name.startswith("_") and name not in foreign:
            yield name, member


def _fields(kind: type) -> Iterator[str]:
    lines = textwrap.dedent(inspect.getsource(kind)).splitlines()
    for node in _source(kind).body:
        if isinstance(node, ast.AnnAssign) and not (name := ast.unparse(node.target)).startswith("_"):
            remark = lines[node.lineno - 1].partition("  # ")[2]
            yield f"- `{name}: {ast.unparse(node.annotation)}`" + (f": {remark}" if remark else "")


def _entry(name: str, thing: Any) -> Iterator[str]:
    yield f"## {name}"
    if name in CONSTANTS:
        yield CONSTANTS[name]
        return
    maker = getattr(thing, "__init__", None) if inspect.isclass(thing) else thing
    if inspect.isfunction(maker) and maker.__code__.co_filename.endswith(".py") and maker.__module__.startswith("gin_"):
        yield f"```python\n{_signature(name, maker)}\n```"
    yield inspect.cleandoc(thing.__doc__)
    if inspect.isclass(thing):
        listed = [] if thing is gin_agents.TrainConfig else list(_fields(thing))
        for part, member in members(thing):
            is_called = inspect.isfunction(member) or isinstance(member, classmethod)
            title = _signature(part, getattr(thing, part)) if is_called else part
            text = " ".join(member.__doc__.split())
            if not is_called:  # a property is listed like a field
                text = re.sub(r"^(Return|Tell) ", "", text)
            listed.append(f"- `{title}`: {text}")
        yield from ["\n".join(listed)] if listed else []


def _package(package: ModuleType) -> Iterator[str]:
    yield from (f"# {package.__name__}", package.__doc__ or "")
    for name in sorted(package.__all__, key=str.lower):
        yield from _entry(name, getattr(package, name))


def _commands() -> Iterator[str]:
    yield "# Commands"
    for name, command in typer.main.get_command(app).commands.items():  # type: ignore[attr-defined]
        rows = []
        for each in command.params:
            title = each.name.upper() if each.param_type_name == "argument" else each.opts[0]
            rows.append(
                [f"`{title}`", "" if each.default is None or each.default is False else f"`{each.default}`", each.help]
            )
        yield from (f"## okgin {name}", command.help, _table(["Argument", "Default", "Meaning"], rows))


def _allowed(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return ", ".join(f"`{each}`" for each in get_args(kind))
    signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    bounds = re.findall(r"\b([gl][et])=(\d+)", repr(kind))
    return ", ".join(f"{signs[sign]} {int(bound):,}" for sign, bound in bounds if int(bound) < 1 << 40)


def _setting_rows(section: type, prefix: str = "") -> Iterator[list[str]]:
    pairs = itertools.pairwise(_source(section).body)
    documented = (
        (node, after) for node, after in pairs if isinstance(node, ast.AnnAssign) and isinstance(after, ast.Expr)
    )
    meanings = {ast.unparse(node.target): ast.literal_eval(after.value) for node, after in documented}
    for field in sorted(dataclasses.fields(section), key=lambda each: dataclasses.is_dataclass(each.type)):
        if isinstance(field.type, type) and dataclasses.is_dataclass(field.type):
            yield from _setting_rows(field.type, f"{field.name}.")
        elif field.name in meanings:
            default = field.default_factory() if callable(field.default_factory) else field.default
            shown = "" if default in (None, (), {}) else f"`{str(default).lower()}`"
            yield [f"`{prefix}{field.name}`", shown, _allowed(field.type), meanings[field.name]]


def _settings() -> Iterator[str]:
    yield from ("# Settings", "## Training", "Put them in a TOML file, or give any of them as `--set KEY=VALUE`.")
    yield _table(["Key", "Default", "Allowed", "Meaning"], list(_setting_rows(gin_agents.TrainConfig)))
    presets = {name: gin_env.Rules.preset(name) for name in ("oklahoma", "club", "standard")}
    rows = []
    for field in RULE_FIELDS:
        allowed = ", ".join(f"`{each}`" for each in field.choices) or f"{field.low} to {field.high:,}"
        rows.append(
            [f"`{field.name}`", field.meaning, allowed, *(getattr(each, field.name) for each in presets.values())]
        )
    yield from ("## House rules", _table(["Field", "Meaning", "Allowed", *(f"`{name}`" for name in presets)], rows))


def _encodings() -> Iterator[str]:
    yield "# Encodings"
    for encoding in BUILT_IN_ENCODINGS:
        rows = [
            [
                f"`{name}`",
                " × ".join(map(str, block.shape)),
                "" if name in ("hand", "cards") else ", ".join(block.features),
            ]
            for name, block in encoding.blocks.items()
        ]
        yield from (f"## {encoding.name}", f"Version {encoding.version}, with {encoding.size} entries.")
        yield _table(["Block", "Shape", "Features"], rows)


def pages() -> dict[str, str]:
    parts = {"gin_env": _package(gin_env), "gin_agents": _package(gin_agents), "commands": _commands()}
    parts |= {"settings": _settings(), "encodings": _encodings()}
    header = "<!-- Written by tools/write_reference.py. Change the source, and run `make reference`. -->"
    return {f"{name}.md": "\n\n".join([header, *paragraphs]) + "\n" for name, paragraphs in parts.items()}


if __name__ == "__main__":
    for file, text in pages().items():
        write_atomically(FOLDER / file, text)
