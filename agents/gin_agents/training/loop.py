"""The training loop is `Trainer.run`. Every worker runs it, in step, on the leader's clock."""

import contextlib
import dataclasses
import math
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from gin_agents.arena.play import play_pairs
from gin_agents.estimates import Estimate
from gin_agents.loading.loader import load_player
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.parallel.group import SLOW_SECONDS
from gin_agents.parallel.interrupts import deferred_interrupts
from gin_agents.sb3.callbacks import CallbackAdapter
from gin_agents.training.config import BUILT_IN_ALGORITHMS
from gin_agents.training.runs.saver import Saver
from gin_agents.training.session import Session
from gin_agents.training.validation import Best, Verdict, validate
from gin_env.game.player import Player
from gin_env.io.versions import DamagedFileError

_MIN_CHECKPOINTS = 6
_LOG_SECONDS = 2.0
_MIN_LOGS = 30  # even a short run gets a curve
_STALLED_DRAWS = 0.9
_STALLED_AFTER = 500_000  # a new network draws most of its hands too, but not for so many steps


@dataclass(frozen=True)
class Status:
    """This is what `on_status` is told after each rollout."""

    progress: float
    steps: int
    steps_per_second: float
    strength: dict[str, float]  # points a hand against each panel member, when last validated
    score: Estimate | None = None  # in the run's objective, only just after a validation

    def __str__(self) -> str:
        strength = "".join(f", {points:+.1f} a hand vs {name}" for name, points in self.strength.items())
        return f"{self.steps:,} steps, {self.steps_per_second:,.0f}/s{strength}"


class _Moment(NamedTuple):
    steps: int
    seconds: float
    progress: float


class _Stop(NamedTuple):
    signal: int | None  # None if a callback stopped the run


class _NoCallbacks:
    """This stands in for `CallbackAdapter` in a run without callbacks, and at every worker but the leader."""

    wants_to_stop = False

    def on_training_start(self, total_steps: int) -> None: ...
    def on_rollout_start(self, progress: float, total_steps: int) -> None: ...
    def on_rollout_end(self) -> None: ...
    def on_update(self) -> None: ...
    def on_training_end(self) -> None: ...

    def hparams(self, scheduled: Any) -> Any:
        return scheduled


