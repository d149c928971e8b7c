"""`glimpse` is `foresight` on the narrow belief network, followed by the chance that the opponent holds each card.

It starts with `foresight`'s layout and nearly its values, so it can stand in for that where speed matters most.
"""

import numpy as np

from gin_env.beliefs.network import NARROW
from gin_env.compiler.jit import kernel
from gin_env.engine.bits import place_of
from gin_env.engine.state import Record
from gin_env.observations.foresight import FORESIGHT, write_foresight
from gin_env.observations.insight import workspace_for
from gin_env.observations.layout import Block, Compiled, Encoding

_HOLDS_AT = FORESIGHT.size


@kernel
def write_glimpse(view: Record, weights: Record, work: Record, out: np.ndarray) -> None:
    write_foresight(view, weights, work, out[:_HOLDS_AT])
    for card in range(52):
        out[_HOLDS_AT + card] = work.evidence.belief.holds[place_of(card) & 63]


GLIMPSE = Encoding(
    "glimpse",
    1,
    {**FORESIGHT.blocks, "beliefs": Block((1, 52), ("opponent_holds",))},
    Compiled(write_glimpse, workspace_for(NARROW), NARROW),
)
