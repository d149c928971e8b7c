"""Players that choose the legal move with the highest score from a model."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gin_agents.players.base import FAULT, Player, PlayerError
from gin_agents.players.constants import POINTS_PER_UNIT, TIE
from gin_env import Rules, Simulator
from gin_env.game.position import legal_masks
from gin_env.game.rules import unpack_rules
from gin_env.observations import Encoding
from gin_env.threads import spread

_Q_TEMPERATURE = 1 / POINTS_PER_UNIT  # a move that is a point worse is preferred e times less


class NotANumberError(PlayerError, ValueError):
    """A model scored a legal move as NaN or infinite."""


class ScoringPlayer(Player):
    encoding: Encoding
    scores_are_logits = True  # or else expected rewards
    sure_wins = False  # never decline one
    plays_for_match = False  # its values are then match equity, at the price that a point has as the hand begins
    trained_rules: Sequence[Rules] = ()
    batch_size = 512  # larger batches fall out of the processor's cache
    why_not_finite = "its training diverged"

    def run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(a score for each action, with illegal ones at ILLEGAL_SCORE; the position's value in points, or NaN)."""
        raise NotImplementedError

    @cached_property
    def has_values(self) -> bool:
        return bool(np.isfinite(self._run_batch(Simulator(1, seed=0).views()[0])[1]).all())

    def assess(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, values = self._run_in_batches(views)
        if not np.isfinite(scores.max(axis=1)).all():
            raise self._not_finite()
        return scores, values

    def log_preferences(self, scores: np.ndarray) -> np.ndarray:
        logits = scores.astype(float) / (1 if self.scores_are_logits else _Q_TEMPERATURE)
        return logits - np.logaddexp.reduce(logits, 1)[:, None]

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        scores, _ = self._run_in_batches(views)
        actions = best_actions(scores)
        for row in np.flatnonzero(~np.isfinite(scores.max(axis=1))):
            actions[row] = FAULT
            self._note_fault(self._not_finite(), views[row : row + 1])
        return actions

    def _act_or_raise(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return best_actions(self.assess(views)[0])

    def _not_finite(self) -> NotANumberError:
        return NotANumberError(f"{self.name} scores its moves as NaN or infinite: {self.why_not_finite}")

    def _run_in_batches(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._warn_of_strange_rules(views)
        batches = (views[start : start + self.batch_size] for start in range(0, len(views), self.batch_size))
        scores, values = zip(*map(self._run_batch, batches), strict=True)
        return np.concatenate(scores), np.concatenate(values)

    def _run_batch(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations = np.empty((len(views), self.encoding.size), np.float32)
        spread(lambda part: self.encoding.write(views[part], observations[part]), len(views), self.threads, 64)
        return self.run(observations, legal_masks(views, self.sure_wins).view(bool))

    @cached_property
    def _rules_met(self) -> set[tuple[int, ...]]:
        return set()

    def _warn_of_strange_rules(self, views: np.ndarray) -> None:
        for packed in set(views["rules"][:16].tolist()) - self._rules_met if self.trained_rules else ():
            self._rules_met.add(packed)
            if difference := far_from(unpack_rules(packed), self.trained_rules):
                warnings.warn(f"{self.name} may play these rules badly: {difference}", stacklevel=2)
                self.trained_rules = ()
                return


def far_from(rules: Rules, trained: Sequence[Rules]) -> str | None:
    """What sets `rules` far outside those trained on: 25 points of a bonus, or a threefold winning score."""
    for field in ("gin_bonus", "undercut_bonus", "big_gin_bonus", "winning_score"):
        value, *known = (
            each.gin_bonus if getattr(each, field) is None else getattr(each, field) for each in (rules, *trained)
        )
        low, high = min(known), max(known)
        if not (low / 3 <= value <= 3 * high if field == "winning_score" else low - 25 <= value <= high + 25):
            return f"{field} is {value:,}, and it was trained on {low:,}" + f" to {high:,}" * (high > low)
    return None


def best_actions(scores: np.ndarray) -> np.ndarray:
    return (scores >= scores.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
