"""`search:PLAYER` is a trained bot that tries its close decisions out on sampled worlds."""

from functools import partial

import numpy as np

from gin_agents.players.constants import ILLEGAL_SCORE
from gin_agents.players.scoring import NotANumberError, ScoringPlayer, best_actions
from gin_agents.search.playouts import play_out
from gin_agents.search.race import SEARCH
from gin_agents.search.race_host import check_worlds, legal_from, run_races
from gin_env import MOVES
from gin_env.game.player import FAULT, Decisions, Player

_KNOCKS = np.array([move.startswith("knock") for move in MOVES])
# A rival's gap is how far its log-preference lies below that of the bot's move.
_MOST_RIVALS = 4
_CLOSE_GAP = 16
_MOST_GAP = 25  # so that playouts can overrule a bot that is sure and wrong


class SearchPlayer(Player):
    slow = True

    def __init__(self, name: str, bot: ScoringPlayer, worlds: int, seed: int | None = None) -> None:
        super().__init__(name)
        self.bot = bot
        self._worlds = check_worlds(worlds)
        self._seed = seed or 0

    def decide_views(self, views: np.ndarray, noise: np.ndarray) -> Decisions:
        """`noise` is fixed by the hidden deal, so it is left alone: the position and the seed decide."""
        try:
            return Decisions(self._search(views))
        except NotANumberError as error:
            if len(views) == 1:
                return Decisions(np.array([FAULT]), {0: error})
        # One by one, only the hands at fault are forfeited.
        alone = [self.decide_views(views[row : row + 1], noise[row : row + 1]) for row in range(len(views))]
        faults = {row: each.faults[0] for row, each in enumerate(alone) if each.faults}
        return Decisions(np.concatenate([each.actions for each in alone]), faults)

    def _search(self, views: np.ndarray) -> np.ndarray:
        scores = self.bot.assess(views)[0]
        usual = best_actions(scores)
        preferences = self.bot.log_preferences(scores)
        gaps = np.minimum(preferences.max(axis=1, keepdims=True) - preferences, _MOST_GAP)
        entrants = list(map(legal_from, usual.tolist(), _rivals(scores, usual, gaps < _CLOSE_GAP)))
        races = run_races(partial(play_out, self.bot), views, entrants, SEARCH, self._worlds, self._seed, gaps=gaps)
        return np.array([race.recommended for race in races])


def _rivals(scores: np.ndarray, usual: np.ndarray, close: np.ndarray) -> np.ndarray:
    """Return the `close` moves, the next best however far behind, and the best that decides on knocking the
    other way.
    """
    rows = np.arange(len(scores))[:, None]
    others = scores.copy()
    others[rows[:, 0], usual] = ILLEGAL_SCORE
    opposite = np.where(_KNOCKS[usual, None] != _KNOCKS, others, ILLEGAL_SCORE).argmax(axis=1, keepdims=True)
    chosen = np.zeros(scores.shape, bool)
    ranked = np.argsort(-others, axis=1, kind="stable")[:, :_MOST_RIVALS]
    chosen[rows, ranked] = close[rows, ranked] | (np.arange(_MOST_RIVALS) == 0)
    chosen[rows, opposite] |= _KNOCKS[opposite] != _KNOCKS[usual, None]
    return chosen & (others > ILLEGAL_SCORE)
