"""Random numbers that follow from a position, so that they are the same in any batch, process or language."""

from gin_env.engine.bits import mix
from gin_env.engine.jit import kernel
from gin_env.engine.state import ME, OPPONENT, Record


@kernel
def position_key(view: Record, seed: int) -> int:
    key = mix(mix(mix(seed, view.hand), view.upcard), view.score[ME] << 16 | view.score[OPPONENT])
    for at in range(view.move_count):
        key = mix(key, view.moves[at])
    return key
