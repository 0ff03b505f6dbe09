"""Calls by address, which let one compiled driver serve every game.

A game's kernels are compiled alone. A driver holds their addresses as plain numbers and a game's
state as plain words, so it is compiled once and knows no game. Each call here also has a Python
form, for NUMBA_DISABLE_JIT=1.
"""

import ctypes
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, type_callable

from pubzoo.envs.core.compiled import native
from pubzoo.envs.core.records import Record

MASK = types.int8[::1]
CARDS = types.int8[::1]
CHANCES = types.float64[::1]
STANDINGS = types.int64[::1]
NUMBER = types.int64

_interpreted: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
_counting = threading.Lock()


def _is_record(kind: Any) -> bool:
    return inspect.isclass(kind) and issubclass(kind, Record)


def link(function: Callable[..., None], *arguments: Any) -> int:
    """The address of a kernel, compiled for these Record classes and Numba types. Never zero."""
    return _link(function, arguments, False)


def link_checked(function: Callable[..., None], *arguments: Any) -> int:
    """As `link`, but an index out of bounds raises IndexError. For kernels whose numbers come from outside."""
    return _link(function, arguments, not numba.config.BOUNDSCHECK)


@functools.cache
def _link(function: Callable[..., None], arguments: tuple[Any, ...], checked: bool) -> int:
    if numba.config.DISABLE_JIT:
        _interpreted.append((function, arguments))
        return len(_interpreted)
    kinds = tuple(numba.from_dtype(kind.dtype) if _is_record(kind) else kind for kind in arguments)
    result = native(function, kinds, checked)
    if result.signature.return_type != types.none:
        raise TypeError(f"{function.__name__} must return nothing")
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def call(address: int, *arguments: Any) -> None:
    """Call a linked kernel. Where it takes a record, pass `address_of` that record."""
    function, kinds = _interpreted[address - 1]
    function(*(record_at(a, k.dtype) if _is_record(k) else a for a, k in zip(arguments, kinds, strict=True)))


def address_of(array: np.ndarray) -> int:
    return array.ctypes.data


def record_at(address: int, dtype: np.dtype) -> Any:
    return np.frombuffer(memoryview((ctypes.c_char * dtype.itemsize).from_address(int(address))), dtype)[0]


def scratch(dtype: np.dtype) -> Any:
    """A zeroed record that lasts until the calling kernel returns. Never return it."""
    return np.zeros(1, dtype)[0]


def prefetch(address: int) -> None:
    """Ask the processor to start loading this memory. It changes no result."""


def take_number(counter: np.ndarray) -> int:
    """Return `counter[0]` and add one to it, so that no two threads get the same number."""
    with _counting:
        counter[0] += 1
        return int(counter[0]) - 1


# How each of those is typed and compiled. They are lowered in place rather than as inlined overloads,
# after which Numba would drop writes to a record's arrays as dead code.
type_callable(address_of)(lambda _: lambda array: types.int64)
type_callable(record_at)(lambda _: lambda address, dtype: dtype.dtype)
type_callable(scratch)(lambda _: lambda dtype: dtype.dtype)
type_callable(prefetch)(lambda _: lambda address: types.none)
type_callable(take_number)(lambda _: lambda counter: types.int64)


@infer_global(call)
class _CallTyping(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        return types.none(*(NUMBER if isinstance(kind, types.Integer) else kind for kind in args))


@lower_builtin(call, types.Integer, types.VarArg(types.Any))
def _lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kinds, convention = signature.args[1:], context.call_conv
    function = builder.inttoptr(values[0], convention.get_function_type(types.none, kinds).as_pointer())
    status, _ = convention.call_function(builder, function, types.none, kinds, values[1:])
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return context.get_dummy_value()


@lower_builtin(address_of, types.Array)
def _lower_address_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ptrtoint(context.make_array(signature.args[0])(context, builder, values[0]).data, cgutils.intp_t)


@lower_builtin(record_at, types.Integer, types.DType)
def _lower_record_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.inttoptr(values[0], context.get_value_type(signature.return_type))


@lower_builtin(scratch, types.DType)
def _lower_scratch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    space = cgutils.alloca_once(builder, context.get_data_type(signature.return_type))
    space.align = np.dtype(np.int64).alignment
    cgutils.memset(builder, space, cgutils.intp_t(signature.return_type.size), 0)
    return space


@lower_builtin(prefetch, types.Integer)
def _lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for_reading, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
    arguments = [builder.inttoptr(values[0], cgutils.voidptr_t), for_reading, into_every_cache, as_data]
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
    return context.get_dummy_value()


@lower_builtin(take_number, types.Array)
def _lower_take_number(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    counter = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.atomic_rmw("add", counter.data, context.get_constant(types.int64, 1), "monotonic")
