"""Vectors times a matrix, summed in vector registers. numba's own loops keep the sums in memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def multiplier(columns: int | None = None) -> Any:
    """`multiply(vector, matrix, bias, out)` sets `out[:] = bias + vector @ matrix`, in contiguous float32 arrays.

    Without `columns`, `out` must be a record's field, whose length the compiler knows. With a tuple of biases, `vector`
    and `out` have a row for each, and the matrix is read once for them all.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, matrix, out = (context.make_array(signature.args[at])(context, builder, args[at]) for at in (0, 1, 3))
        lanes = ir.VectorType(ir.FloatType(), columns or signature.args[3].shape[-1])
        biases = [args[2]] if signature.args[2] == types.float32 else cgutils.unpack_tuple(builder, args[2])
        inputs = cgutils.unpack_tuple(builder, vector.shape)[-1]

        def spread(number: Any) -> Any:
            first = builder.insert_element(lanes(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.count)(None))

        def row_of(array: Any, at: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, lanes.as_pointer()), [at])

        totals = [cgutils.alloca_once_value(builder, spread(bias)) for bias in biases]
        with cgutils.for_range(builder, inputs) as loop:
            row = builder.load(row_of(matrix, loop.index), align=4)
            for at, total in enumerate(totals):
                place = builder.add(builder.mul(inputs, inputs.type(at)), loop.index)
                product = builder.fmul(spread(builder.load(builder.gep(vector.data, [place]))), row, flags=("fast",))
                builder.store(builder.fadd(builder.load(total), product, flags=("fast",)), total)
        for at, total in enumerate(totals):
            builder.store(builder.load(total), row_of(out, inputs.type(at)), align=4)
        return context.get_dummy_value()

    @intrinsic
    def multiply(typing_context: Any, vector: Any, matrix: Any, bias: Any, out: Any) -> Any:
        fits = all(each.layout == "C" and each.dtype == types.float32 for each in (vector, matrix, out))
        biases = types.UniTuple(types.float32, len(bias)) if isinstance(bias, types.BaseTuple) else types.float32
        return (types.void(vector, matrix, biases, out), generate) if fits else None

    return multiply
