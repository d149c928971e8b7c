"""The playouts of long advice, on one process or several."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gin_agents.distributed.executors import Executor, InlineExecutor
from gin_agents.distributed.packing import PackedPlayer, players_in
from gin_agents.players.base import Player
from gin_agents.search.advice import playout_player
from gin_agents.search.playouts import Returns, play_out

_WORLDS_A_JOB = 512


def _play_packed(packed: PackedPlayer, *arguments: Any) -> Returns:
    return play_out(playout_player(players_in([packed])[0]), *arguments)


@dataclass
class SharedPlayouts:
    """Stands in for `play_out`. Ctrl-C ends the race, which keeps the rounds that were finished."""

    executor: Executor
    packed: PackedPlayer
    on_worlds_done: Callable[[int], None]
    interrupted: bool = False

    def __call__(
        self, player: Player, views: np.ndarray, positions: np.ndarray, actions: np.ndarray, worlds: range, seed: int
    ) -> Returns | None:
        parts = [worlds[start : start + _WORLDS_A_JOB] for start in range(0, len(worlds), _WORLDS_A_JOB)]
        if isinstance(self.executor, InlineExecutor):
            results = (play_out(player, views, positions, actions, part, seed) for part in parts)
        else:
            jobs = [
                self.executor.submit(_play_packed, self.packed, views, positions, actions, part, seed) for part in parts
            ]
            results = (job.result() for job in jobs)
        played = []
        try:
            for part, returns in zip(parts, results, strict=True):
                played.append(returns)
                self.on_worlds_done(part.stop)
        except KeyboardInterrupt:
            if worlds.start == 0:
                raise
            self.interrupted = True
            return None
        return Returns(*np.concatenate(played, axis=2))
