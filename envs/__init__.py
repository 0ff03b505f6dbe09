"""The games and their two drivers."""

import importlib
from types import ModuleType

if not __name__.startswith("pubzoo."):
    from pubzoo.checkout import share_modules

    share_modules(__name__)

from pubzoo.envs.core.errors import BadInput, IllegalMove
from pubzoo.envs.drivers.aec import TableEnv, make, replay
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.registry import games, listing_of, register

__all__ = [
    "BadInput",
    "Batch",
    "IllegalMove",
    "TableEnv",
    "games",
    "make",
    "register",
    "replay",
]


def __getattr__(name: str) -> ModuleType:
    """`pubzoo.envs.bullshit` works without an import of its own."""
    if name in games():
        return importlib.import_module(listing_of(name).rules)
    raise AttributeError(f"module 'pubzoo.envs' has no attribute {name!r}")
