"""The training loop: iterate, and every so often validate, log and save."""

import contextlib
import copy
import dataclasses
import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from gin_agents.arena.duplicate import play_pairs
from gin_agents.exporting.bots import read_any_weights
from gin_agents.failures import Failure
from gin_agents.interrupts import deferred_interrupts
from gin_agents.models.checkpoints import read_first_sound, write_checkpoint
from gin_agents.models.compute import Compute, DivergenceError, keep_freed_memory, torch_threads
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.players.base import Player
from gin_agents.players.loading import load_player
from gin_agents.training.runs.config import TrainConfig
from gin_agents.training.runs.folder import RunFolder, library_versions
from gin_agents.training.runs.logs import RunLog
from gin_agents.training.runs.session import Session, fresh_network, inherited_network
from gin_agents.training.runs.validation import validate
from gin_env.engine.table import TRAINING_DEALS

_MIN_REPORTS = 6  # even a short run gets a curve
_CURVE_SECONDS = 10.0  # drawing is slow, so frequent checkpoints do not each redraw it


@dataclass(frozen=True)
class Status:
    progress: float
    steps: int
    steps_per_second: float
    strength: dict[str, float]  # points a hand against each panel member, when last validated


class Trainer:
    def __init__(self, folder: RunFolder, session: Session, named: dict[str, Player]) -> None:
        self._folder, self._session, self._named = folder, session, named
        config = session.config
        self._panel = {name: named[name] for name in config.panel}
        self._player = TorchPlayer("learner", session.bot, session.learner.compute, config.threads)
        self._log = RunLog(folder, session.steps)
        self._strength: dict[str, float] = {}
        self._warned: set[str] = set()
        self._drawn_at = session.seconds
        self._saved_at = (session.steps, session.seconds, session.progress)
        self._started = time.monotonic() - session.seconds

    def run(self, on_status: Callable[[Status], None], leg_seconds: float | None = None) -> int | None:
        """Train to the end of the budget, or to the first checkpoint after `leg_seconds`.

        Returns the signal that stopped it early, if one did.
        """
        with deferred_interrupts() as signals:
            try:
                self._save()
                if self._session.progress < 1:
                    self._warm_up()
                    self._train(on_status, signals, math.inf if leg_seconds is None else leg_seconds)
            except (OSError, DivergenceError) as error:
                reason = error.strerror if isinstance(error, OSError) and error.strerror else error
                advice = f"The last good checkpoint is intact: go on with --resume {self._folder.path}"
                raise TrainingError(f"training stopped: {reason}. {advice}") from error
        return signals[0] if signals else None

    def _train(self, on_status: Callable[[Status], None], signals: list[int], leg_seconds: float) -> None:
        session = self._session
        first_steps, first_seconds, pause = session.steps, session.seconds, 0.0
        self._started = time.monotonic() - first_seconds
        while not signals:
            before = session.seconds
            session.iterate()
            self._read_clock()
            _, saved_seconds, saved_progress = self._saved_at
            # Save now if one more iteration, and the saving itself, would overrun the interval.
            due = 2 * session.seconds - before + pause - saved_seconds >= session.config.checkpoints.seconds
            saving = due or session.progress >= min(saved_progress + 1 / _MIN_REPORTS, 1)
            if saving:
                pause = self._report_and_save(validating=True)
            speed = (session.steps - first_steps) / (session.seconds - first_seconds)
            on_status(Status(session.progress, session.steps, speed, self._strength))
            if saving and (session.progress >= 1 or session.seconds - first_seconds >= leg_seconds):
                return
        if session.steps > self._saved_at[0]:
            self._report_and_save(validating=False)

    def _warm_up(self) -> None:
        """Compile and load what training uses, on a throw-away copy, so that the budget is not spent on it."""
        config = dataclasses.replace(self._session.config, tables=2, opponents={"greedy": 1.0})
        greedy = {"greedy": load_player("greedy")}
        spare = Session(config, copy.deepcopy(self._session.bot.network), self._session.learner.compute, greedy)
        spare.start()
        spare.iterate()
        for opponent in [player for player in self._named.values() if not player.slow]:
            play_pairs((self._player, opponent), config.rule_sets[0], 0, range(1), matches=False, family=TRAINING_DEALS)

    def _read_clock(self) -> None:
        self._session.seconds = time.monotonic() - self._started

    def _report_and_save(self, validating: bool) -> float:
        """Returns how long it took, up to a third of the interval."""
        session, began = self._session, time.monotonic()
        saved_steps, saved_seconds, _ = self._saved_at
        session.learner.check_sound()
        metrics = session.learner.report() | session.tables.report()
        metrics["time/steps_per_second"] = (session.steps - saved_steps) / (session.seconds - saved_seconds)
        if validating:
            verdict = validate(self._player, self._panel, session.config)
            session.best.consider(session.steps, verdict.score)
            metrics |= verdict.metrics
            self._strength = {name: metrics[f"points_per_hand/{name}"] for name in self._panel}
        self._warn_of_faults()
        self._read_clock()
        self._log.add(session.steps, session.seconds, metrics)
        self._save()
        if not validating or session.progress >= 1 or session.seconds - self._drawn_at >= _CURVE_SECONDS:
            self._drawn_at = session.seconds
            self._log.draw_curve()
        return min(time.monotonic() - began, session.config.checkpoints.seconds / 3)

    def _save(self) -> None:
        session, folder = self._session, self._folder
        write_checkpoint(folder.checkpoint_path(session.steps), session.checkpoint())
        if session.best.steps in (None, session.steps):
            write_checkpoint(folder.best, session.weights())
        folder.write_summary(
            {
                "steps": session.steps,
                "seconds": session.seconds,
                "finished": session.progress >= 1,
                "algo": session.config.algo,
                "seed": session.config.seed,
                "precision": "bfloat16" if session.learner.compute.bfloat16 else "float32",
                "best": dataclasses.asdict(session.best),
                "latest": self._log.rows[-1] if self._log.rows else {},
                "libraries": library_versions(),
            }
        )
        folder.prune(session.steps, session.config.checkpoints.keep)
        self._saved_at = (session.steps, session.seconds, session.progress)

    def _warn_of_faults(self) -> None:
        for name, player in self._named.items():
            if player.faults and name not in self._warned:
                self._warned.add(name)
                reason = f" ({player.first_fault.reason})" if player.first_fault else ""
                warnings.warn(f"{name} forfeits hands{reason}, which pays the learner for nothing", stacklevel=2)


