"""The playouts of long advice, on one process or several."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gin_agents.analysis.advice import playout_player
from gin_agents.analysis.playouts import Playouts, play_out
from gin_agents.parallel.executors import Executor
from gin_agents.players.packing import PackedPlayer, received
from gin_env.game.player import Player

_WORLDS_A_JOB = 512


def _play_part(sent: Player | PackedPlayer, playouts: Playouts) -> np.ndarray:
    return play_out(playout_player(received(sent)), playouts)


@dataclass
class SharedPlayouts:
    """Stands in for `play_out`. Ctrl-C ends the race, which keeps the rounds that were finished."""

    executor: Executor
    sent_player: Any
    on_worlds_done: Callable[[int], None]
    interrupted: bool = False

    def __call__(self, playouts: Playouts) -> np.ndarray | None:
        worlds, played = playouts.worlds, []
        parts = [worlds[start : start + _WORLDS_A_JOB] for start in range(0, len(worlds), _WORLDS_A_JOB)]
        calls = ((self.sent_player, playouts._replace(worlds=part)) for part in parts)
        try:
            for part, returns in zip(parts, self.executor.map(_play_part, calls), strict=True):
                played.append(returns)
                self.on_worlds_done(part.stop)
        except KeyboardInterrupt:
            if worlds.start == 0:
                raise
            self.interrupted = True
            return None
        return np.concatenate(played, axis=2)
