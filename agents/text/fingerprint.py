"""Telling users' functions apart, so that one is never given the stored replies of another."""

import contextlib
import functools
import inspect
import itertools
import numbers
import os
import types
from collections.abc import Iterable, Mapping
from typing import Any

from pubzoo.envs.core.fingerprint import globals_used

DEPTH = 7  # reaches the settings of an object that a function's helper uses
WIDTH = 200  # keeps out most of a tokenizer's vocabulary


def fingerprint(value: Any, depth: int = DEPTH) -> Any:
    """A function's code and the plain values that it holds or uses, which are the same in the next process."""
    if value is None or isinstance(value, str | bytes | numbers.Number | os.PathLike):
        return value
    if not depth or inspect.ismodule(value):
        return getattr(value, "__name__", type(value).__name__)
    parts: Iterable[Any]
    if inspect.isfunction(value):
        parts = value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, globals_used(value)
    elif isinstance(value, types.CellType):
        with contextlib.suppress(ValueError):  # it may not be filled yet
            return fingerprint(value.cell_contents, depth)
        return None
    elif inspect.iscode(value):
        parts = value.co_code, value.co_names, *value.co_consts
    elif inspect.ismethod(value):
        parts = value.__func__, value.__self__
    elif isinstance(value, functools.partial):
        parts = value.func, value.args, value.keywords
    elif isinstance(value, Mapping):
        parts = itertools.chain.from_iterable(value.items())
    elif isinstance(value, list | tuple):
        parts = value
    else:
        parts = type(value).__name__, inspect.getattr_static(value, "__call__", None), getattr(value, "__dict__", None)
    return [fingerprint(part, depth - 1) for part in itertools.islice(parts, WIDTH)]
