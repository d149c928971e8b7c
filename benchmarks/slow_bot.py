"""This stands in for a bot that searches: it burns 10 ms of processor time on each move."""

import time

from gin_env import Position


class Slow:
    def move(self, position: Position) -> str:
        until = time.process_time() + 0.01
        while time.process_time() < until:
            pass
        return position.legal_moves()[0]
