"""Run a sweep: skip what is finished, resume the rest, and let no failure stop the others."""

import itertools
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar

from gin_agents.loading.identity import identity_of
from gin_agents.loading.loader import load_player
from gin_agents.loading.packing import pack
from gin_agents.parallel.executors import Executor, available_cores, open_executor
from gin_agents.parallel.interrupts import first_done
from gin_agents.reporting.terminal import tell
from gin_agents.sweeps import stored
from gin_agents.sweeps.evaluations import Evaluations
from gin_agents.sweeps.jobs import Figures, Outcome, pack_run, play, train_and_evaluate, train_remotely, unpack_run
from gin_agents.sweeps.plan import Meeting, Plan, PlannedRun, read_plan
from gin_agents.sweeps.plotting import plot_curves, plot_results
from gin_agents.sweeps.summary import SweepResults, summarise
from gin_agents.training.config import TrainConfig
from gin_agents.training.runs.folder import RunFolder
from gin_agents.training.runs.launch import check_config
from gin_env.game.player import Player
from gin_env.io.errors import Failure, InputError
from gin_env.io.files import PathLike
from gin_env.io.fingerprints import fingerprint_of

REPORT_HOME_SECONDS = 120.0  # on a cluster, a run reports home this often, so this is the most that a lost node costs
Job = TypeVar("Job", PlannedRun, Meeting)


def sweep(
    path: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    on_event: Callable[[str], None] | None = None,
) -> SweepResults:
    """Train and evaluate every run of a sweep: a file, a shipped one's name, or a dictionary with a file's keys.

    By default every core is used, and each event is printed on standard error.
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
        return _Sweep(plan, players, ingredients, executor, on_event or tell).run()


def _checked_players(plan: Plan) -> dict[str, Player]:
    """Return the players by name. They are closed again, and serve only to say what each job must load."""
    configs = [run.config for run in plan.runs]
    names = {name for config in configs for name in (*config.players, config.init) if name}
    players = {}
    for name in sorted(names | set(plan.opponents)):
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
        self._fingerprints = {name: identity_of(players[name]).fingerprint for name in plan.opponents}
        self._plan = plan
        self._executor = executor
        self._tell = on_event
        self._stored = Evaluations(plan, on_event)
        self._pairings: dict[str, dict[str, Figures]] = {run.name: {} for run in plan.runs}  # by run and opponent
        self._failures: dict[str, str] = {}

    def run(self) -> SweepResults:
        plan = self._plan
        for run, opponent in itertools.product(plan.runs, plan.opponents):
            if figures := self._stored.against_player(run, opponent, self._fingerprints[opponent]):
                self._pairings[run.name][opponent] = figures
        self._tell(f"{len(plan.runs)} runs in {plan.out}, of which {len(self._finished())} are finished")
        self._work_through([run for run in plan.runs if self._unplayed(run)], self._train, self._take_in)
        finished = {run.name: self._pairings[run.name] for run in self._finished()}
        meetings = self._play_head_to_head() if plan.head_to_head else {}
        results = summarise(plan, finished, meetings, dict(sorted(self._failures.items())))
        if results.settings:
            plot_results(plan, results.settings)
            plot_curves(plan, list(dict.fromkeys(each.setting for each in results.settings)))
        return results

    def _unplayed(self, run: PlannedRun) -> list[str]:
        return [name for name in self._plan.opponents if name not in self._pairings[run.name]]

    def _finished(self) -> list[PlannedRun]:
        return [run for run in self._plan.runs if not self._unplayed(run)]

    def _work_through(
        self, jobs: list[Job], submit: Callable[[Job], Future[Any]], take_in: Callable[[Job, Any], bool]
    ) -> None:
        """`take_in` is given a job's result, and says whether the job is done or must be submitted again."""
        waiting = deque(jobs)
        running: dict[Future[Any], Job] = {}
        while waiting or running:
            while waiting and len(running) < self._executor.slots:
                job = waiting.popleft()
                try:
                    running[submit(job)] = job
                except InputError as error:
                    self._note_failure(job.name, error)
            for future in first_done(running) if running else ():
                job = running.pop(future)
                try:
                    if not take_in(job, future.result()):
                        waiting.appendleft(job)
                except Exception as error:
                    self._note_failure(job.name, error)

    def _note_failure(self, name: str, error: Exception) -> None:
        self._failures[name] = str(error) or type(error).__name__
        self._tell(f"failed: {name}")
        if not isinstance(error, InputError | Failure | OSError):
            traceback.print_exception(error)  # a bug, which the summary's one line would hide

    def _train(self, run: PlannedRun) -> Future[Outcome]:
        folder = RunFolder(self._plan.out / run.name)
        config = run.config
        remote = not self._executor.shares_disk
        names = {*config.players, *self._plan.opponents, *filter(None, [config.init])}
        packed_players = {name: pack(self._players[name], with_files=remote) for name in names}
        if not folder.config.exists():
            stored.note_ingredients(folder, self._ingredients[run.name])
        arguments = (config, self._unplayed(run), self._plan.terms, packed_players)
        if remote:
            return self._executor.submit(train_remotely, pack_run(folder), *arguments, REPORT_HOME_SECONDS)
        return self._executor.submit(train_and_evaluate, folder.path, *arguments)

    def _take_in(self, run: PlannedRun, outcome: Outcome) -> bool:
        folder = RunFolder(self._plan.out / run.name)
        if outcome.files:
            with folder.locked():
                unpack_run(outcome.files, folder)
                folder.prune(folder.read_summary()["steps"], run.config.checkpoints.keep)
        if outcome.pairings is None:
            return False
        for opponent, figures in outcome.pairings.items():
            self._stored.store(run, opponent, self._fingerprints[opponent], figures)
        self._pairings[run.name] |= outcome.pairings
        self._tell(f"finished {len(self._finished())} of {len(self._plan.runs)}: {run.name}")
        return True

    def _play_head_to_head(self) -> dict[Meeting, Figures]:
        """Each run meets the other settings' runs of the same seed."""
        pairs = itertools.combinations(self._finished(), 2)
        meetings = [Meeting(first, second) for first, second in pairs if first.config.seed == second.config.seed]
        fingerprints = {}
        played = {}
        for meeting in meetings:
            fingerprints[meeting] = fingerprint_of(*(RunFolder(self._plan.out / run.name).best for run in meeting))
            if figures := self._stored.against_run(*meeting, fingerprints[meeting]):
                played[meeting] = figures

        def submit(meeting: Meeting) -> Future[Figures]:
            packed = (pack(load_player(self._plan.out / run.name), with_files=True) for run in meeting)
            return self._executor.submit(play, *packed, self._plan.terms)

        def take_in(meeting: Meeting, figures: Figures) -> bool:
            self._stored.store(meeting.first, meeting.second.name, fingerprints[meeting], figures)
            played[meeting] = figures
            self._tell(f"played {len(played)} of {len(meetings)}: {meeting.name}")
            return True

        self._work_through([meeting for meeting in meetings if meeting not in played], submit, take_in)
        return {meeting: played[meeting] for meeting in meetings if meeting in played}
