"""Short rows of numbers that compiled code works on all at once, such as a count for each rank.

Numba would take a loop over a record's array one number at a time. A `Vector` is a row of 32-bit floats in the
processor's vector registers instead. It has `+`, `-`, `*` and `/`, with another of its length or with a number.
Uncompiled, it is a NumPy array.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, overload, register_model, type_callable

from pubzoo.envs.core.records import Bytes, Floats

Vector = Floats


def vector(numbers: np.ndarray, count: int) -> Vector:
    """The first `count` numbers of an array. `count` must be a constant."""
    return numbers[:count].astype(np.float32)


def reordered(numbers: Bytes, order: np.ndarray, count: int) -> Vector:
    """`numbers[order]`, for two arrays of `count` bytes. `count` must be a constant of at most 16."""
    return vector(numbers[order], count)


def least(one: Vector, other: Vector) -> Vector:
    """The lower of the two in each place."""
    return np.minimum(one, other)


def total(numbers: Vector) -> float:
    """The sum. It is added up in no set order, so it is the same on every machine only for whole numbers."""
    return numbers.sum()


def show(counts: np.ndarray, shown: Floats) -> None:
    """Copy numbers from the state, or a Vector, into a view."""
    shown[:] = counts[: len(shown)]


# How each of those is typed and compiled.

_FLOAT = ir.FloatType()
_REGISTER_BYTES = 16
_ARITHMETIC = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}


class _VectorType(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Vector{count}")


register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_FLOAT, kind.count))
)


def _is_row(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and kind.layout == "C"


def _pointer(context: Any, builder: Any, kind: Any, array: Any, count: int) -> Any:
    """To the first `count` numbers of an array, as one value."""
    parts = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, cgutils.intp_t(count - 1), builder.extract_value(parts.shape, 0))
    return builder.bitcast(parts.data, ir.VectorType(context.get_data_type(kind.dtype), count).as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any, count: int) -> Any:
    return builder.load(_pointer(context, builder, kind, array, count), align=1)


def _as_floats(builder: Any, numbers: Any, element: Any) -> Any:
    floats = ir.VectorType(_FLOAT, numbers.type.count)
    if isinstance(element, types.Float):
        return builder.fptrunc(numbers, floats)  # which leaves 32-bit floats as they are
    return (builder.sitofp if getattr(element, "signed", False) else builder.uitofp)(numbers, floats)


def _pick(builder: Any, numbers: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(numbers, numbers, ir.VectorType(cgutils.int32_t, len(places))(places))


@type_callable(vector)
def _type_vector(context: Any) -> Any:
    return lambda numbers, count: _counted(count) if _is_row(numbers) else None


@type_callable(reordered)
def _type_reordered(context: Any) -> Any:
    def result(numbers: Any, order: Any, count: Any) -> Any:
        kind, of_bytes = _counted(count), all(_is_row(row) and row.dtype.bitwidth == 8 for row in (numbers, order))
        return kind if kind and of_bytes and kind.count <= _REGISTER_BYTES else None

    return result


def _counted(count: Any) -> _VectorType | None:
    return _VectorType(count.literal_value) if isinstance(count, types.IntegerLiteral) else None


@lower_builtin(vector, types.Array, types.IntegerLiteral)
def _lower_vector(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    return _as_floats(builder, _load(context, builder, kind, values[0], signature.return_type.count), kind.dtype)


def _shuffle(context: Any, builder: Any, numbers: Any, order: Any, count: int) -> Any:
    """A register of bytes in another order. LLVM does not find x86's one instruction for it by itself."""
    _triple, _processor, features = context.codegen().magic_tuple()
    if "+ssse3" in features:
        kind = ir.FunctionType(numbers.type, [numbers.type, order.type])
        pshufb = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128")
        return builder.call(pshufb, [numbers, order])
    shuffled = numbers
    for place in map(cgutils.int32_t, range(count)):
        number = builder.extract_element(numbers, builder.extract_element(order, place))
        shuffled = builder.insert_element(shuffled, number, place)
    return shuffled


@lower_builtin(reordered, types.Array, types.Array, types.IntegerLiteral)
def _lower_reordered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    count = signature.return_type.count

    def in_register(kind: Any, array: Any) -> Any:
        """By way of one long integer, which LLVM would otherwise put together byte by byte."""
        pointer = builder.bitcast(_pointer(context, builder, kind, array, count), ir.IntType(8 * count).as_pointer())
        padded = builder.zext(builder.load(pointer, align=1), ir.IntType(8 * _REGISTER_BYTES))
        return builder.bitcast(padded, ir.VectorType(cgutils.int8_t, _REGISTER_BYTES))

    numbers, order = map(in_register, signature.args[:2], values)
    shuffled = _pick(builder, _shuffle(context, builder, numbers, order, count), list(range(count)))
    return _as_floats(builder, shuffled, signature.args[0].dtype)


type_callable(least)(lambda _: lambda one, other: one if isinstance(one, _VectorType) and one == other else None)
type_callable(total)(lambda _: lambda numbers: types.float32 if isinstance(numbers, _VectorType) else None)


@lower_builtin(least, _VectorType, _VectorType)
def _lower_least(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *values), *values)


@lower_builtin(total, _VectorType)
def _lower_total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, name = ir.FunctionType(_FLOAT, [_FLOAT, values[0].type]), f"v{values[0].type.count}f32"
    add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.{name}")
    return builder.call(add_up, [_FLOAT(-0.0), values[0]], fastmath=("reassoc",))


@intrinsic
def _store(typing: Any, counts: Any, shown: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        numbers = values[0]
        if _is_row(counts):
            numbers = _as_floats(builder, _load(context, builder, counts, numbers, shown.nitems), counts.dtype)
        builder.store(numbers, _pointer(context, builder, shown, values[1], shown.nitems), align=1)

    return types.none(counts, shown), lower


@overload(show, jit_options={"forceinline": True})
def _compile_show(counts: Any, shown: Any) -> Any:
    def at_once(counts: Any, shown: Any) -> None:
        _store(counts, shown)

    def one_by_one(counts: Any, shown: Any) -> None:
        for index in range(len(shown)):
            shown[index] = counts[index]

    has_size = isinstance(shown, types.NestedArray) and _is_row(shown) and shown.dtype == types.float32
    return at_once if has_size and (_is_row(counts) or counts == _VectorType(shown.nitems)) else one_by_one


def _define_arithmetic(operation: Any, instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        kinds = {kind for kind in (left, right) if not isinstance(kind, types.Number | types.Boolean)}
        return next(iter(kinds)) if len(kinds) == 1 and isinstance(next(iter(kinds)), _VectorType) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def spread(kind: Any, value: Any) -> Any:
            one = ir.VectorType(_FLOAT, 1)(None)
            one = builder.insert_element(one, context.cast(builder, value, kind, types.float32), cgutils.int32_t(0))
            return _pick(builder, one, [0] * signature.return_type.count)

        sides = zip(signature.args, values, strict=True)
        return getattr(builder, instruction)(*(v if isinstance(k, _VectorType) else spread(k, v) for k, v in sides))

    type_callable(operation)(lambda _: result)
    lower_builtin(operation, _VectorType, _VectorType)(lower)
    for number in (types.Number, types.Boolean):
        lower_builtin(operation, _VectorType, number)(lower)
        lower_builtin(operation, number, _VectorType)(lower)


for _operation, _instruction in _ARITHMETIC.items():
    _define_arithmetic(_operation, _instruction)
