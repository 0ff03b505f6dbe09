"""In a checkout, `import envs` gives the very modules of `pubzoo.envs`.

A second copy would have its own exception classes and its own registry.
"""

import importlib
import importlib.abc
import importlib.machinery
import sys
from dataclasses import dataclass
from types import ModuleType


@dataclass
class _Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    folder: str

    def find_spec(self, fullname: str, *_: object, **__: object) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(fullname, self) if fullname.startswith(f"{self.folder}.") else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(f"pubzoo.{module.__name__}")


def share_modules(folder: str) -> None:
    sys.modules[folder] = importlib.import_module(f"pubzoo.{folder}")
    sys.meta_path.insert(0, _Alias(folder))
