"""In a checkout, `import envs` gives `pubzoo.envs`. A second copy would have its own errors and its own registry."""

import importlib
import importlib.abc
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class _SameModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, folder: str) -> None:
        self._prefix = f"{folder}."

    def find_spec(self, fullname: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname.startswith(self._prefix) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(f"pubzoo.{module.__name__}")


def share_modules(folder: str) -> None:
    sys.meta_path.insert(0, _SameModules(folder))
    sys.modules[folder] = importlib.import_module(f"pubzoo.{folder}")
