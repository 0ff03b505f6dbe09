"""The two decorators that all compiled code uses.

Compiled code allocates nothing, which spares it all reference counting. For working space, see
`pointers.scratch`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import overload, register_jitable

from pubzoo.envs.core.cache import DiskCache
from pubzoo.envs.core.fingerprint import KERNELS
from pubzoo.envs.core.pipelines import EntryCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_KERNEL_OPTIONS = {**_OPTIONS, "forceinline": True, "pipeline_class": KernelCompiler}
_ENTRY_OPTIONS = {**_OPTIONS, "nogil": True, "_nrt": False, "pipeline_class": EntryCompiler}


def kernel(function: Function) -> Function:
    """Compile `function` into whatever compiled code calls it. From Python it is an ordinary function."""
    KERNELS.add(function)
    return register_jitable(**_KERNEL_OPTIONS)(function)


def kernel_for(function: Callable[..., Any]) -> Any:
    """As Numba's `overload`: the decorated function picks a kernel for `function`, by its arguments' types."""
    return overload(function, jit_options=_KERNEL_OPTIONS)


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    if numba.config.DISABLE_JIT:
        return function
    KERNELS.add(function)
    dispatcher = numba.njit(**_ENTRY_OPTIONS, **options)(function)
    dispatcher._cache = DiskCache(function, repr((_KERNEL_OPTIONS, _ENTRY_OPTIONS, options)))
    return dispatcher


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python, and keep the result on disk."""
    return _dispatcher(function)


@functools.cache
def native(function: Callable[..., Any], arguments: tuple[Any, ...], checked: bool = False) -> Any:
    """Compile a kernel for calls from other compiled code, and return Numba's compile result.

    With `checked`, an index out of bounds raises IndexError.
    """
    with global_compiler_lock:
        usual = numba.config.BOUNDSCHECK
        # The kernels it calls inherit `fastmath` but not `boundscheck`. This harmless flag keeps their copies apart.
        apart = {"fastmath": {"nsz"}} if checked and not usual else {}
        dispatcher = _dispatcher(function, no_cpython_wrapper=True, **apart)
        numba.config.BOUNDSCHECK = 1 if checked else usual
        try:
            dispatcher.compile(arguments)
        finally:
            numba.config.BOUNDSCHECK = usual
    return dispatcher.overloads[arguments]


@kernel
def widen(number: Any) -> Any:
    """A small field's number in 64 bits. Compiled arithmetic does this by itself, but uncompiled NumPy does not."""
    return np.int64(number)
