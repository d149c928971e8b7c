"""A vector times a matrix, summed in vector registers. numba's own loops keep the sums in memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def multiplier(columns: int) -> Any:
    """`multiply(vector, matrix, bias, out)` sets `out[:] = bias + vector @ matrix`, in contiguous float32 arrays."""
    lanes = ir.VectorType(ir.FloatType(), columns)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, matrix, out = (context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 1, 3))

        def spread(number: Any) -> Any:
            first = builder.insert_element(lanes(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), columns)(None))

        total = cgutils.alloca_once_value(builder, spread(args[2]))
        with cgutils.for_range(builder, vector.nitems) as loop:
            weight = spread(builder.load(builder.gep(vector.data, [loop.index])))
            row = builder.load(builder.gep(builder.bitcast(matrix.data, lanes.as_pointer()), [loop.index]), align=4)
            product = builder.fmul(weight, row, flags=("fast",))
            builder.store(builder.fadd(builder.load(total), product, flags=("fast",)), total)
        builder.store(builder.load(total), builder.bitcast(out.data, lanes.as_pointer()), align=4)
        return context.get_dummy_value()

    @intrinsic
    def multiply(typing_context: Any, vector: Any, matrix: Any, bias: Any, out: Any) -> Any:
        fits = all(each.layout == "C" and each.dtype == types.float32 for each in (vector, matrix, out))
        return (types.void(vector, matrix, types.float32, out), generate) if fits else None

    return multiply
