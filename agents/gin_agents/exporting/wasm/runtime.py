"""Run a module as a player, with wasmtime. It shows how any host calls one."""

from typing import Any

import numpy as np
import wasmtime

from gin_agents.players.scoring import ScoringPlayer
from gin_env import CARDS, MOVES, Encoding, Position
from gin_env.io.errors import InputError
from gin_env.kernels import ORIGINAL_FIELDS
from gin_env.positions.position import to_positions
from gin_env.positions.rules import pack_rules


class WasmPlayer(ScoringPlayer):
    def __init__(self, module: bytes) -> None:
        super().__init__("the module")
        self._store = wasmtime.Store()
        self._exports = wasmtime.Instance(self._store, wasmtime.Module(self._store.engine, module), []).exports(
            self._store
        )
        memory: Any = self._exports["memory"].get_buffer_ptr(self._store)  # type: ignore[union-attr]
        self.numbers = np.frombuffer(memory, "<i4", 512, self.call("numbers"))
        self.floats = np.frombuffer(memory, "<f4", len(MOVES) + 1, self.call("floats"))

    def call(self, name: str, *numbers: int) -> int:
        if numbers:
            self.numbers[: len(numbers)] = numbers
        return int(self._exports[f"okgin_{name}"](self._store))  # type: ignore[operator]

    def set_position(self, position: Position) -> None:
        rules = pack_rules(position.rules).item()
        moves = [MOVES.index(move) for move in position.moves]
        table = (*position.score, position.dealer, CARDS.index(position.upcard) if position.upcard else -1)
        hand = np.isin(CARDS, position.hand)
        self.call("more_rules", len(rules) - ORIGINAL_FIELDS, *rules[ORIGINAL_FIELDS:])
        if problem := self.call("position", *rules[:ORIGINAL_FIELDS], *table, *hand, len(moves), *moves):
            raise InputError(f"the module refuses a sound position, with problem {problem}")

    def _run_batch(self, views: np.ndarray, encoding: Encoding | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The module encodes positions itself."""
        outputs = np.empty((len(views), len(self.floats)), np.float32)
        for row, position in enumerate(to_positions(views)):
            self.set_position(position)
            self.call("assess")
            outputs[row] = self.floats
        return outputs[:, :-1], outputs[:, -1]
