"""A module as a player, run by wasmtime. It shows how any host calls one."""

from typing import Any

import numpy as np
import wasmtime

from gin_agents.players.scoring import ScoringPlayer
from gin_env import MOVES
from gin_env.game.cards import to_flags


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

    def set_position(self, view: np.void) -> None:
        moves = view["moves"][: view["move_count"]]
        start = (*view["rules"].tolist(), *view["score"], view["dealer"], view["upcard"])
        if problem := self.call("position", *start, *to_flags(np.array(view["hand"])), len(moves), *moves):
            raise ValueError(f"the module refuses a sound position, with problem {problem}")

    def _run_batch(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = np.empty((len(views), len(self.floats)), np.float32)
        for row, view in enumerate(views):
            self.set_position(view)
            self.call("assess")
            outputs[row] = self.floats
        return outputs[:, :-1], outputs[:, -1]