class Trainer:
    """It runs a session to the end of its budget. Only the leader has a `saver`, a `callback` or an `on_status`.

    With `pause_after`, the run stops at its first checkpoint after so many seconds, to be resumed elsewhere.
    """

    def __init__(
        self,
        session: Session,
        named: dict[str, Player],
        saver: Saver | None = None,
        callback: Any = None,
        on_status: Callable[[Status], None] | None = None,
        pause_after: float = math.inf,
    ) -> None:
        config = session.config
        group = session.group
        self._session = session
        self._named = named
        self._saver = saver
        self._on_status = on_status
        self._pause_after = group.share(pause_after)
        self._panel = {name: named[name] for name in config.panel}
        self._player = TorchPlayer("learner", session.bot, session.learner.compute, config.threads, config.sure_wins)
        self._strength: dict[str, float] = {}
        self._fresh_score: Estimate | None = None
        self._warnings_given: set[str] = set()
        self._began = self._last_saved = self._last_logged = self._now()
        self._expected_steps = 0.0  # before the first rollout, which only a callback asks
        self._clock_zero = 0.0
        self._saving_seconds = 0.0

        self._has_callback = group.share(callback is not None)
        self._callbacks: Any = _NoCallbacks()
        if self._has_callback:
            group.step_seconds = SLOW_SECONDS  # a callback takes as long as it likes
        if callback is not None and saver:
            self._callbacks = CallbackAdapter(session.learner, callback, saver.logger)

    def run(self) -> int | None:
        """Train to the end of the budget. Returns the signal that stopped the run early, if one did."""
        # A scheduler or torchrun signals every worker, and they must all last until the leader has saved.
        with deferred_interrupts() as signals:
            if self._session.group.share(self._session.best_needs_measuring):
                self._measure_best_again()
            self._save()
            if self._session.progress >= 1:
                return None
            self._warm_up()
            if self._session.steps == 0:
                self._log(self._measure(self._player).metrics)
            self._clock_zero = time.monotonic() - self._session.seconds
            self._callbacks.on_training_start(self._total_steps())
            return self._loop(signals)

    def _loop(self, signals: list[int]) -> int | None:
        session = self._session
        learner = self._session.learner
        callbacks = self._callbacks
        while (stop := self._agree_on_stopping(signals)) is None:
            # Play.
            session.prepare_rollout()
            progress = session.progress
            steps_before = session.steps
            callbacks.on_rollout_start(progress, self._total_steps())
            learner.hparams = self._hparams(progress)
            learner.play()
            callbacks.on_rollout_end()

            # Learn.
            learner.hparams = self._hparams(progress)  # a callback may have changed them
            session.learn()
            callbacks.on_update()

            # Log, validate and save.
            iteration_seconds = self._read_clock()
            if self._saver:
                self._saver.keep_history(session.steps - steps_before)
            if self._is_checkpoint_due(iteration_seconds):
                with self._timing_the_checkpoint():
                    self._checkpoint(validating=True)
                if session.progress >= 1 or self._should_pause():
                    self._tell_status()
                    break
            elif self._is_log_due():
                self._log(self._training_metrics())
            self._tell_status()
        if stop and session.steps > self._last_saved.steps:
            # After a signal, saving is too urgent to wait for a validation.
            self._checkpoint(validating=not stop.signal, is_stopping=True)
        callbacks.on_training_end()
        if self._saver and self._has_callback:
            self._saver.log_last()
        return stop.signal if stop else None

    def _checkpoint(self, validating: bool, is_stopping: bool = False) -> None:
        self._session.check_finite()
        metrics = self._training_metrics()
        self._log(metrics | (self._validate() if validating else {}))
        self._save(is_last=is_stopping or self._session.progress >= 1)

    def _hparams(self, progress: float) -> Any:
        """A callback runs at the leader alone, so every worker takes the leader's values."""
        hparams = self._session.learner.scheduled_hparams(progress)
        return self._session.group.share(self._callbacks.hparams(hparams)) if self._has_callback else hparams

    def _now(self) -> _Moment:
        return _Moment(self._session.steps, self._session.seconds, self._session.progress)

    def _read_clock(self) -> float:
        """Set the run's `seconds`, and say by how much they grew."""
        session = self._session
        before = session.seconds
        session.seconds = session.group.share(time.monotonic() - self._clock_zero, session.group.step_seconds)
        return session.seconds - before

    def _agree_on_stopping(self, signals: list[int]) -> _Stop | None:
        """The run stops if any worker has had a signal, or if a callback says so."""
        signal, is_told = self._session.group.highest([signals[0] if signals else 0, self._callbacks.wants_to_stop])
        return _Stop(signal or None) if signal or is_told else None

    def _is_checkpoint_due(self, iteration_seconds: float) -> bool:
        """One is due at each sixth of the budget, and before another iteration would overrun the interval."""
        session = self._session
        saved = self._last_saved
        next_chance = session.seconds + iteration_seconds + self._saving_seconds
        is_late = next_chance - saved.seconds >= session.config.checkpoints.seconds
        return is_late or session.progress >= min(saved.progress + 1 / _MIN_CHECKPOINTS, 1)

    def _should_pause(self) -> bool:
        return bool(self._session.seconds - self._began.seconds >= self._pause_after)

    @contextlib.contextmanager
    def _timing_the_checkpoint(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        longest = self._session.config.checkpoints.seconds / 3
        self._saving_seconds = self._session.group.share(min(time.monotonic() - began, longest))

    def _is_log_due(self) -> bool:
        session = self._session
        logged = self._last_logged
        return session.seconds - logged.seconds >= _LOG_SECONDS or session.progress - logged.progress >= 1 / _MIN_LOGS

    def _training_metrics(self) -> dict[str, float]:
        session = self._session
        logged = self._last_logged
        metrics = session.learner.report() | session.env.report()
        if session.seconds > logged.seconds:
            metrics["time/steps_per_second"] = (session.steps - logged.steps) / (session.seconds - logged.seconds)
        return metrics

    def _log(self, metrics: dict[str, float]) -> None:
        if self._saver:
            self._warn_of_wasted_play(metrics)
            self._saver.log(metrics)
        self._last_logged = self._now()

    def _measure(self, player: Player) -> Verdict:
        return validate(player, self._panel, self._session.config, self._session.group)

    def _validate(self) -> dict[str, float]:
        verdict = self._measure(self._player)
        self._session.best.consider(self._session.steps, verdict.score)
        self._strength = {name: verdict.metrics[f"points_per_hand/{name}"] for name in self._panel}
        self._fresh_score = verdict.score
        self._read_clock()
        return verdict.metrics

    def _save(self, is_last: bool = False) -> None:
        checkpoint = self._session.checkpoint()  # every worker adds its own state
        if self._saver:
            self._saver.save(checkpoint, is_last)
        self._last_saved = self._now()

    def _tell_status(self) -> None:
        if self._on_status:
            now = self._now()
            speed = (now.steps - self._began.steps) / max(now.seconds - self._began.seconds, 1e-3)
            self._on_status(Status(now.progress, now.steps, speed, self._strength, self._fresh_score))
        self._fresh_score = None

    def _total_steps(self) -> int:
        """Return the steps that the run will end with. With a budget in minutes, that follows from the pace so far."""
        session = self._session
        if session.config.minutes is None:
            return session.config.steps or 0
        estimate = session.steps / session.progress if session.progress else self._expected_steps
        return round(min(estimate, session.config.steps or math.inf))

    def _measure_best_again(self) -> None:
        """Later checkpoints must be compared with the best one against today's panel."""
        session = self._session
        config = self._session.config
        stored = None
        if self._saver:
            with contextlib.suppress(DamagedFileError):
                stored = read_checkpoint(self._saver.folder.best)
        stored = session.group.share(stored)
        session.best = Best()
        if stored is None:
            return
        best = TorchPlayer("best", stored.bot(), session.learner.compute, config.threads, config.sure_wins)
        for steps, player in {stored.metadata["steps"]: best, session.steps: self._player}.items():
            session.best.consider(steps, self._measure(player).score)

    def _time_a_spare_rollout(self, tables: int) -> float:
        """Play and learn on a throw-away copy of the run, and return its steps a second."""
        session = self._session
        config = dataclasses.replace(session.config, tables=tables, opponents={"greedy": 1.0})
        stand_ins = dict.fromkeys(["greedy", *config.players], load_player("greedy"))
        spare = Session(config, session.learner.compute, stand_ins, version=session.bot.encoding.version)
        spare.start(session.bot)
        began = time.perf_counter()
        spare.learner.play()
        spare.learn()
        return spare.steps / (time.perf_counter() - began)

    def _warm_up(self) -> None:
        """Compile and load what training uses, so that the budget is not spent on it."""
        session = self._session
        config = session.config
        self._time_a_spare_rollout(2 if config.algo in BUILT_IN_ALGORITHMS else config.tables)
        if self._has_callback and config.minutes:
            self._expected_steps = self._time_a_spare_rollout(config.tables) * session.group.size * 60 * config.minutes
        for opponent in self._named.values():
            if not opponent.slow:
                players = (self._player, opponent)
                play_pairs(players, config.rule_sets[0], 0, range(1), matches=False, deals="training")
        session.group.gather(None)

    def _warn_of_wasted_play(self, metrics: dict[str, float]) -> None:
        problems = {}
        for name, player in self._named.items():
            if player.faults:
                reason = f" ({player.first_fault.reason})" if player.first_fault else ""
                problems[name] = f"{name} forfeits hands{reason}, which pays the learner for nothing"
        draw_rate = metrics.get("play/draw_rate", 0.0)
        if draw_rate > _STALLED_DRAWS and self._session.steps > _STALLED_AFTER:
            advice = "give crowd or greedy a share of the opponents"
            problems["self"] = f"{draw_rate:.0%} of hands are drawn, which teaches nothing: {advice}"
        for cause in problems.keys() - self._warnings_given:
            self._warnings_given.add(cause)
            warnings.warn(problems[cause], stacklevel=2)
