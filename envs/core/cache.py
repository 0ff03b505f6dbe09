"""The disk cache of compiled code.

Numba's own cache misses an edit in another file, and races when several processes fill it.
Here a file is named by a digest of all that went into it, and appears whole or not at all.
"""

import contextlib
import functools
import hashlib
import itertools
import os
import pickle
import secrets
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import bytecode, caching, compiler, event, serialize

from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.fingerprint import fingerprint
from pubzoo.processes import meanwhile


def _number_symbols_apart() -> None:
    """Numba numbers its symbols from 1, so code cached by two processes could share a name and be linked as one."""
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))


_number_symbols_apart()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_number_symbols_apart)


def cache_folder() -> Path:
    return Path(os.environ.get("PUBZOO_CACHE_DIR") or platformdirs.user_cache_dir("pubzoo"))


@functools.cache
def _announce_compiling() -> None:
    print("pubzoo: compiling on first use; later starts load it from the cache", file=sys.stderr, flush=True)


class _AtFirstCompile(event.Listener):
    def __init__(self, call: Callable[[], object]) -> None:
        self._calls = {os.getpid(): call}  # not in a fork

    def on_start(self, _event: Any) -> None:
        self._calls.pop(os.getpid(), lambda: None)()

    def on_end(self, _event: Any) -> None:
        pass


@contextlib.contextmanager
def compiling_ahead(job: Callable[[], object]) -> Iterator[None]:
    """If the block has to compile, another core does `job` meanwhile, so that what that compiles is in the cache."""
    with contextlib.ExitStack() as stack:
        listener = _AtFirstCompile(lambda: stack.enter_context(meanwhile(job)))
        with event.install_listener("numba:compile", listener):
            yield


class DiskCache(caching.NullCache):
    """Takes the place of a Numba dispatcher's cache. `sources` stands for all else that shapes the code."""

    def __init__(self, function: Callable[..., Any], sources: str) -> None:
        self._function, self._sources = function, sources

    def _file(self, signature: Any, codegen: Any) -> Path | None:
        function = self._function
        # Loading imports the function's module, and "<lambda>" is no file name on Windows.
        if (
            not (code := fingerprint(function))
            or function.__module__ not in sys.modules
            or "<" in function.__qualname__
        ):
            return None
        arguments = [str(kind) for kind in numba.core.sigutils.normalize_signature(signature)[0]]
        toolchain = (numba.__version__, np.__version__, sys.version, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        key = hashlib.sha256(repr((code, self._sources, arguments, toolchain)).encode()).hexdigest()
        return cache_folder() / f"{function.__module__}.{function.__qualname__}.{key[:32]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        if not (file := self._file(sig, target_context.codegen())):
            return None
        try:
            parts = pickle.loads(file.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        return compiler.CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals and (file := self._file(sig, cres.codegen)):
            with contextlib.suppress(OSError):  # With nowhere to write, every start compiles.
                write_whole(file, serialize.dumps(cres._reduce()))
