"""`search:PLAYER`: a trained bot that tries its close decisions out on sampled worlds."""

import numpy as np

from gin_agents.players.base import Player
from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.loading import LoadOptions, load_player
from gin_agents.players.names import Name
from gin_agents.players.scoring import ScoringPlayer, best_actions
from gin_agents.search.playouts import play_out
from gin_agents.search.valuation import check_worlds
from gin_env import MOVES

_KNOCKS = np.array([move.startswith("knock") for move in MOVES])
_FIRST_WORLDS = 16
_DROP_AT, _ACCEPT_AT = 1.2, 2.5  # in standard errors of a rival's gain
# A rival's `gap` is how far its log-preference lies below that of the bot's move.
_MOST_RIVALS, _CLOSE_GAP = 4, 10
# By playouts of the champion's moves, a rival is this many points worse for each unit of gap, give or take the spread.
_POINTS_PER_GAP, _PRIOR_SPREAD, _SPREAD_PER_GAP = 0.2, 1.4, 0.05
_MOST_GAP = 25  # so that playouts can overrule a bot that is sure and wrong
_MARGIN = 0.3  # points that a rival must gain, since more worlds cannot mend errors in the values or the worlds
_LEAST_SPREAD = 8.0  # of one world's difference, as a few worlds often miss the rare large ones


class SearchPlayer(Player):
    def __init__(self, name: str, bot: ScoringPlayer, worlds: int, seed: int | None = None) -> None:
        super().__init__(name)
        self.bot, self._worlds, self._seed = bot, worlds, seed or 0
        self.slow = True

    def act_on_views(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """`noise` is fixed by the hidden deal, so it is left alone: the position and the seed decide."""
        scores = self.bot.assess(views)[0]
        usual = best_actions(scores)
        preferences = self.bot.log_preferences(scores)
        gaps = np.minimum(preferences.max(axis=1, keepdims=True) - preferences, _MOST_GAP)
        positions, rivals = _rivals(scores, usual, gaps < _CLOSE_GAP).nonzero()
        prior = -_POINTS_PER_GAP * gaps[positions, rivals]
        prior_precision = (_PRIOR_SPREAD + _SPREAD_PER_GAP * gaps[positions, rivals]) ** -2
        totals, squares, counts, gains = np.zeros((4, len(rivals)))
        racing, done = np.ones(len(rivals), bool), 0
        while done < self._worlds and racing.any():
            batch = range(done, min(max(2 * done, _FIRST_WORLDS), self._worlds))
            differences = self._against_usual(views, usual, positions[racing], rivals[racing], batch)
            totals[racing] += differences.sum(axis=1)
            squares[racing] += (differences**2).sum(axis=1)
            counts[racing] = done = batch.stop
            variance = np.maximum(squares / counts - (totals / counts) ** 2, _LEAST_SPREAD**2)
            precision = counts / variance + prior_precision
            gains = (totals / variance + prior * prior_precision) / precision - _MARGIN
            racing &= np.abs(gains) < np.where(gains < 0, _DROP_AT, _ACCEPT_AT) / np.sqrt(precision)
        for at in np.argsort(gains):  # so each position is left with its best
            if gains[at] > 0:
                usual[positions[at]] = rivals[at]
        return usual

    def _against_usual(
        self, views: np.ndarray, usual: np.ndarray, positions: np.ndarray, rivals: np.ndarray, worlds: range
    ) -> np.ndarray:
        used, index = np.unique(positions, return_inverse=True)
        all_positions, actions = np.concatenate([used, positions]), np.concatenate([usual[used], rivals])
        order = np.argsort(all_positions, kind="stable")
        points = play_out(
            self.bot, views, all_positions[order], actions[order], worlds, self._seed, in_points=False
        ).points
        points = points[np.argsort(order)].astype(float)
        return points[len(used) :] - points[index]


def _rivals(scores: np.ndarray, usual: np.ndarray, close: np.ndarray) -> np.ndarray:
    """The `close` moves, the next best however far behind, and the best that decides on knocking the other way."""
    rows, others = np.arange(len(scores))[:, None], scores.copy()
    others[rows[:, 0], usual] = ILLEGAL_SCORE
    opposite = np.where(_KNOCKS[usual, None] != _KNOCKS, others, ILLEGAL_SCORE).argmax(axis=1, keepdims=True)
    chosen = np.zeros(scores.shape, bool)
    ranked = np.argsort(-others, axis=1, kind="stable")[:, :_MOST_RIVALS]
    chosen[rows, ranked] = close[rows, ranked] | (np.arange(_MOST_RIVALS) == 0)
    chosen[rows, opposite] |= _KNOCKS[opposite] != _KNOCKS[usual, None]
    return chosen & (others > ILLEGAL_SCORE)


def load(name: Name, options: LoadOptions) -> SearchPlayer:
    worlds, inner = check_worlds(int(name.parts[0])), name.parts[1]
    if not isinstance(bot := load_player(inner), ScoringPlayer):
        bot.close()
        raise ValueError(f"search needs a trained bot's scores to choose its candidates, and {inner} has none")
    return SearchPlayer(name.text, bot, worlds, options.seed)
