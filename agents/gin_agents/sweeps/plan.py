"""Read a sweep file, and expand it into runs."""

import hashlib
import itertools
import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gin_agents.arena.schedule import DEFAULT_MATCHES, MAX_GAMES
from gin_agents.training.config import TrainConfig, apply_overrides, is_section, make_config
from gin_agents.training.config_files import find_recipe, read_toml
from gin_env.io.arguments import known_keys, true_or_false, whole_number
from gin_env.io.errors import InputError, brief
from gin_env.io.files import PathLike, user_path
from gin_env.io.versions import check_version
from gin_env.positions.rules import as_rules

SWEEP_VERSION = 1
MAX_RUNS = 10_000
_KEYS = ("version", "out", "seeds", "base", "grid", "arms", "evaluate")
_EVALUATE_KEYS = ("opponent", "opponents", "head_to_head", "hands", "matches", "rules", "seed")
_MOST_HEAD_TO_HEAD = 16  # settings


@dataclass(frozen=True)
class PlannedRun:
    name: str  # of its folder
    setting: str  # its values on the grid, as text
    config: TrainConfig = field(compare=False)
    reference: str = ""  # the setting that it is compared with


class Meeting(NamedTuple):
    first: PlannedRun
    second: PlannedRun

    @property
    def name(self) -> str:
        return f"{self.first.name} against {self.second.name}"


@dataclass(frozen=True)
class Plan:
    out: Path
    runs: list[PlannedRun]
    opponents: list[str]
    terms: dict[str, Any]  # arguments of `evaluate`
    head_to_head: bool

    def evaluation(self, opponent: str) -> dict[str, Any]:
        """Return what a stored evaluation must have been made with."""
        return {"opponent": opponent, **self.terms}


def read_plan(source: PathLike | Mapping[str, Any], out: PathLike | None = None) -> Plan:
    """Every run is checked here, so that a mistake shows before any starts.

    A sweep that has begun keeps the defaults that it began with, also for runs that are added to it later.
    """
    if isinstance(source, Mapping):
        raw = source
        label = "the sweep"
    else:
        raw = read_toml(find_recipe(source), "a sweep file")
        label = os.fspath(source)
    try:
        check_version("the sweep file", raw.get("version", SWEEP_VERSION), SWEEP_VERSION)
        data = known_keys("sweep key", raw, _KEYS)
        if not data.keys() & {"grid", "arms", "seeds"}:
            raise InputError("a sweep needs a [grid], [arms] or a list of seeds")
        for key, kind, wanted in (
            ("out", str, "text"),
            ("seeds", list, "a list"),
            *((k, dict, "a table") for k in _KEYS[3:]),
        ):
            if not isinstance(data.get(key, kind()), kind):
                raise InputError(f"{key} must be {wanted}, not {brief(data[key])}")
        if isinstance(source, Mapping) and not (out or data.get("out")):
            raise InputError("a dictionary has no file's name to call the folder by, so give out")
        folder = user_path(out or data.get("out") or Path("sweeps") / Path(label).stem)
        base = _version_in_use(folder) | data.get("base", {})
        arms = _read_arms(data.get("arms"))
        runs = _expand(base, arms, _flatten(data.get("grid", {})), data.get("seeds", [0]))
        evaluation = known_keys("key of [evaluate]", data.get("evaluate", {}), _EVALUATE_KEYS)
        return Plan(folder, runs, _opponents(evaluation), _terms(evaluation, runs), _head_to_head(evaluation, runs))
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def _version_in_use(folder: Path) -> dict[str, Any]:
    stored = next(folder.glob("*-seed*/config.toml"), None)
    return {"version": read_toml(stored, "a run's config", stored=True).get("version", 1)} if stored else {}


