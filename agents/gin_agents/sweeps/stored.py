"""Check that what a sweep's folder holds was made from what its file asks for now."""

import contextlib
import json
import warnings
from collections.abc import Mapping

from gin_agents.loading.identity import identity_of
from gin_agents.loading.loader import load_player
from gin_agents.players.names import parse_name
from gin_agents.sweeps.plan import SWEEP_VERSION, Plan, PlannedRun
from gin_agents.training.config import TrainConfig
from gin_agents.training.ingredients import plugin_fingerprints
from gin_agents.training.runs.folder import RunFolder
from gin_env.game.player import Player
from gin_env.io.errors import InputError
from gin_env.io.files import check_writable, write_atomically
from gin_env.io.versions import read_document

_INGREDIENTS = "ingredients.json"
_OUTPUTS = ("results.json", "results.csv", "results.png", "curves.png")


def check_folder(plan: Plan) -> None:
    """The sweep names its own outputs, so it must not replace files of those names that are somebody else's."""
    check_writable(plan.out / _OUTPUTS[0])
    is_a_sweeps = any(path.is_dir() for path in plan.out.glob("*-seed*"))
    for path in (plan.out / name for name in _OUTPUTS):
        if path.exists() and not is_a_sweeps:
            raise InputError(f"{path} is not from a sweep, and would be overwritten: choose another out")


def ingredients_of(config: TrainConfig, players: Mapping[str, Player]) -> dict[str, str | None]:
    """Return the fingerprint of each player and plug-in that a run is made from."""
    names = filter(None, [*config.players, config.init])
    return {f"the player {name}": identity_of(players[name]).fingerprint for name in names} | plugin_fingerprints(
        config
    )


def note_ingredients(folder: RunFolder, ingredients: Mapping[str, str | None]) -> None:
    document = {"version": SWEEP_VERSION, "fingerprints": ingredients}
    write_atomically(folder.path / _INGREDIENTS, json.dumps(document, indent=2) + "\n")


def check_unchanged(plan: Plan, run: PlannedRun, ingredients: Mapping[str, str | None]) -> None:
    """Runs of different settings, players or plug-ins must not be compared as one experiment."""
    folder = RunFolder(plan.out / run.name)
    if not folder.config.exists():
        return
    _check_settings(folder, run.config)
    path = folder.path / _INGREDIENTS
    if not path.exists():
        if _needs_users_files(run.config):
            unknown = "does not record which versions of its players and plug-ins it was trained with"
            warnings.warn(f"{plan.out} {unknown}. If they have changed, use another out", stacklevel=1)
        return
    stored = read_document(path, "a run's ingredients", SWEEP_VERSION, {"fingerprints": dict})["fingerprints"]
    for what, fingerprint in ingredients.items():
        if stored.get(what) != fingerprint:
            advice = "undo the change, delete the runs that used it, or use another out"
            raise InputError(f"{what} has changed since {folder.path} was trained: {advice}")


def _needs_users_files(config: TrainConfig) -> bool:
    names = map(parse_name, filter(None, [*config.players, config.init]))
    return bool(plugin_fingerprints(config)) or any(name.kind != "shipped" and name.files() for name in names)


def _check_settings(folder: RunFolder, config: TrainConfig) -> None:
    stored = folder.read_config().to_dict()
    wanted = config.to_dict()
    inherited = ("network", "observation") if config.init else ()
    if stored["tables"] < wanted["tables"]:
        wanted["tables"] = _tables_in_use(config)
    for key in (stored | wanted).keys() - inherited:
        if stored.get(key) != wanted.get(key):
            raise InputError(f"{folder.path} was trained with another {key!r}: undo the change, or use another out")


def _tables_in_use(config: TrainConfig) -> int:
    from gin_agents.training.league import tables_for

    with contextlib.ExitStack() as stack:
        return tables_for(config, {name: stack.enter_context(load_player(name)) for name in config.players})
