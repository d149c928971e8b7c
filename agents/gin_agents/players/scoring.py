"""These players choose the legal move with the highest score from a model."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gin_agents.players.constants import LOGITS_PER_Q_VALUE, POINTS_PER_UNIT, TIE
from gin_env import Rules, Simulator
from gin_env.game.player import Decisions, Player, PlayerError
from gin_env.io.errors import InputError
from gin_env.kernels import in_threads
from gin_env.observations import Encoding
from gin_env.observations.foresight import FORESIGHT
from gin_env.observations.glimpse import GLIMPSE
from gin_env.positions.rules import as_rules
from gin_env.positions.views import bot_masks, rule_sets

_PROBE_TABLES = 8
_PROBE_TOLERANCE = 0.01  # another device rounds differently


class NotANumberError(PlayerError, InputError):
    """A model scored a legal move as NaN or infinite."""


class ScoringPlayer(Player):
    encoding: Encoding
    scores_are_logits = True  # or else expected rewards
    sure_wins = False  # never decline one
    plays_for_match = False  # its values are then match equity, at the price that a point has as the hand begins
    values_measured = False  # against playouts to the end, as only the champions' have been
    trained_rules: Sequence[Rules] = ()
    batch_size = 512  # larger batches fall out of the processor's cache
    why_not_finite = "its training diverged"

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (a score for each action, with illegal ones at ILLEGAL_SCORE; the position's value in points,
        or NaN).
        """
        raise NotImplementedError

    @cached_property
    def has_values(self) -> bool:
        return bool(np.isfinite(self._run_batch(Simulator(1, seed=0).views()[0])[1]).all())

    @property
    def quick_encoding(self) -> Encoding:
        """Playouts that stop at the champion's values see `glimpse`. Their intervals have been measured with it."""
        return GLIMPSE if self.values_measured and self.encoding.name == FORESIGHT.name else self.encoding

    def assess(self, views: np.ndarray, encoding: Encoding | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Another `encoding` must start with the layout of the bot's own."""
        scores, values = self._run_in_batches(views, encoding)
        if not np.isfinite(scores.max(axis=1)).all():
            raise self._not_finite()
        return scores, values

    @property
    def temperature(self) -> float:
        return 1.0 if self.scores_are_logits else 1 / LOGITS_PER_Q_VALUE

    def log_preferences(self, scores: np.ndarray) -> np.ndarray:
        logits = scores.astype(float) / self.temperature
        return logits - np.logaddexp.reduce(logits, 1)[:, None]

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        return self.choose(views, best_actions)

    def choose(self, views: np.ndarray, pick: Callable[[np.ndarray], np.ndarray]) -> Decisions:
        """Return what `pick` makes of the scores, with a fault wherever they are not numbers."""
        scores, _ = self._run_in_batches(views)
        broken = np.flatnonzero(~np.isfinite(scores.max(axis=1))).tolist()
        scores[broken] = 0
        return Decisions(pick(scores), {row: self._not_finite() for row in broken})

    def _not_finite(self) -> NotANumberError:
        return NotANumberError(f"{self.name} scores its moves as NaN or infinite: {self.why_not_finite}")

    def _run_in_batches(self, views: np.ndarray, encoding: Encoding | None = None) -> tuple[np.ndarray, np.ndarray]:
        self._warn_of_strange_rules(views)
        batches = (views[start : start + self.batch_size] for start in range(0, len(views), self.batch_size))
        scores, values = zip(*(self._run_batch(batch, encoding) for batch in batches), strict=True)
        return np.concatenate(scores), np.concatenate(values)

    def _run_batch(self, views: np.ndarray, encoding: Encoding | None = None) -> tuple[np.ndarray, np.ndarray]:
        encoding = encoding or self.encoding
        observations = np.empty((len(views), encoding.size), np.float32)
        in_threads(lambda part: encoding.write(views[part], observations[part]), len(views), self.threads, 64)
        observations = np.ascontiguousarray(observations[:, : self.encoding.size])
        return self.run(observations, bot_masks(views, self.sure_wins).view(bool))

    @cached_property
    def _rules_met(self) -> set[Rules]:
        return set()

    def _warn_of_strange_rules(self, views: np.ndarray) -> None:
        for rules in set(rule_sets(views[:16])) - self._rules_met if self.trained_rules else ():
            self._rules_met.add(rules)
            if difference := far_from(rules, self.trained_rules):
                warnings.warn(f"{self.name} may play these rules badly: {difference}", stacklevel=2)
                self.trained_rules = ()
                return

    def probe(self) -> np.ndarray:
        """Return its scores and values in a few fixed positions, which tell whether its plug-ins still do what they
        did.
        """
        tables = Simulator(_PROBE_TABLES, seed=0, deals="training")
        for step in range(_PROBE_TABLES):
            rows = np.arange(step, _PROBE_TABLES)
            tables.step(tables.action_masks(rows).argmax(axis=1), rows)
        masks = tables.action_masks()
        scores, values = self.run(tables.observe(self.encoding), masks)
        return np.concatenate([scores[masks], values / POINTS_PER_UNIT])

    def steady_probe(self) -> list[float] | None:
        """Return a probe to store, or None for a plug-in that gives other numbers each time."""
        probe = self.probe()
        return probe.tolist() if np.array_equal(probe, self.probe(), equal_nan=True) else None

    def check_probe(self, metadata: Mapping[str, Any]) -> None:
        stored = metadata.get("probe")
        if stored and not np.allclose(self.probe(), stored, rtol=_PROBE_TOLERANCE, atol=_PROBE_TOLERANCE):
            raise InputError(
                f"{self.name} no longer scores positions as it did in training, so a plug-in of its network or its "
                "observation has changed. Load the plug-in as it was"
            )

    def read_metadata(self, metadata: Mapping[str, Any]) -> None:
        """Take on what a checkpoint or an exported bot says of itself."""
        self.scores_are_logits = not gives_q_values(metadata)
        self.sure_wins = bool(metadata.get("sure_wins"))
        self.plays_for_match = metadata.get("plays_for_match", metadata["config"].get("objective") == "match")
        self.values_measured = bool(metadata.get("values_measured"))
        self.trained_rules = [as_rules(each) for each in metadata.get("rules", metadata["config"].get("rules", ()))]


def gives_q_values(metadata: Mapping[str, Any]) -> bool:
    """A file from before `q_values` says so only by its algorithm."""
    return bool(metadata.get("q_values", metadata["config"]["algo"] == "dqn"))


def far_from(rules: Rules, trained: Sequence[Rules]) -> str | None:
    """Return what sets `rules` far outside those trained on: 25 points of a bonus, or a threefold winning score."""
    for field in ("gin_bonus", "undercut_bonus", "big_gin_bonus", "winning_score"):
        value, *known = (
            each.gin_bonus if getattr(each, field) is None else getattr(each, field) for each in (rules, *trained)
        )
        low = min(known)
        high = max(known)
        if not (low / 3 <= value <= 3 * high if field == "winning_score" else low - 25 <= value <= high + 25):
            return f"{field} is {value:,}, and it was trained on " + (
                f"{low:,} to {high:,}" if high > low else f"{low:,}"
            )
    return None


def best_actions(scores: np.ndarray) -> np.ndarray:
    return (scores >= scores.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
