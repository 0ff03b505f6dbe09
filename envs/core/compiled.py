"""The two decorators that all compiled code uses.

Compiled code allocates nothing, which spares it all reference counting. For working space, see
`pointers.scratch`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from pubzoo.envs.core.cache import DiskCache, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` into whatever compiled code calls it. From Python it is an ordinary function."""
    source_digest(function.__module__)
    return register_jitable(error_model="numpy", forceinline=True)(function)


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    # What a closure holds is not in the source, so two of one name could not be told apart on disk.
    if (sources := source_digest(function.__module__)) and "<" not in function.__qualname__:
        dispatcher._cache = DiskCache(function, sources)
    return dispatcher


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python, and keep the result on disk."""
    return _dispatcher(function)


@functools.cache
def native(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Compile a kernel for calls from other compiled code, and return Numba's compile result."""
    dispatcher = _dispatcher(function, no_cpython_wrapper=True)
    dispatcher.compile(arguments)
    return dispatcher.overloads[arguments]


@kernel
def widen(number: Any) -> Any:
    """A small field's number in 64 bits. Compiled arithmetic does this by itself, but uncompiled NumPy does not."""
    return np.int64(number)
