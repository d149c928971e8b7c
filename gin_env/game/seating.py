"""Seat players at a simulator's tables. The arena, the environments and the trainer all play through this."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gin_env.game.player import Player
from gin_env.game.simulator import Simulator

# Called with the rows and the actions of a seated player's moves, just before they are made.
OnMoves = Callable[[np.ndarray, np.ndarray], None]
_NOT_SEATED = -1


class _Place(NamedTuple):
    player: Player
    seats: np.ndarray  # the player's at each table, or _NOT_SEATED
    stream: int


class Seating:
    """It makes the moves of the players seated at a simulator's tables, and shows them how their hands end.

    A seated player's fault forfeits its hand. The other seats are the caller's to play.
    """

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._places: list[_Place] = []

    def add(self, player: Player, seat: int | np.ndarray, tables: bool | np.ndarray = True, stream: int = 0) -> None:
        """`seat` may differ from table to table, and `tables` is a mask. `stream` is that of `Player.act`."""
        seats = np.broadcast_to(np.where(tables, seat, _NOT_SEATED), len(self._simulator))
        if player.compiled_baseline:  # it plays inside the engine, with no help from here
            for each in (0, 1):
                self._simulator.autoplay(player.compiled_baseline, each, seats == each)
        else:
            self._places.append(_Place(player, seats, stream))

    def play(self, on_moves: OnMoves | None = None) -> None:
        """Let the seated players move, until every hand is over or waits for the caller."""
        while self._move_once(on_moves):
            pass

    def play_on(self, deal_on: Callable[[], bool]) -> None:
        """Play through the ends of hands, until every table waits for the caller or is left finished.

        `deal_on` scores the hands that are over, deals again where it wants to, and says whether it dealt. Players who
        remember have been shown those hands by then.
        """
        if not self._places:
            while deal_on():
                pass
            return
        while True:
            self._show_endings()
            has_dealt = deal_on()
            has_moved = self._move_once()
            if not (has_dealt or has_moved):
                return

    def _move_once(self, on_moves: OnMoves | None = None) -> bool:
        simulator = self._simulator
        has_moved = False
        for player, seats, stream in self._places:
            rows = np.flatnonzero((simulator.to_move == seats) & ~simulator.done)
            if len(rows):
                actions = player.act(simulator, rows, forfeit=True, stream=stream)
                if on_moves:
                    on_moves(rows, actions)
                simulator.step(actions, rows, forfeit=True)
                has_moved = True
        return has_moved

    def _show_endings(self) -> None:
        for player, seats, _ in self._places:
            if player.remembers:
                for seat in (0, 1):
                    player.watch(self._simulator, self._simulator.done & (seats == seat), seat)
