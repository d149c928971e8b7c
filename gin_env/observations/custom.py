"""Register users' own encodings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gin_env.io.arguments import whole_number
from gin_env.io.errors import InputError
from gin_env.io.registry import origin
from gin_env.observations import ENCODINGS, get_encoding
from gin_env.observations.layout import Block, Encoding
from gin_env.positions.cards import CARDS
from gin_env.positions.position import to_positions, to_views
from gin_env.positions.views import are_over

Function = TypeVar("Function", bound=Callable[..., Any])
MAX_SIZE = 1 << 16
_SAMPLE = {"dealer": False, "upcard": "7H", "moves": ["pass", "pass", "stock"], "hand": CARDS[:11]}


@dataclass(frozen=True)
class _Writer:
    function: Callable[..., Any]
    base: str | None
    label: str

    def compute(self, views: np.ndarray) -> np.ndarray:
        try:
            if self.base:
                values = np.asarray(self.function(get_encoding(self.base).of_views(views)), np.float32)
            else:
                values = np.array([self.function(position) for position in to_positions(views)], np.float32)
        except Exception as error:
            raise InputError(f"{self.label} failed with {type(error).__name__}: {error}") from error
        if values.ndim != 2 or len(values) != len(views) or not 0 < values.shape[1] <= MAX_SIZE:
            raise InputError(
                f"{self.label} must give a flat row of 1 to {MAX_SIZE:,} numbers, not shape {values.shape[1:]}"
            )
        if not np.isfinite(values).all():
            raise InputError(f"{self.label} gave NaN or infinity")
        return values

    def __call__(self, views: np.ndarray, observations: np.ndarray) -> None:
        observations[:] = 0
        running = ~are_over(views)
        if running.any():
            values = self.compute(views[running])
            if values.shape[1] != observations.shape[1]:
                raise InputError(f"{self.label} gave {values.shape[1]} numbers, after {observations.shape[1]} at first")
            observations[running] = values


def definitions_of(name: str) -> list[Any]:
    """Return what users wrote of an encoding: each plug-in's function, with its base. Empty for built-in ones."""
    definitions = []
    for part in name.split("+"):
        writer = get_encoding(part).write
        if isinstance(writer, _Writer):
            definitions.append((writer.function, writer.base, definitions_of(writer.base) if writer.base else []))
    return definitions


def register_encoding(
    name: str, *, version: int = 1, base: str | Sequence[str] | None = None
) -> Callable[[Function], Function]:
    """Register `function(position)`, which gives a flat row of numbers, as the observation `name`.

    With `base`, the function is handed a whole batch of that encoding's observations instead, and gives a batch. That
    is much faster, and lets numba compile it. A list of bases gives their observations side by side.
    Raise `version` whenever the values change.
    """

    def register(function: Function) -> Function:
        where = origin(function)
        writer = _Writer(
            function,
            base if base is None or isinstance(base, str) else "+".join(base),
            f"the observation {name!r} ({where})",
        )
        blocks = {"features": Block((writer.compute(to_views([_SAMPLE])).shape[1],), ())}
        number = whole_number("version", version, 1, 1 << 30)
        encoding = Encoding(str(name).strip().lower(), number, blocks, writer, bounded=False)
        ENCODINGS.add(name, {number: encoding}, where)
        return function

    return register
