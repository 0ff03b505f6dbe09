"""The disk cache of compiled code.

Numba's own cache misses an edit in another file, and races when several processes fill it.
Here a file is named by a digest of all that went into it, and appears whole or not at all.
"""

import ast
import contextlib
import functools
import hashlib
import itertools
import os
import pickle
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import bytecode, caching, compiler, serialize

from pubzoo.envs.core.files import write_whole

# Numba numbers its symbols from 1 in every process, so code cached by two processes could share a
# name, and the linker would run one copy for both. A random start keeps the names apart.
bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))


def cache_folder() -> Path:
    return Path(os.environ.get("PUBZOO_CACHE_DIR") or platformdirs.user_cache_dir("pubzoo"))


@functools.cache
def _read_module(name: str) -> tuple[bytes, frozenset[str]]:
    """A module's source, and the modules it imports from pubzoo, its own package or its own folder."""
    path = Path(sys.modules[name].__file__ or "")
    source = path.read_bytes()
    imported = set()
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            parent = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, (parent, node.module)))
            imported |= {f"{base}.{a.name}" if f"{base}.{a.name}" in sys.modules else base for a in node.names}
    files = {other: getattr(sys.modules.get(other), "__file__", None) for other in imported}
    ours = ("pubzoo", name.partition(".")[0])
    return source, frozenset(
        other
        for other, file in files.items()
        if file and (other.partition(".")[0] in ours or Path(file).parent == path.parent)
    )


@functools.cache
def source_digest(module: str) -> str | None:
    """A digest of a module and all it imports; None where there is no source, as in a notebook.

    Taken on import, so that it describes the code that runs even if a file is edited later.
    """
    sources: dict[str, bytes] = {}
    waiting = [module]
    try:
        while waiting:
            name = waiting.pop()
            if name not in sources:
                sources[name], imported = _read_module(name)
                waiting += imported
    except (AttributeError, KeyError, OSError):
        return None
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    print("pubzoo: compiling on first use; later starts load it from the cache", file=sys.stderr, flush=True)


class DiskCache(caching.NullCache):
    """Takes the place of a Numba dispatcher's cache."""

    def __init__(self, function: Callable[..., Any], sources: str) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._sources = sources

    def _file(self, signature: Any, codegen: Any) -> Path:
        arguments = [str(kind) for kind in numba.core.sigutils.normalize_signature(signature)[0]]
        toolchain = (numba.__version__, sys.version, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        key = hashlib.sha256(repr((self._sources, arguments, toolchain)).encode()).hexdigest()
        return cache_folder() / f"{self._name}.{key[:32]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            parts = pickle.loads(self._file(sig, target_context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        return compiler.CompileResult._rebuild(target_context, *parts)

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            return
        with contextlib.suppress(OSError):  # With nowhere to write, every start compiles.
            write_whole(self._file(sig, cres.codegen), serialize.dumps(cres._reduce()))
