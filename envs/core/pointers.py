"""Calls by address, which let one compiled driver serve every game.

A game's kernels are compiled alone. A driver holds their addresses as plain numbers and a game's
state as plain words, so it is compiled once and knows no game. Each call here also has a Python
form, for NUMBA_DISABLE_JIT=1.
"""

import ctypes
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from pubzoo.envs.core.compiled import native
from pubzoo.envs.core.records import Record

MASK = types.int8[::1]
CARDS = types.int8[::1]
CHANCES = types.float64[::1]
STANDINGS = types.int64[::1]
NUMBER = types.int64

_interpreted: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []


def _is_record(kind: Any) -> bool:
    return inspect.isclass(kind) and issubclass(kind, Record)


@functools.cache
def link(function: Callable[..., None], *arguments: Any) -> int:
    """The address of a kernel, compiled for these Record classes and Numba types. Never zero."""
    if numba.config.DISABLE_JIT:
        _interpreted.append((function, arguments))
        return len(_interpreted)
    kinds = tuple(numba.from_dtype(kind.dtype) if _is_record(kind) else kind for kind in arguments)
    result = native(function, kinds)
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
    return np.frombuffer((ctypes.c_char * dtype.itemsize).from_address(int(address)), dtype)[0]


def scratch(dtype: np.dtype) -> Any:
    """A zeroed record that lasts until the calling kernel returns. Never return it."""
    return np.zeros(1, dtype)[0]


@intrinsic
def _scratch(_: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        space = cgutils.alloca_once(builder, context.get_data_type(signature.return_type))
        space.align = 8
        cgutils.memset(builder, space, cgutils.intp_t(signature.return_type.size), 0)
        return space

    return dtype.dtype(dtype), generate


@intrinsic
def _call(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = tuple(arguments)
        convention = context.call_conv
        function = builder.inttoptr(values[0], convention.get_function_type(types.none, kinds).as_pointer())
        unpacked = cgutils.unpack_tuple(builder, values[1])
        status, _ = convention.call_function(builder, function, types.none, kinds, unpacked)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, arguments), generate


@intrinsic
def _record_at(_: Any, address: Any, dtype: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return dtype.dtype(types.int64, dtype), generate


@intrinsic
def _address_of(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, cgutils.intp_t)

    return types.int64(array), generate


_INLINED = {"forceinline": True}
overload(call, _INLINED)(lambda address, *arguments: lambda address, *arguments: _call(address, arguments))
overload(record_at, _INLINED)(lambda address, dtype: lambda address, dtype: _record_at(address, dtype))
overload(address_of, _INLINED)(lambda array: lambda array: _address_of(array))
overload(scratch, inline="always")(lambda dtype: lambda dtype: _scratch(dtype))  # on the caller's stack
