"""Keep each run's evaluations in its folder, so that a sweep which goes on plays only what is missing."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from gin_agents.players.names import parse_name
from gin_agents.sweeps.jobs import Figures
from gin_agents.sweeps.plan import SWEEP_VERSION, Plan, PlannedRun
from gin_env.io.errors import InputError
from gin_env.io.files import write_atomically
from gin_env.io.versions import DamagedFileError, read_document

_FIELDS = {"evaluation": dict, "pairing": dict}


class Evaluations:
    """An opponent is a player's name, or another run's. A `fingerprint` says which contents it had."""

    def __init__(self, plan: Plan, tell: Callable[[str], None]) -> None:
        self._plan = plan
        self._tell = tell

    def _path(self, run: PlannedRun, opponent: str) -> Path:
        mark = "" if opponent == self._plan.opponents[0] else "-" + hashlib.sha256(opponent.encode()).hexdigest()[:12]
        return self._plan.out / run.name / f"evaluation{mark}.json"

    def _read(self, run: PlannedRun, opponent: str) -> dict | None:
        path = self._path(run, opponent)
        try:
            document = read_document(path, "a run's evaluation", SWEEP_VERSION, _FIELDS) if path.exists() else None
        except DamagedFileError as error:
            self._tell(f"{error}. The run will be evaluated again.")
            return None
        return document if document and document["evaluation"] == self._plan.evaluation(opponent) else None

    def against_player(self, run: PlannedRun, opponent: str, fingerprint: str | None) -> Figures | None:
        if not (document := self._read(run, opponent)):
            return None
        name = parse_name(opponent)
        if "opponent_fingerprint" not in document:  # an older sweep has only the name, which is enough for ours
            return document["pairing"] if name.kind == "shipped" or not name.files() else None
        if document["opponent_fingerprint"] != fingerprint:
            raise InputError(
                f"{name.text} has changed since the runs in {self._plan.out} were evaluated against it: undo the "
                "change, or give it another name in [evaluate] to evaluate them all again"
            )
        return document["pairing"]

    def against_run(self, run: PlannedRun, other: PlannedRun, fingerprint: str | None) -> Figures | None:
        document = self._read(run, other.name)
        return document["pairing"] if document and document.get("opponent_fingerprint") == fingerprint else None

    def store(self, run: PlannedRun, opponent: str, fingerprint: str | None, figures: Figures) -> None:
        document = {"version": SWEEP_VERSION, "evaluation": self._plan.evaluation(opponent), "pairing": figures}
        document["opponent_fingerprint"] = fingerprint
        write_atomically(self._path(run, opponent), json.dumps(document, indent=2) + "\n")