def _flatten(grid: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    """TOML reads an unquoted `ppo.entropy` as a table, and a quoted one as a key: take both."""
    axes: dict[str, list[Any]] = {}
    for key, values in grid.items():
        if isinstance(values, dict):
            axes |= _flatten(values, f"{prefix}{key}.")
        elif isinstance(values, list) and values:
            axes[f"{prefix}{key}".strip()] = values
        else:
            raise InputError(f"grid.{prefix}{key} must be a list of one or more values, not {brief(values)}")
    return axes


def _read_arms(given: dict[str, Any] | None) -> dict[str, list[tuple[str, Any]]]:
    """Return each arm's changes to the base, by dotted key. Without arms there is one that has no name."""
    if given == {}:
        raise InputError("[arms] needs one or more named arms, such as [arms.baseline]")
    arms: dict[str, list[tuple[str, Any]]] = {}
    for name, changes in (given or {}).items():
        if not isinstance(changes, dict) or not name.strip() or name.strip() in arms:
            raise InputError(f"arms.{name} must be a table of settings under a name of its own, as in [arms.baseline]")
        arms[name.strip()] = []
        for key, value in changes.items():
            if isinstance(value, dict) and is_section(key.strip().lower()):
                arms[name.strip()] += [(f"{key}.{part}", item) for part, item in value.items()]
            else:
                arms[name.strip()].append((key, value))
    return arms or {"": []}


def _expand(
    base: dict[str, Any], arms: dict[str, list[tuple[str, Any]]], axes: dict[str, list[Any]], seeds: list[Any]
) -> list[PlannedRun]:
    changed = {key.strip().lower() for changes in arms.values() for key, _ in changes}
    if reserved := {key.strip().lower() for key in (*base, *axes, *changed)} & {"seed", "out"}:
        raise InputError(f"the sweep sets each run's {min(reserved)}: use the top-level keys seeds and out")
    if both := changed & {key.lower() for key in axes}:
        raise InputError(f"{min(both)} is set by an arm and by the grid")
    count = len(arms) * math.prod(map(len, axes.values())) * len(seeds)
    whole_number("the number of runs (arms × grid × seeds)", count, 1, MAX_RUNS)
    runs: dict[str, PlannedRun] = {}
    references: dict[
        tuple[str, ...], str
    ] = {}  # the first arm at each point of the grid; without arms, the first point
    for *values, arm, seed in itertools.product(*axes.values(), arms, seeds):
        chosen = list(zip(axes, values, strict=True))
        try:
            config = make_config(apply_overrides(base, [*arms[arm], *chosen, ("seed", seed)]))
        except InputError as error:
            raise InputError(f"in the arm {arm!r}, {error}" if arm else error) from None
        if config.init and any(key.lower().startswith("network") for key, _ in (*arms[arm], *chosen)):
            raise InputError("init fixes the network, so the grid and the arms cannot vary it")
        texts = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in chosen]
        # Named for the values, whatever their order, so that a grid can grow and keep its finished runs.
        identity, setting = (
            separator.join(filter(None, [arm, *each])) or "base"
            for separator, each in ((",", sorted(texts)), (", ", texts))
        )
        slug = re.sub(r"[^a-z0-9_.=,-]+", "_", identity.lower())
        name = f"{slug[:80]}-{hashlib.sha256(identity.encode()).hexdigest()[:6]}-seed{seed}"
        if name in runs:
            raise InputError(f"the run {identity} with seed {seed} is listed twice")
        runs[name] = PlannedRun(name, setting, config, references.setdefault(tuple(texts) if arm else (), setting))
    return list(runs.values())


def _opponents(given: dict[str, Any]) -> list[str]:
    if "opponent" in given and "opponents" in given:
        raise InputError("[evaluate] takes opponent or opponents, not both")
    named = given.get("opponents", given.get("opponent", "greedy"))
    names = named if isinstance(named, list) else [named]
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"evaluate.opponent must be a player's name, or a list of them, not {brief(named)}")
    return list(dict.fromkeys(names))


def _head_to_head(given: dict[str, Any], runs: list[PlannedRun]) -> bool:
    is_wanted = true_or_false("evaluate.head_to_head", given.get("head_to_head", False))
    if is_wanted:
        whole_number("for head_to_head, the settings", len({run.setting for run in runs}), 2, _MOST_HEAD_TO_HEAD)
    return is_wanted


def _terms(given: dict[str, Any], runs: list[PlannedRun]) -> dict[str, Any]:
    if "hands" in given and "matches" in given:
        raise InputError("[evaluate] takes hands or matches, not both")
    trained_under = {run.config.rule_sets[0] for run in runs}
    if "rules" not in given and len(trained_under) > 1:
        raise InputError("the runs train under different rules: set evaluate.rules to those to compare them under")
    unit = "hands" if "hands" in given else "matches"
    return {
        unit: whole_number(f"evaluate.{unit}", given.get(unit, DEFAULT_MATCHES), 1, MAX_GAMES),
        "rules": as_rules(given.get("rules", trained_under.pop())).to_json(),
        "seed": whole_number("evaluate.seed", given.get("seed", 0), 0, (1 << 63) - 1),
    }