class TrainingError(Failure):
    """A run could not go on. Its last good checkpoint is untouched."""


@contextlib.contextmanager
def open_trainer(folder: RunFolder, config: TrainConfig, local_names: Mapping[str, str]) -> Iterator[Trainer]:
    """A trainer at the run's newest sound checkpoint, or at its start if it has none."""
    compute = Compute.choose(config.device, config.precision)
    keep_freed_memory()
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch_threads(config.threads))
        names = dict.fromkeys(config.named_opponents + config.panel)
        named = {name: stack.enter_context(load_player(local_names.get(name, name))) for name in names}
        if stored := folder.checkpoints():
            checkpoint = read_first_sound(stored)
            _check_same_run(config, checkpoint.metadata["config"])
            session = Session(config, checkpoint.bot().network, compute, named)
            session.restore(checkpoint)
            del checkpoint
        elif folder.best.exists():
            raise ValueError(f"{folder.path} has no checkpoints left to resume: start a new run from it with --init")
        else:
            if config.init:
                parent = read_any_weights(local_names.get(config.init, config.init)).bot().network
                network = inherited_network(config, parent)
                config = dataclasses.replace(config, network=network.config, observation=network.encoding.name)  # type: ignore[arg-type]
            else:
                network = fresh_network(config)
            session = Session(config, network, compute, named)
            session.start()
        folder.write_config(config)
        yield Trainer(folder, session, named)


def _check_same_run(config: TrainConfig, stored: dict) -> None:
    """Most settings may change on resume, but not those that give the stored state its shape."""
    now = config.to_dict()
    for key in (
        "algo",
        "seed",
        "tables",
        "rules",
        "observation",
        "network",
        f"{config.algo}.optimizer",
        "dqn.replay_size",
        "dqn.n_step",
    ):
        section, _, name = key.partition(".")
        old, new = (stored[section][name], now[section][name]) if name else (stored[key], now[key])
        if old != new:
            raise ValueError(f"{key} cannot change when a run resumes (it is {old!r}): start a new run with --init")
