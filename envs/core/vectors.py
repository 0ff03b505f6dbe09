"""Short rows of numbers that compiled code works on all at once, such as a count for each rank.

Numba would take a loop over a record's array one number at a time. A `Vector` is a row of 32-bit floats in the
processor's vector registers instead. It has `+`, `-`, `*` and `/`, with another of its length or with a number.
Uncompiled, it is a NumPy array.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from pubzoo.envs.core.compiled import kernel_for
from pubzoo.envs.core.records import Bytes, Floats

Vector = Floats


def vector(numbers: np.ndarray, count: int) -> Vector:
    """The first `count` numbers of an array. `count` must be a constant with a plain name, with no dot in it."""
    return numbers[:count].astype(np.float32)


def reordered(numbers: Bytes, order: np.ndarray, count: int) -> Vector:
    """`numbers[order]`, for two arrays of `count` bytes. `count` must be a constant of at most 16."""
    return vector(numbers[order], count)


def least(one: Vector, other: Vector | float) -> Vector:
    """The lower of the two in each place."""
    return np.minimum(one, other)


def greatest(one: Vector, other: Vector | float) -> Vector:
    """The higher of the two in each place."""
    return np.maximum(one, other)


def total(numbers: Vector) -> float:
    """The sum. It is added up in no set order, so it is the same on every machine only for whole numbers."""
    return numbers.sum()


def multiply_add(numbers: Vector, factor: float, addends: Vector) -> Vector:
    """`numbers * factor + addends`. Some processors round only once, so no game's rules or view may use it."""
    return numbers * np.float32(factor) + addends


def nonzero_bits(numbers: Vector) -> int:
    """A bit for each number that is not zero, the first lowest. Their count must be a power of two, up to 64."""
    return sum(1 << int(place) for place in np.flatnonzero(numbers))


def lowest_bit(bits: int) -> tuple[int, int]:
    """The place of the lowest bit that is set, and the other bits."""
    return (bits & -bits).bit_length() - 1, bits & (bits - 1)


def show(counts: np.ndarray, shown: Floats) -> None:
    """Copy numbers from the state, or a Vector, into a view."""
    shown[:] = counts[: len(shown)]


def store(numbers: Vector, counts: np.ndarray) -> None:
    """Write a Vector over the first numbers of an array, which must be able to hold them."""
    counts[: len(numbers)] = numbers


# How each of those is typed and compiled.

_FLOAT = ir.FloatType()
_REGISTER_BYTES = 16
_OPERATIONS: dict[Any, Callable[..., Any]] = {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    least: lambda builder, *both: builder.select(builder.fcmp_ordered("<", *both), *both),
    greatest: lambda builder, *both: builder.select(builder.fcmp_ordered(">", *both), *both),
}


class _VectorType(types.Type):
    """LLVM is clumsy with lengths that are no power of two. So 13 numbers are held as the first 8 and the last 8."""

    def __init__(self, count: int) -> None:
        self.count, self.width = count, 1 << (count.bit_length() - 1)
        self.starts = sorted({0, count - self.width})
        self.lanes = [start + place for start in self.starts for place in range(self.width)]  # the number in each
        super().__init__(f"Vector{count}")


register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(_FLOAT, len(kind.lanes)))
)


def _is_row(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1 and kind.layout == "C"


def _pointers(context: Any, builder: Any, kind: Any, array: Any, held: _VectorType) -> list[Any]:
    """To the one or two stretches of an array that a vector holds."""
    parts = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, cgutils.intp_t(held.count - 1), builder.extract_value(parts.shape, 0))
    stretch = ir.VectorType(context.get_data_type(kind.dtype), held.width).as_pointer()
    return [builder.bitcast(cgutils.gep(builder, parts.data, start), stretch) for start in held.starts]


def _pick(builder: Any, places: Iterable[int], *stretches: Any) -> Any:
    """Numbers from one or two stretches laid end to end."""
    order = list(places)
    return builder.shuffle_vector(stretches[0], stretches[-1], ir.VectorType(cgutils.int32_t, len(order))(order))


def _load(context: Any, builder: Any, kind: Any, array: Any, held: _VectorType) -> Any:
    stretches = [builder.load(pointer, align=1) for pointer in _pointers(context, builder, kind, array, held)]
    return _pick(builder, range(len(held.lanes)), *stretches)


def _as_floats(builder: Any, numbers: Any, element: Any) -> Any:
    floats = ir.VectorType(_FLOAT, numbers.type.count)
    if isinstance(element, types.Float):
        return builder.fptrunc(numbers, floats)  # which leaves 32-bit floats as they are
    return (builder.sitofp if getattr(element, "signed", False) else builder.uitofp)(numbers, floats)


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
    return _as_floats(builder, _load(context, builder, kind, values[0], signature.return_type), kind.dtype)


def _shuffle(context: Any, builder: Any, numbers: Any, order: Any) -> Any:
    """A register of bytes in another order. LLVM does not find x86's one instruction for it by itself."""
    _triple, _processor, features = context.codegen().magic_tuple()
    if "+ssse3" in features:
        kind = ir.FunctionType(numbers.type, [numbers.type, order.type])
        pshufb = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128")
        return builder.call(pshufb, [numbers, order])
    shuffled = numbers
    for place in map(cgutils.int32_t, range(_REGISTER_BYTES)):
        number = builder.extract_element(numbers, builder.extract_element(order, place))
        shuffled = builder.insert_element(shuffled, number, place)
    return shuffled


