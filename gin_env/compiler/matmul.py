"""Multiply matrices, with the sums in vector registers. numba's own loops keep the sums in memory."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 32  # the columns of `multiply_block`


def _tile(context: Any, rows: int, columns: int) -> tuple[int, int, int]:
    """Return (floats in a register, rows, registers across) of the largest patch of sums that stays in registers."""
    features = context.codegen().magic_tuple()[2].split(",")
    lanes, sums = (16, 26) if "+avx512f" in features else (8, 12) if "+fma" in features else (4, 10)
    across = math.gcd(columns // lanes, 2 if rows > 1 else 8)
    return lanes, min(rows, sums // across), across


def _emit(context: Any, builder: Any, pointers: list[Any], rows: int, parts: int, inner: Any, columns: int) -> None:
    """Set out[row] to the sum over parts of inputs[part, row] @ matrix[part], where a row of inputs has `inner`
    entries.
    """
    (inputs, matrix, out) = pointers
    (lanes, tall, across) = _tile(context, rows, columns)
    vector = ir.VectorType(ir.FloatType(), lanes)
    index = inner.type

    def at(start: Any, row: Any, stride: Any, column: Any) -> Any:
        return builder.gep(start, [builder.add(builder.mul(row, stride), column)])

    def vectors(start: Any) -> list[Any]:
        return [
            builder.bitcast(builder.gep(start, [index(lanes * each)]), vector.as_pointer()) for each in range(across)
        ]

    def broadcast(number: Any) -> Any:
        first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))

    def patch(top: Any, height: int, left: Any) -> None:
        sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in range(across)] for _ in range(height)]
        with cgutils.for_range(builder, index(parts)) as part, cgutils.for_range(builder, inner) as step:
            matrix_row = builder.add(builder.mul(part.index, inner), step.index)
            weights = [builder.load(each, align=4) for each in vectors(at(matrix, matrix_row, index(columns), left))]
            first = builder.add(builder.mul(part.index, index(rows)), top)
            for row, totals in enumerate(sums):
                number = broadcast(builder.load(at(inputs, builder.add(first, index(row)), inner, step.index)))
                for total, weight in zip(totals, weights, strict=True):
                    product = builder.fmul(number, weight, flags=("contract",))
                    builder.store(builder.fadd(builder.load(total), product, flags=("contract",)), total)
        for row, totals in enumerate(sums):
            places = vectors(at(out, builder.add(top, index(row)), index(columns), left))
            for total, place in zip(totals, places, strict=True):
                builder.store(builder.load(total), place, align=4)

    with cgutils.for_range_slice(builder, index(0), index(columns), index(lanes * across)) as (left, _):
        with cgutils.for_range_slice(builder, index(0), index(rows - rows % tall), index(tall)) as (top, _):
            patch(top, tall, left)
        if rows % tall:
            patch(index(rows - rows % tall), rows % tall, left)


def _arrays(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    return [context.make_array(kind)(context, builder, arg) for kind, arg in zip(signature.args, args, strict=True)]


def _are_floats(*arrays: Any) -> bool:
    return all(each.layout == "C" and each.dtype == types.float32 for each in arrays)


@intrinsic
def multiply(typing_context: Any, inputs: Any, matrix: Any, out: Any) -> Any:
    """Compute `out = inputs @ matrix`, for fields of records, whose sizes the compiler knows.

    `inputs` and `out` may be flat.

    The columns are a multiple of 16. Given a stack of matrices, `inputs` is a stack too, and the products are added up.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts, inner, columns = (1, *matrix.shape)[-3:]
        pointers = [each.data for each in _arrays(context, builder, signature, args)]
        _emit(
            context, builder, pointers, out.nitems // columns, parts, context.get_constant(types.intp, inner), columns
        )
        return context.get_dummy_value()

    return (types.void(inputs, matrix, out), generate) if _are_floats(inputs, matrix, out) else None


@intrinsic
def multiply_block(typing_context: Any, vector: Any, matrix: Any, out: Any) -> Any:
    """Compute `out[:BLOCK] = vector @ matrix`, for a vector of any length and a flat matrix."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        arrays = _arrays(context, builder, signature, args)
        _emit(context, builder, [each.data for each in arrays], 1, 1, arrays[0].nitems, BLOCK)
        return context.get_dummy_value()

    return (types.void(vector, matrix, out), generate) if _are_floats(vector, matrix, out) else None
