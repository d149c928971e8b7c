"""The module's memory has the bot that export adds, and the working space of its calls."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gin_agents.analysis.reasons import REASONS
from gin_agents.exporting.wasm.network import LAYERS, SHAPE
from gin_agents.search.equity import EQUITY
from gin_agents.search.returns import PLAYOUT
from gin_agents.search.rivals import ENTRANTS
from gin_env.kernels import (
    ACTIONS,
    BUILT_IN_ENCODINGS,
    MAX_MOVES,
    NUMBERED_RULES,
    RULE_FIELDS,
    SEAT,
    TABLE,
    VIEW,
    WORLD_WEIGHTS,
    WORLD_WORKSPACE,
    Record,
    oracle,
    subroutine,
)

NUMBERS = 512
_WRITERS: list[Any] = [each.write for each in BUILT_IN_ENCODINGS]
# The weights that the encodings read, each under the name of its file. Sampled worlds need the large network's too.
WEIGHTS = {writer.beliefs.file.removesuffix(".bin") if writer.beliefs else "no_weights": writer for writer in _WRITERS}

# The network's own weights follow this.
BOT = np.dtype(
    [
        *((name, writer.weights.dtype) for name, writer in WEIGHTS.items()),
        ("worlds", WORLD_WEIGHTS),
        ("oracle", oracle.STORED),
        ("shape", SHAPE),
        ("temperature", "<f4"),
        *((name, "<i4") for name in ("encoding", "quick_encoding", "duelling", "sure_wins")),
    ]
)
MEMORY = np.dtype(
    [
        ("numbers", "i4", (NUMBERS,)),  # a call's arguments, and then its results
        ("floats", "f4", (ACTIONS + 1,)),  # the scores, and then the value
        ("game", TABLE),  # a host keeps several games, or seats, by copying these in and out
        ("seat", SEAT),
        ("forgetful_seat", SEAT),
        ("views", VIEW, (2,)),  # the position that was last given, and a spare
        ("rules", NUMBERED_RULES, (2,)),  # likewise the rules, and those that `equity` is for
        ("more_rules", "i4", (len(RULE_FIELDS),)),
        ("more_rules_given", "i4"),
        ("mask", "i1", (ACTIONS,)),
        ("moves", "u1", (MAX_MOVES,)),
        ("seen", "f4", (max(each.size for each in BUILT_IN_ENCODINGS),)),
        *((each.name, writer.workspace) for each, writer in zip(BUILT_IN_ENCODINGS, _WRITERS, strict=True)),
        ("layers", LAYERS),
        ("worlds", TABLE, (1,)),
        ("sampling", WORLD_WORKSPACE),
        ("world_key", "i8"),  # of the last world sampled, which the next move may be played out on too
        ("world_hand", "i8"),
        ("playout", PLAYOUT),
        ("oracle", oracle.WEIGHTS),  # unpacked when it is first needed
        ("has_oracle", "i8"),
        ("consulting", oracle.WORKSPACE),
        ("entrants", ENTRANTS),
        ("equity", EQUITY),
        ("reasons", REASONS),
    ],
    align=True,
)


def _encoder(encodings: Sequence[Any]) -> Callable[[int, Record, Record, Record, np.ndarray], None]:
    """Return a kernel that writes the `index`-th of these, as a chain of one test for each."""
    name = encodings[0].name
    size = encodings[0].size
    writer = encodings[0].write
    weights = next(key for key, each in WEIGHTS.items() if each.beliefs == writer.beliefs)
    write_one = writer.write_one
    later = _encoder(encodings[1:]) if encodings[1:] else _no_encoding

    def encode(index: int, view: Record, bot: Record, memory: Record, out: np.ndarray) -> None:
        if index == 0:
            write_one(view, bot[weights], memory[name], out[:size])
        else:
            later(index - 1, view, bot, memory, out)

    encode.__qualname__ = f"encode_{name}"
    return subroutine(encode)


@subroutine
def _no_encoding(index: int, view: Record, bot: Record, memory: Record, out: np.ndarray) -> None:
    """Export names none past the last."""


encode = _encoder(BUILT_IN_ENCODINGS)
