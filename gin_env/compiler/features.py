"""Write features into an observation."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from gin_env.compiler.jit import kernel


@intrinsic
def put(typing_context: Any, out: Any, start: Any, values: Any) -> Any:
    """Do `out[start : start + len(values)] = values`, for a tuple of any numbers. A loop would jump through a table."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(out)(context, builder, args[0]).data, [args[1]])
        for at, kind in enumerate(values):
            value = context.cast(builder, builder.extract_value(args[2], at), kind, types.float32)
            builder.store(value, builder.gep(first, [context.get_constant(types.intp, at)]))
        return context.get_dummy_value()

    fits = out.layout == "C" and out.dtype == types.float32
    return (types.void(out, types.intp, values), generate) if fits else None


@kernel
def clamp(features: np.ndarray) -> None:
    """Hold every feature to [0, 1]. One pass over them all vectorises, where clamping each as it comes does not."""
    for at in range(len(features)):
        features[at] = min(max(features[at], np.float32(0)), np.float32(1))
