"""What a policy is made of: its code, the helpers that the code reaches, and all that they hold.

No sample of positions shows that two policies play alike, since an edit may touch one position in a million.
"""

import contextlib
import dis
import functools
import hashlib
import numbers
import os
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.mlp import Network
from pubzoo.envs.core.fingerprint import KERNELS, globals_used, kernel_digest, module_source
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant

_LUCK = (np.random.Generator, np.random.RandomState, random.Random)
_INSTALLED = {"site-packages", "dist-packages"}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def network_digest(network: Network) -> str:
    """The same on every machine, and wherever its file is."""
    arrays = {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in sorted(network.arrays.items())}
    return digest(arrays, float(network.temperature))


def answering(agent: CheckedPolicy) -> Any:
    """The function that gives its probabilities, behind any checks."""
    method: Any = agent.policy.probabilities
    return answering(owner) if isinstance(owner := getattr(method, "__self__", None), CheckedPolicy) else method


def network_of(agent: CheckedPolicy) -> Network | None:
    """The default network, if that alone answers for the agent."""
    owner = getattr(answering(agent), "__self__", None)
    return owner if type(owner) is Network else None


@functools.cache
def _library_digest(module: str) -> str | None:
    """None for a user's own module. A library's insides are not followed."""
    package, file = module.partition(".")[0], getattr(sys.modules.get(module), "__file__", None) or ""
    if (package in (*sys.stdlib_module_names, "pubzoo") and package != "__main__") or _INSTALLED & {*Path(file).parts}:
        return digest(module, module_source(module), getattr(sys.modules.get(package), "__version__", None))
    return None


def _imports(code: CodeType, namespace: dict[str, Any], importer: Callable[..., Any]) -> Iterator[Any]:
    """Those inside a function, which it may not have reached yet."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with contextlib.suppress(Exception):  # which is the policy's to meet, if it gets there
                yield importer(step.argval, namespace, None, names.argval, level.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant, namespace, importer)


def _own_names(namespace: Mapping[Any, Any]) -> dict[Any, Any]:
    """Without those such as `__file__` and `__doc__`, which change no play."""
    return {key: value for key, value in namespace.items() if str(key)[:2] != "__" or isinstance(value, FunctionType)}


def _file_digest(name: str) -> str | None:
    """Weights may be read on every call, or be held by another language's code."""
    with contextlib.suppress(OSError, ValueError):
        if Path(name).suffix and Path(name).is_file():
            with Path(name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class _Walk:
    """Gives a tree of dicts, with the same leaves in the next process."""

    def __init__(self) -> None:
        self._met: dict[int, tuple[Any, str]] = {}  # it holds each object, so that no id is used again

    def describe(self, value: Any, path: str = "") -> Any:
        if value is None or isinstance(value, numbers.Number | bytes | np.generic):
            return repr(value)
        if isinstance(value, str | os.PathLike):
            return os.fspath(value), _file_digest(os.fsdecode(value))
        if id(value) in self._met and not isinstance(value, tuple):  # whether equal tuples are one is up to Python
            return self._met[id(value)][1]
        self._met[id(value)] = value, path
        parts = self._parts(value)
        if isinstance(parts, str):
            return parts
        named = parts.items() if isinstance(parts, dict) else enumerate(parts)
        return {name: self.describe(part, f"{path}/{name}") for name, part in named}

    def _parts(self, value: Any) -> Any:
        """A digest, or else a list or a dict of what it is made of."""
        if hasattr(type(value), "detach") and hasattr(value, "dtype"):  # a tensor, which pickles with its address
            value = value.detach().cpu().to_dense().double().numpy()
        match value:
            case np.ndarray() if not value.dtype.hasobject:
                return digest(value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest())
            case Network() if type(value) is Network:
                return network_digest(value)
            case Batch() | TableEnv():  # held for its names; its games are dealt anew in each process
                return [value.variant]
            case Variant():
                return digest(value.game.id, value.option_values())
            case _ if isinstance(value, _LUCK):
                return "luck"
            case _ if type(value) in (list, tuple):
                return value
            case set() | frozenset():
                return sorted(repr(_Walk().describe(item)) for item in value)
            case _ if type(value) in (dict, MappingProxyType):
                items = _own_names(value).items()
                return {key if isinstance(key, str) else repr(_Walk().describe(key)): item for key, item in items}
            case CodeType():
                return [value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, value.co_consts]
            case MethodType():
                return [value.__func__, value.__self__]
            case FunctionType():
                return self._function(value)
            case ModuleType():
                return _library_digest(value.__name__) or [vars(value)]
            case type():
                library = _library_digest(str(value.__module__))
                return [library, value.__qualname__] if library else [vars(value), *value.__bases__]
            case property():
                return [value.fget]
            case functools.cached_property():
                return [value.func]
        if isinstance(value, staticmethod | classmethod) or hasattr(type(value), "cache_info") or is_jitted(value):
            return [getattr(value, "__wrapped__", None) or vars(value)]
        try:
            pickled = value.__reduce_ex__(4)
        except Exception:
            return [type(value), getattr(value, "__dict__", None)]
        if isinstance(pickled, str):
            return pickled
        return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in pickled)]

    def _function(self, function: FunctionType) -> Any:
        if function in KERNELS:
            return kernel_digest(function)
        held: list[Any] = [function.__defaults__, function.__kwdefaults__]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # it may not be filled yet
                held.append(cell.cell_contents)
        if library := _library_digest(function.__globals__.get("__name__", "")):
            return [library, function.__qualname__, *held]
        imported = _imports(function.__code__, function.__globals__, function.__builtins__["__import__"])  # type: ignore[attr-defined]
        return [function.__code__, globals_used(function), vars(function), *held, *imported]


def _unchanged(before: Any, after: Any) -> Any:
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        return {name: _unchanged(part, after[name]) for name, part in before.items()}
    return before if before == after else None


def identity(thing: object, use: Callable[[], object]) -> str:
    """A digest of `thing`, without what `use` changes in it, such as a count of its calls or its past answers."""
    before = _Walk().describe(thing)
    use()
    return digest(_unchanged(before, _Walk().describe(thing)))