@lower_builtin(reordered, types.Array, types.Array, types.IntegerLiteral)
def _lower_reordered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    held, kinds = signature.return_type, signature.args[:2]
    numbers, order = (_load(context, builder, kind, array, held) for kind, array in zip(kinds, values, strict=False))
    register = range(_REGISTER_BYTES)
    numbers = _pick(builder, (held.lanes.index(place % held.count) for place in register), numbers)
    order = _pick(builder, (lane % len(held.lanes) for lane in register), order)
    shuffled = _pick(builder, range(len(held.lanes)), _shuffle(context, builder, numbers, order))
    return _as_floats(builder, shuffled, kinds[0].dtype)


type_callable(total)(lambda _: lambda numbers: types.float32 if isinstance(numbers, _VectorType) else None)


@lower_builtin(total, _VectorType)
def _lower_total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes, numbers = signature.args[0].lanes, values[0]
    zero = len(lanes)  # the place of the first number in the second stretch
    once_each = (lane if lanes.index(number) == lane else zero for lane, number in enumerate(lanes))
    kind = ir.FunctionType(_FLOAT, [_FLOAT, numbers.type])
    add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{len(lanes)}f32")
    addends = _pick(builder, once_each, numbers, numbers.type(None))
    return builder.call(add_up, [_FLOAT(-0.0), addends], fastmath=("reassoc",))


def _spread(context: Any, builder: Any, kind: Any, number: Any, held: _VectorType) -> Any:
    one = ir.VectorType(_FLOAT, 1)(None)
    one = builder.insert_element(one, context.cast(builder, number, kind, types.float32), cgutils.int32_t(0))
    return _pick(builder, [0] * len(held.lanes), one)


type_callable(multiply_add)(lambda _: lambda numbers, factor, addends: numbers if numbers == addends else None)


@lower_builtin(multiply_add, _VectorType, types.Number, _VectorType)
def _lower_multiply_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    factors = _spread(context, builder, signature.args[1], values[1], signature.return_type)
    return builder.fadd(builder.fmul(values[0], factors, flags=["contract"]), values[2], flags=["contract"])


type_callable(nonzero_bits)(lambda _: lambda numbers: types.int64 if isinstance(numbers, _VectorType) else None)
type_callable(lowest_bit)(lambda _: lambda bits: types.UniTuple(types.int64, 2) if bits == types.int64 else None)


@lower_builtin(nonzero_bits, _VectorType)
def _lower_nonzero_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    differs = builder.fcmp_unordered("!=", values[0], values[0].type(None))
    return builder.zext(builder.bitcast(differs, ir.IntType(differs.type.count)), ir.IntType(64))


@lower_builtin(lowest_bit, types.int64)
def _lower_lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (bits,) = values
    others = builder.and_(bits, builder.sub(bits, bits.type(1)))
    return context.make_tuple(builder, signature.return_type, [builder.cttz(bits, cgutils.true_bit), others])


@type_callable(store)
def _type_store(context: Any) -> Any:
    return lambda numbers, counts: types.none if isinstance(numbers, _VectorType) and _is_row(counts) else None


@lower_builtin(store, _VectorType, types.Array)
def _lower_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    held, counts = signature.args
    convert = builder.fpext if isinstance(counts.dtype, types.Float) else builder.fptosi
    numbers = convert(values[0], ir.VectorType(context.get_data_type(counts.dtype), len(held.lanes)))
    for stretch, pointer in enumerate(_pointers(context, builder, counts, values[1], held)):
        builder.store(
            _pick(builder, range(stretch * held.width, (stretch + 1) * held.width), numbers), pointer, align=1
        )
    return context.get_dummy_value()


@kernel_for(show)
def _compile_show(counts: Any, shown: Any) -> Any:
    """A record's array has its length in its type; a slice of one does not."""
    length = shown.nitems if isinstance(shown, types.NestedArray) and _is_row(shown) else 0

    def from_vector(counts: Any, shown: Any) -> None:
        store(counts, shown)

    def at_once(counts: Any, shown: Any) -> None:
        store(vector(counts, length), shown)

    def one_by_one(counts: Any, shown: Any) -> None:
        for index in range(len(shown)):
            shown[index] = counts[index]

    if isinstance(counts, _VectorType):
        return from_vector if counts.count == length else None
    return at_once if length and _is_row(counts) and shown.dtype == types.float32 else one_by_one


def _define_operation(operation: Any, build: Callable[..., Any]) -> None:
    def result(left: Any, right: Any) -> Any:
        kinds = {kind for kind in (left, right) if not isinstance(kind, types.Number | types.Boolean)}
        return next(iter(kinds)) if len(kinds) == 1 and isinstance(next(iter(kinds)), _VectorType) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        held, sides = signature.return_type, zip(signature.args, values, strict=True)
        return build(builder, *(v if k == held else _spread(context, builder, k, v, held) for k, v in sides))

    type_callable(operation)(lambda _: result)
    lower_builtin(operation, _VectorType, _VectorType)(lower)
    for number in (types.Number, types.Boolean):
        lower_builtin(operation, _VectorType, number)(lower)
        lower_builtin(operation, number, _VectorType)(lower)


for _operation, _build in _OPERATIONS.items():
    _define_operation(_operation, _build)
