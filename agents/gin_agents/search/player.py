"""`search:PLAYER` is a trained bot that tries its close decisions out on sampled worlds."""

from functools import partial

import numpy as np

from gin_agents.players.scoring import NotANumberError, ScoringPlayer, best_actions
from gin_agents.search.playouts import play_out
from gin_agents.search.race import SEARCH
from gin_agents.search.race_host import check_worlds, run_races
from gin_agents.search.rivals import entrants_of
from gin_env.game.player import FAULT, Decisions, Player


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
        entrants = entrants_of(views, scores, self.bot.temperature, best_actions(scores))
        actions = [each["actions"][: each["count"]].tolist() for each in entrants]
        play = partial(play_out, self.bot)
        races = run_races(play, views, actions, SEARCH, self._worlds, self._seed, priors=entrants["priors"])
        return np.array([race.recommended for race in races])
