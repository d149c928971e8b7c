"""Run a sweep: skip what is finished, resume the rest, and let no failure stop the others."""

import json
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from gin_agents.loading.identity import identity_of
from gin_agents.loading.loader import load_player
from gin_agents.loading.packing import pack
from gin_agents.parallel.executors import Executor, available_cores, open_executor
from gin_agents.parallel.interrupts import first_done
from gin_agents.players.names import parse_name
from gin_agents.sweeps import stored
from gin_agents.sweeps.jobs import Outcome, pack_run, train_and_evaluate, train_remotely, unpack_run
from gin_agents.sweeps.plan import SWEEP_VERSION, Plan, PlannedRun, read_plan
from gin_agents.sweeps.plotting import plot_curves, plot_results
from gin_agents.sweeps.summary import SweepResults, summarise
from gin_agents.training.config import TrainConfig
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.launch import check_config
from gin_env.game.player import Player
from gin_env.io.errors import Failure, InputError
from gin_env.io.files import PathLike, write_atomically
from gin_env.io.versions import DamagedFileError, read_document

REPORT_HOME_SECONDS = 120.0  # on a cluster, a run reports home this often, so this is the most that a lost node costs
_EVALUATION = "evaluation.json"


def sweep(
    path: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    on_event: Callable[[str], None] | None = None,
) -> SweepResults:
    """Train and evaluate every run of a sweep: a file, a shipped one's name, or a dictionary with a file's keys.

    By default every core is used.
    """
    plan = read_plan(path, out)
    stored.check_folder(plan)
    players = _checked_players(plan)
    # Before any plug-in is tried out, which may change what it holds.
    ingredients = {run.name: stored.ingredients_of(run.config, players) for run in plan.runs}
    _check_configs(plan)
    if not ray:  # whose nodes have devices of their own
        _check_devices(plan)
    for run in plan.runs:
        stored.check_unchanged(plan, run, ingredients[run.name])
    cores = max(run.config.threads * run.config.workers for run in plan.runs)
    if workers is None:
        workers = 1 if ray else min(max(available_cores() // cores, 1), len(plan.runs))
    with open_executor(workers, ray, cores, isolated=True) as executor, RunFolder(plan.out).locked(tidy=False):
        return _Sweep(plan, players, ingredients, executor, on_event or (lambda event: None)).run()


def _checked_players(plan: Plan) -> dict[str, Player]:
    """Return the players by name. They are closed again, and serve only to say what each job must load."""
    configs = [run.config for run in plan.runs]
    names = {name for config in configs for name in (*config.players, config.init) if name}
    players = {}
    for name in sorted(names | {plan.evaluation["opponent"]}):
        with load_player(name) as player:
            for rules in {rules for config in configs if name in config.players for rules in config.rule_sets}:
                player.check_rules(rules)
        players[name] = player
    return players


def _check_configs(plan: Plan) -> None:
    configs = [run.config for run in plan.runs]
    for run in plan.runs:
        check_config(run.config)
        if run.config.init and len({each.observation for each in configs if each.init == run.config.init}) > 1:
            _check_observation_applies(run.config)


def _check_devices(plan: Plan) -> None:
    for device, precision in {(run.config.device, run.config.precision) for run in plan.runs}:
        if device != "cpu":
            from gin_agents.models.compute import Compute  # late, as it needs torch

            Compute.choose(device, precision)


def _check_observation_applies(config: TrainConfig) -> None:
    from gin_agents.models.weights import read_any_weights
    from gin_agents.training.runs.startup import inheriting

    with warnings.catch_warnings(action="ignore"):
        fixed = inheriting(config, read_any_weights(config.init or "")).observation
    if fixed != config.observation:
        raise InputError(f"init {config.init} reads {fixed!r}, so the sweep cannot give it {config.observation!r}")


class _Sweep:
    def __init__(
        self,
        plan: Plan,
        players: dict[str, Player],
        ingredients: dict[str, dict[str, str | None]],
        executor: Executor,
        on_event: Callable[[str], None],
    ) -> None:
        self._players = players
        self._ingredients = ingredients
        self._opponent_fingerprint = identity_of(players[plan.evaluation["opponent"]]).fingerprint
        self._plan = plan
        self._executor = executor
        self._tell = on_event
        self._pairings: dict[str, dict[str, Any]] = {}
        self._failures: dict[str, str] = {}

    def run(self) -> SweepResults:
        waiting = deque(run for run in self._plan.runs if not self._already_evaluated(run))
        self._tell(f"{len(self._plan.runs)} runs in {self._plan.out}, of which {len(self._pairings)} are finished")
        running: dict[Future[Outcome], PlannedRun] = {}
        while waiting or running:
            while waiting and len(running) < self._executor.slots:
                running[self._submit(waiting[0])] = waiting[0]
                waiting.popleft()
            for future in first_done(running):
                run = running.pop(future)
                try:
                    if not self._take_in(run, future.result()):
                        waiting.appendleft(run)
                except Exception as error:
                    self._failures[run.name] = str(error) or type(error).__name__
                    self._tell(f"failed: {run.name}")
                    if not isinstance(error, InputError | Failure | OSError):
                        traceback.print_exception(error)  # a bug, which the summary's one line would hide
        results = summarise(self._plan, self._pairings, dict(sorted(self._failures.items())))
        if results.settings:
            plot_results(self._plan, results.settings)
            plot_curves(self._plan, results.settings)
        return results

    def _already_evaluated(self, run: PlannedRun) -> bool:
        path = self._plan.out / run.name / _EVALUATION
        if path.exists():
            try:
                document = read_document(
                    path, "a run's evaluation", SWEEP_VERSION, {"evaluation": dict, "pairing": dict}
                )
            except DamagedFileError as error:
                self._tell(f"{error}. The run will be evaluated again.")
                return False
            if document["evaluation"] == self._plan.evaluation and self._is_todays_opponent(document):
                self._pairings[run.name] = document["pairing"]
        return run.name in self._pairings

    def _is_todays_opponent(self, evaluated: dict[str, Any]) -> bool:
        """An older sweep recorded only the name, which is enough for a player that is not in the user's files."""
        name = parse_name(self._plan.evaluation["opponent"])
        if "opponent_fingerprint" not in evaluated:
            return name.kind == "shipped" or not name.files()
        if evaluated["opponent_fingerprint"] != self._opponent_fingerprint:
            raise InputError(
                f"{name.text} has changed since the runs in {self._plan.out} were evaluated against it: undo the "
                "change, or give it another name in [evaluate] to evaluate them all again"
            )
        return True

    def _submit(self, run: PlannedRun) -> Future[Outcome]:
        folder = RunFolder(self._plan.out / run.name)
        config = run.config
        evaluation = self._plan.evaluation
        remote = not self._executor.shares_disk
        names = {*config.players, evaluation["opponent"], *filter(None, [config.init])}
        try:
            packed_players = {name: pack(self._players[name], with_files=remote) for name in names}
            if not folder.config.exists():
                stored.note_ingredients(folder, self._ingredients[run.name])
        except InputError as error:
            failed: Future[Outcome] = Future()
            failed.set_exception(error)
            return failed
        if remote:
            return self._executor.submit(
                train_remotely, pack_run(folder), config, evaluation, packed_players, REPORT_HOME_SECONDS
            )
        return self._executor.submit(train_and_evaluate, folder.path, config, evaluation, packed_players)

    def _take_in(self, run: PlannedRun, outcome: Outcome) -> bool:
        """Store a job's outcome, and say whether the run is done."""
        folder = RunFolder(self._plan.out / run.name)
        if outcome.files:
            with folder.locked():
                unpack_run(outcome.files, folder)
                folder.prune(folder.read_summary()["steps"], run.config.checkpoints.keep)
        if outcome.pairing is None:
            return False
        document = {"version": SWEEP_VERSION, "evaluation": self._plan.evaluation, "pairing": outcome.pairing}
        document["opponent_fingerprint"] = self._opponent_fingerprint
        write_atomically(folder.path / _EVALUATION, json.dumps(document, indent=2) + "\n")
        self._pairings[run.name] = outcome.pairing
        self._tell(f"finished {len(self._pairings)} of {len(self._plan.runs)}: {run.name}")
        return True
