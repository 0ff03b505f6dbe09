"""Running a user's own Python file, as importing it would.

Each file gets a private package that also holds the modules it imports from its folder, so two files can each have
their own `strategy.py`. The package's sources are kept, and can be sent to a process that lacks the files.
"""

import builtins
import hashlib
import importlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

Sources = dict[str, tuple[Path, bytes]]  # by module name

_PREFIX = "pubzoo_user_"
_SOURCES: Sources = {}


def known_sources(module: str = "") -> Sources:
    """The sources read so far: those of `module` and its siblings, or all of them."""
    package = module.partition(".")[0]
    return {name: source for name, source in _SOURCES.items() if package in ("", name.partition(".")[0])}


def add_sources(sources: Sources) -> None:
    """Make modules that another process read importable in this one. Nothing runs until they are imported."""
    _SOURCES.update(sources)


def module_for(path: Path) -> str:
    """The name to import `path` by. It changes when the file, or a module that it took from its folder, is edited."""
    path = path.resolve()
    source = path.read_bytes()
    digest = hashlib.sha256(bytes(path) + source)
    while _edited(package := _PREFIX + digest.hexdigest()[:12]):
        digest.update(b"edited")
    name = f"{package}.{path.stem.replace('.', '_')}"
    add_sources({package: (path.with_name("__init__.py"), b""), name: (path, source)})
    return name


def _edited(package: str) -> bool:
    modules = [module for name, module in known_sources(package).items() if name != package]
    return any((path.read_bytes() if path.is_file() else b"") != source for path, source in modules)


def _is_sibling(package: str, name: str) -> bool:
    """Whether `import name` means a module in the package's folder that the program has not imported itself."""
    if name in sys.stdlib_module_names or name == "pubzoo":
        return False
    if f"{package}.{name}" in _SOURCES:
        return True
    beside = PathFinder.find_spec(name, [str(_SOURCES[package][0].parent)])
    if beside is None or not isinstance(beside.loader, SourceFileLoader | None):
        return False
    if beside.origin is None:  # a folder without __init__.py gives way to any module of its name
        return name not in sys.modules and getattr(importlib.util.find_spec(name), "origin", None) is None
    imported = getattr(sys.modules.get(name), "__file__", None)
    return imported is None or Path(imported).resolve() != Path(beside.origin).resolve()


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, fullname: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not fullname.startswith(_PREFIX):
            return None
        if fullname not in _SOURCES:
            found = PathFinder.find_spec(fullname, path)
            if found and found.submodule_search_locations and not found.origin:
                _SOURCES[fullname] = Path(found.submodule_search_locations[0], "__init__.py"), b""
            elif found and isinstance(found.loader, SourceFileLoader):
                _SOURCES[fullname] = Path(found.loader.path), Path(found.loader.path).read_bytes()
            else:
                return found
        file = _SOURCES[fullname][0]
        folders = [str(file.parent)] if file.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(fullname, file, loader=self, submodule_search_locations=folders)

    def exec_module(self, module: ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        path, source = _SOURCES[module.__name__]

        def import_(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            top = name.partition(".")[0]
            namesake = f"{package}.{top}" == module.__name__ and not hasattr(module, "__path__")  # as in openai.py
            from_c = isinstance(fromlist, list)  # such as pickle, which then looks in sys.modules by the plain name
            if level or namesake or from_c or not _is_sibling(package, top):
                return builtins.__import__(name, globals, locals, fromlist, level)
            builtins.__import__(f"{package}.{name}", fromlist=fromlist)
            return sys.modules[f"{package}.{name if fromlist else top}"]

        if module.__name__ == package and str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # for imports that are no statement, such as pickle's
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_}
        exec(compile(source, path, "exec"), vars(module))


sys.meta_path.insert(0, _Importer())
