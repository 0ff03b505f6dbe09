"""A digest of all that Numba would compile for a function: its bytecode, and every kernel and constant it reaches.

It reads the objects in memory, not their files, so it stays true after an edit, a reload or a patch,
and however a helper was imported.
"""

import contextlib
import dis
import enum
import functools
import hashlib
import numbers
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

KERNELS: set[Callable[..., Any]] = set()

_TOOLCHAIN = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}  # told apart by their versions
_CONSTANTS = (numbers.Number, str, bytes, slice, range, enum.Enum, np.generic, np.dtype, numba.types.Type)
_first_digests: dict[FunctionType, str] = {}


@functools.cache
def module_source(name: str) -> bytes:
    with contextlib.suppress(AttributeError, KeyError, OSError):
        return Path(sys.modules[name].__file__ or "").read_bytes()
    return b""


def _is_toolchain(module: str | None) -> bool:
    home = sys.modules.get(str(module).partition(".")[0])
    return home is not None and home.__name__ in _TOOLCHAIN


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def globals_used(function: FunctionType) -> dict[str, Any]:
    """Not those that only share a name with an attribute, through which two kernels would seem to call each other."""
    return {name: function.__globals__[name] for name in _loads(function.__code__) if name in function.__globals__}


@functools.cache
def _loads(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _loads(constant)]
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"] + inner


class _Walk:
    def __init__(self) -> None:
        self.digests: dict[FunctionType, str] = {}
        self.changed = False

    def digest(self, function: FunctionType, is_compiled: bool) -> str:
        if function not in self.digests:
            self.digests[function] = name = f"{function.__module__}.{function.__qualname__}"  # ends any recursion
            names = list(_names_in(function.__code__))
            held = (function.__code__, function.__defaults__, *(c.cell_contents for c in function.__closure__ or ()))
            used = globals_used(function)
            parts = [name, self.describe(held, names), self.members(used, names)]
            if not is_compiled:  # Numba may have been told how to compile it elsewhere in its file
                parts.append(module_source(function.__module__))
            digest = self.digests[function] = hashlib.sha256(repr(parts).encode()).hexdigest()
            self.changed |= _first_digests.setdefault(function, digest) != digest
        return self.digests[function]

    def members(self, namespace: dict[str, Any], names: list[str], within: tuple[ModuleType, ...] = ()) -> list[Any]:
        return [(name, self.describe(namespace[name], names, within)) for name in names if name in namespace]

    def describe(self, value: Any, names: list[str], within: tuple[ModuleType, ...] = ()) -> Any:
        """`names` are the globals and attributes that the code at hand mentions."""
        if value is None or isinstance(value, _CONSTANTS):
            return repr(value)
        if isinstance(value, tuple | frozenset | enum.EnumType):
            return getattr(value, "_fields", ()), [self.describe(item, names) for item in value]  # type: ignore[var-annotated]
        if isinstance(value, np.ndarray):
            return repr(value.dtype), value.shape, value.tobytes()
        if isinstance(value, CodeType):
            lines = value.co_firstlineno, value.co_linetable  # a compiled `assert` reports its line
            return value.co_code, value.co_names, value.co_varnames, lines, self.describe(value.co_consts, names)
        if isinstance(value, ModuleType):
            enters = value not in within and not _is_toolchain(value.__name__)
            return self.members(vars(value), names, (*within, value)) if enters else value.__name__
        if numba.extending.is_jitted(value):
            return repr(value.targetoptions), self.digest(value.py_func, is_compiled=True)
        function = getattr(value, "__wrapped__", value)  # an intrinsic, or a vectorized function
        if isinstance(function, FunctionType) and (function in KERNELS or not _is_toolchain(function.__module__)):
            return self.digest(function, function in KERNELS)
        return getattr(value, "__module__", ""), getattr(value, "__name__", type(value).__name__)


def kernel_digest(function: Any) -> str:
    """Of a kernel as it is now, whatever it was when it was compiled."""
    return _Walk().digest(function, is_compiled=True)


def fingerprint(function: Any) -> str | None:
    """None if something that it reaches has changed in this process, since Numba may still hold the older code."""
    walk = _Walk()
    digest = walk.digest(function, function in KERNELS)
    return None if walk.changed else digest
