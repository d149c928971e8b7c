"""What happens between rollouts: keeping to the budget, and every so often validating and saving."""

import contextlib
import dataclasses
import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stable_baselines3.common.logger import Logger

from gin_agents.arena.duplicate import play_pairs
from gin_agents.models.checkpoints import read_checkpoint
from gin_agents.models.torch_player import TorchPlayer
from gin_agents.parallel.group import SLOW_TIMEOUT
from gin_agents.parallel.interrupts import deferred_interrupts
from gin_agents.players.loading import load_player
from gin_agents.training.runs.saving import Saver
from gin_agents.training.runs.session import Session
from gin_agents.training.runs.validation import Best, validate
from gin_env.game.player import Player
from gin_env.io.versions import DamagedFileError

_MIN_REPORTS = 6  # even a short run gets a curve
_STALLED_DRAWS, _STALLED_AFTER = 0.9, 500_000  # a new network draws most of its hands too, but not for so many steps


@dataclass(frozen=True)
class Status:
    """What `on_status` is told after each rollout."""

    progress: float
    steps: int
    steps_per_second: float
    strength: dict[str, float]  # points a hand against each panel member, when last validated


class Trainer:
    """Every worker runs one, in step, on the leader's clock. Only the leader has a `saver`."""

    def __init__(self, session: Session, named: dict[str, Player], saver: Saver | None) -> None:
        self._session, self._named, self._saver = session, named, saver
        config = session.config
        self._panel = {name: named[name] for name in config.panel}
        self._player = TorchPlayer("learner", session.bot, session.learner.compute, config.threads, config.sure_wins)
        self._strength: dict[str, float] = {}
        self._callback_log: Any = None
        self._signal = 0
        self._warned: set[str] = set()
        self._stalled = False
        self._first = self._saved_at = (session.steps, session.seconds, session.progress)
        self._started, self._pause = time.monotonic() - session.seconds, 0.0

    def run(
        self, on_status: Callable[[Status], None] | None = None, leg_seconds: float | None = None, callback: Any = None
    ) -> int | None:
        """Train to the end of the budget, or to the first checkpoint after `leg_seconds`.

        Returns the signal that stopped it early, if one did.
        """
        session, learner = self._session, self._session.learner
        leg_seconds, learner.has_callback = session.group.share(
            (math.inf if leg_seconds is None else leg_seconds, callback is not None)
        )
        if learner.has_callback:  # it runs on the leader alone, for as long as it likes
            session.group.step_timeout = SLOW_TIMEOUT
        if callback is not None and self._saver:
            from gin_agents.training.runs.callback_log import CallbackLog  # late, as it loads much of TensorBoard

            self._callback_log, session.tables.keeps_last_observations = CallbackLog(self._saver.log), True
            learner.set_logger(Logger(str(self._saver.folder.path), [self._callback_log]))
        # A scheduler or torchrun signals every worker, and they must all last until the leader has saved.
        with deferred_interrupts() as signals:
            if session.group.share(session.best_needs_measuring):
                self._measure_best_again()
            self._save(None)
            if session.progress < 1:
                self._warm_up()
                self._started = time.monotonic() - session.seconds
                learner.keep_going = lambda: self._between_rollouts(signals, on_status, leg_seconds)
                # The budget is kept above. A total in steps is given too, for callbacks that show progress.
                total = session.config.steps - session.steps if session.config.steps else 1 << 60
                learner.learn(total, callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
                if session.steps > self._saved_at[0]:
                    learner.policy.set_training_mode(False)
                    self._between_rollouts(signals, on_status, leg_seconds)
                if self._callback_log:  # what was logged as training ended
                    self._log_last_words()
        return self._signal or None

    def _between_rollouts(
        self, signals: list[int], on_status: Callable[[Status], None] | None, leg_seconds: float
    ) -> bool:
        """Says whether to go on."""
        session, (first_steps, first_seconds, _) = self._session, self._first
        if session.steps > first_steps:
            before = session.seconds
            self._read_clock()
            _, saved_seconds, saved_progress = self._saved_at
            # Save now if one more iteration, and the saving itself, would overrun the interval.
            due = 2 * session.seconds - before + self._pause - saved_seconds >= session.config.checkpoints.seconds
            if saving := due or session.progress >= min(saved_progress + 1 / _MIN_REPORTS, 1):
                self._report_and_save(validating=True)
            if on_status:
                speed = (session.steps - first_steps) / (session.seconds - first_seconds)
                on_status(Status(session.progress, session.steps, speed, self._strength))
            if saving and (session.progress >= 1 or session.seconds - first_seconds >= leg_seconds):
                return False
        self._signal, told = session.group.highest([signals[0] if signals else 0, session.learner.told_to_stop])
        if self._signal or told:
            if session.steps > self._saved_at[0]:
                self._report_and_save(validating=not self._signal, last=True)
            return False
        session.prepare_rollout()
        return True

    def _measure_best_again(self) -> None:
        """So that later checkpoints are compared with it against today's panel."""
        session, stored = self._session, None
        if self._saver:
            with contextlib.suppress(DamagedFileError):
                stored = read_checkpoint(self._saver.folder.best)
        session.best, stored = Best(), session.group.share(stored)
        if stored:
            config, compute = session.config, session.learner.compute
            player = TorchPlayer("best", stored.bot(), compute, config.threads, config.sure_wins)
            session.best.consider(stored.metadata["steps"], validate(player, self._panel, config, session.group).score)
        if stored and stored.metadata["steps"] != session.steps:
            session.best.consider(session.steps, validate(self._player, self._panel, config, session.group).score)

    def _warm_up(self) -> None:
        """Compile and load what training uses, on a throw-away copy, so that the budget is not spent on it."""
        session = self._session
        config = dataclasses.replace(session.config, tables=2, opponents={"greedy": 1.0})
        stand_ins = dict.fromkeys(["greedy", *config.players], load_player("greedy"))
        spare = Session(config, session.learner.compute, stand_ins, version=session.bot.encoding.version)
        spare.start(session.bot)
        spare.learner.learn(1, log_interval=None)  # type: ignore[arg-type]
        for opponent in [player for player in self._named.values() if not player.slow]:
            play_pairs((self._player, opponent), config.rule_sets[0], 0, range(1), matches=False, deals="training")
        session.group.gather(None)

    def _read_clock(self) -> None:
        self._session.seconds = self._session.agree_on(time.monotonic() - self._started)

    def _report_and_save(self, validating: bool, last: bool = False) -> None:
        session, began = self._session, time.monotonic()
        saved_steps, saved_seconds, _ = self._saved_at
        session.learner.check_sound()
        metrics = self._logged_numbers() | session.learner.report() | session.tables.report()
        metrics["time/steps_per_second"] = (session.steps - saved_steps) / (session.seconds - saved_seconds)
        if validating:
            verdict = validate(self._player, self._panel, session.config, session.group)
            session.best.consider(session.steps, verdict.score)
            metrics |= verdict.metrics
            self._strength = {name: metrics[f"points_per_hand/{name}"] for name in self._panel}
        self._warn_of_faults()
        self._warn_of_a_stall(metrics.get("play/draw_rate", 0.0))
        self._read_clock()
        self._save(metrics, last or session.progress >= 1)
        self._pause = session.group.share(min(time.monotonic() - began, session.config.checkpoints.seconds / 3))

    def _logged_numbers(self) -> dict[str, float]:
        self._session.learner.logger.dump(self._session.steps)
        return self._callback_log.take_numbers() if self._callback_log else {}

    def _log_last_words(self) -> None:
        if self._saver and (numbers := self._logged_numbers()):
            self._saver.log.add(self._session.steps, self._session.seconds, numbers)

    def _save(self, metrics: dict[str, float] | None, last: bool = False) -> None:
        session, checkpoint = self._session, self._session.checkpoint()
        if self._saver:
            self._saver.save(checkpoint, metrics, last)
        self._saved_at = (session.steps, session.seconds, session.progress)

    def _warn_of_faults(self) -> None:
        for name, player in self._named.items():
            if player.faults and name not in self._warned and self._saver:
                self._warned.add(name)
                reason = f" ({player.first_fault.reason})" if player.first_fault else ""
                warnings.warn(f"{name} forfeits hands{reason}, which pays the learner for nothing", stacklevel=2)

    def _warn_of_a_stall(self, draw_rate: float) -> None:
        if draw_rate > _STALLED_DRAWS and self._session.steps > _STALLED_AFTER and self._saver and not self._stalled:
            self._stalled = True
            advice = "give crowd or greedy a share of the opponents"
            warnings.warn(f"{draw_rate:.0%} of hands are drawn, which teaches nothing: {advice}", stacklevel=2)
