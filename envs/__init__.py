"""The games and their two drivers."""

if not __name__.startswith("pubzoo."):
    from pubzoo.checkout import share_modules

    share_modules(__name__)

from pubzoo.envs.aec import TableEnv, make, replay
from pubzoo.envs.batch import Batch, make_batch
from pubzoo.envs.core.errors import BadInput, IllegalMove
from pubzoo.envs.registry import games, register

__all__ = [
    "BadInput",
    "Batch",
    "IllegalMove",
    "TableEnv",
    "games",
    "make",
    "make_batch",
    "register",
    "replay",
]
